"""A model as one file, to send to a colleague or to keep with a paper: a zip of its folder."""

import shutil
import zipfile
import zlib
from pathlib import Path

from dialact.errors import InputError
from dialact.store import models
from dialact.store.atomic import atomic_file, check_output
from dialact.store.manifest import MANIFEST, parse_manifest, read_manifest, reference, verify

MOST_BYTES = 8_000_000_000
_MOST_MANIFEST_BYTES = 50_000_000


def export_model(folder: Path, path: Path, force: bool = False) -> None:
    check_output(path, force)
    manifest = read_manifest(folder)
    verify(folder, manifest, reference(folder))
    with atomic_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.comment = folder.parent.name.encode()
        for name in (MANIFEST, *manifest.files):
            archive.write(folder / name, name)


def import_model(path: Path, name: str | None = None) -> Path:
    """Store the model under `name`, else under the name that it was exported from."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > MOST_BYTES or archive.getinfo(MANIFEST).file_size > _MOST_MANIFEST_BYTES:
                raise InputError(f"{path} unpacks to {unpacked:,} bytes, far more than a model holds. It was not read.")
            manifest = parse_manifest(archive.read(MANIFEST), str(path))

            def unpack(draft: Path) -> None:
                for file in manifest.files:
                    if (draft / file).parent != draft or file.startswith("."):
                        raise KeyError(file)
                    with archive.open(file) as source, (draft / file).open("wb") as target:
                        shutil.copyfileobj(source, target)
                verify(draft, manifest, str(path))

            return models.add(name or archive.comment.decode(errors="replace") or path.stem, manifest, unpack)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise InputError(
            f"{path} is damaged, or is not a dialact model. Make the file again with `dialact models export`."
        ) from error
