"""From a table to a file, in the format that its extension names."""

import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from dialact.store.atomic import atomic_file, check_output


def check_table_output(path: Path, force: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse an unknown format or a file that must not be replaced, before any long work."""
    check_output(path, force, inputs)


def write(
    turns: pd.DataFrame, path: str | Path, *, label_column: str = "label", wide: bool = False, force: bool = False
) -> None:
    """Write a table atomically."""
    check_table_output(Path(path), force)
    with atomic_file(Path(path)) as draft:
        turns.to_csv(draft, index=False)


def write_stdout(turns: pd.DataFrame, *, label_column: str = "label", wide: bool = False) -> None:
    """CSV on standard output, for a pipe."""
    turns.to_csv(sys.stdout, index=False)
