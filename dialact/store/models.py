"""Trained models on disk, as models/NAME/VERSION. A version appears whole or not at all, and never changes."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dialact.errors import InputError, choices
from dialact.store.atomic import flush, scratch_folder
from dialact.store.home import home, private_folder
from dialact.store.manifest import MANIFEST, Manifest, checksum, reference

_NAME = re.compile(r"\w([\w .+-]{0,78}\w)?")
_STORED = "stored"  # holds the time at which a version entered this store


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a model. Give --name up to 80 letters, digits, dots and hyphens.")


def stored() -> list[Path]:
    """Every version of every model, oldest first."""
    folders = [folder for folder in (home() / "models").glob("*/*") if folder.name.isdigit() and folder.is_dir()]
    return sorted(folders, key=lambda folder: (_stored_at(folder), int(folder.name)))


def versions(name: str) -> list[Path]:
    """The versions that `NAME` or `NAME@VERSION` means, oldest first."""
    folders = stored()
    if found := [folder for folder in folders if name in (folder.parent.name, reference(folder))]:
        return sorted(found, key=lambda folder: int(folder.name))
    known = choices(name, [reference(folder) for folder in folders])
    raise InputError(f"There is no model {name!r}. {known} `dialact train` makes one; `dialact models list` shows all.")


def find(name: str | None = None) -> Path:
    """The folder of the newest version of this name; without a name, of the newest model."""
    if name is not None:
        return versions(name)[-1]
    if folders := stored():
        return folders[-1]
    raise InputError("There is no trained model yet. Make one with `dialact train`, or use `dialact models import`.")


def add(name: str, manifest: Manifest, write_files: Callable[[Path], None]) -> Path:
    """Store a model as the next version of its name."""
    check_name(name)
    with scratch_folder(private_folder("models")) as draft:
        write_files(draft)
        files = {path.name: checksum(path) for path in sorted(draft.iterdir())}
        (draft / MANIFEST).write_text(replace(manifest, files=files).as_json(), encoding="utf-8")
        (draft / _STORED).write_text(str(time.time_ns()), encoding="ascii")
        for path in draft.iterdir():
            flush(path)
        parent = private_folder("models", name)
        while True:
            taken = [int(path.stem) for path in parent.iterdir() if path.stem.isdigit()]
            folder = parent / str(max(taken, default=0) + 1)
            try:
                return draft.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another job took this number first
                    raise


def remove(folder: Path) -> None:
    # The marker keeps the number taken, so that a pinned NAME@VERSION never comes to mean another model.
    folder.with_suffix(".removed").touch()
    with scratch_folder(private_folder("models")) as bin_:
        folder.rename(bin_ / folder.name)


def _stored_at(folder: Path) -> int:
    try:
        return int((folder / _STORED).read_text(encoding="ascii"))
    except (OSError, ValueError):
        return folder.stat().st_mtime_ns
