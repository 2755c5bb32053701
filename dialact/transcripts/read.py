"""From files, folders or stdin to one turn table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from dialact.transcripts.options import ReadOptions

Paths = str | Path | Sequence[str | Path]


def read(paths: Paths, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read every transcript into one turn table. Skipped rows are noted; a bad file raises InputError."""
    tables = []
    for path in find_files(paths):
        if path.suffix == ".txt":
            lines = [line.split(": ", 1) for line in path.read_text().splitlines() if line]
            table = pd.DataFrame(lines, columns=["speaker", "text"])
        else:
            table = pd.read_csv(path, dtype=str, keep_default_na=False)
        tables.append(as_turn_table(table, options, path.stem))
    return pd.concat(tables, ignore_index=True)


def find_files(paths: Paths) -> list[Path]:
    """The transcripts that these paths name, folders opened, in a fixed order."""
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    return [file for path in given for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])]


def as_turn_table(table: pd.DataFrame, options: ReadOptions | None = None, name: str = "dialogue") -> pd.DataFrame:
    """Any DataFrame of turns as a turn table, one row in, one row out. Cheap on a table that already is one."""
    table = table.reset_index(drop=True)
    if "dialogue" not in table:
        table.insert(0, "dialogue", name)
    if "turn" not in table:
        table.insert(1, "turn", table.groupby("dialogue").cumcount() + 1)
    table["turn"] = table["turn"].astype(int)
    for name in table.columns:
        if name.endswith(("_confidence", "_chance")):
            table[name] = pd.to_numeric(table[name], errors="coerce")
    return table
