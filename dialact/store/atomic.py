"""Writes that leave the old state or the new one, whatever interrupts them."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dialact.errors import InputError


def check_output(path: Path, force: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse to replace an input, ever, or any other file without `force`. Call it before the long work too."""
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file name is expected. Give -o a name such as {path / 'out.csv'}.")
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the input files, which are never overwritten. Give -o another name.")
    if not force:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in which to build something that is then renamed into `parent`."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=".dialact-", dir=parent))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_file(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only once the block has ended well."""
    path = path.resolve()
    with scratch_folder(path.parent) as folder:
        draft = folder / f"{path.stem}.part"  # if a kill leaves it behind, no search for *.csv finds it
        yield draft
        flush(draft)
        if private:
            draft.chmod(0o600)
        elif path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
