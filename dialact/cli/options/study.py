"""Commands work on files when given a PATH, and otherwise on the study."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from dialact import progress
from dialact.cli.suggesting import reading_words
from dialact.errors import InputError
from dialact.formats.options import ReadOptions

if TYPE_CHECKING:
    from dialact.study.study import Study

StudyDir = Annotated[
    Path | None, Option("--study", metavar="DIR", help="The study to work on. Default: the one around this folder.")
]
PathsOrStudy = Annotated[
    list[Path] | None,
    Argument(metavar="[PATH]...", help="Transcript files or folders; - reads stdin. Default: the study."),
]
Schemes = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        "--scheme",
        metavar="NAME",
        help="The column of codes to work on. Default: label, or in a study all its schemes; there it may be repeated.",
    ),
]


def open_study(folder: Path | None) -> "Study":
    from dialact.study.study import Study

    return Study(folder)


def study_unless(paths: Sequence[Path] | None, folder: Path | None, reading: ReadOptions) -> "Study | None":
    """The study, if no file is named. Options for reading files have nothing to act on then, so they are refused."""
    if paths and folder:
        raise InputError(f"Give either a PATH, to work on files, or --study {folder}, to work on the study.")
    if paths:
        return None
    study = open_study(folder)
    is_own = reading.codebook and reading.codebook.resolve() == study.folder.codebook_path.resolve()
    idle = ReadOptions() if is_own else replace(reading, label_column=None)
    if words := reading_words(idle):
        raise InputError(
            f"{words[0]} is for reading files, but the study has read its own. Give it to `dialact ingest`, or put it "
            f"into {study.folder.shown(study.folder.codebook_path)}."
        )
    return study


def refuse_in_study(options: Mapping[str, object], remedy: str) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"{given[0]} applies to files, and no PATH was given. {remedy}")


def one_scheme(reading: ReadOptions, schemes: Sequence[str] | None) -> ReadOptions:
    """Files are worked on a scheme at a time."""
    if len(names := list(dict.fromkeys(schemes or ()))) > 1:
        raise InputError(
            f"--label-column / --scheme takes one value with files, but was given {' and '.join(map(repr, names))}. "
            "Give it once, and run the command again for another."
        )
    return replace(reading, label_column=names[0]) if names else reading


def in_study(folder: Path | None, *words: str | Path) -> str:
    """A command to suggest, which names the study if the user had to."""
    return shlex.join(["dialact", *map(str, words), *(["--study", str(folder)] if folder else [])])


@contextmanager
def models_at_hand(name: str | None, study_first: bool = False) -> Iterator[Path | None]:
    """Inside a study, its models stand in where the user's own have none that fits. Yields its codebook if they do.

    With `study_first`, which is for commands that take no PATH, they are taken where both have one.
    """
    from dialact.store import models
    from dialact.store.home import enclosing_study

    def has_one() -> bool:
        return bool(models.matching(name) if name else models.stored())

    root, has_own = enclosing_study(), has_one()
    with models.kept_in(root / "models") if root else nullcontext():
        both = bool(root) and has_own and has_one()
    if both and not study_first:
        progress.warn(
            f"With a PATH, the model {name} from outside the study is used, although the study has one of that name."
            if name
            else "With a PATH, the newest model from outside the study is used. --model SCHEME takes the study's."
        )
    folder = open_study(root).folder if root and (not has_own or (both and study_first)) else None
    with models.kept_in(folder.models) if folder else nullcontext():
        yield folder.codebook_path if folder else None


def by_scheme(figures: Mapping[str, Any]) -> Any:
    """For --json: one scheme's figures as files give them, and several under `schemes`."""
    return next(iter(figures.values())) if len(figures) == 1 else {"schemes": figures}
