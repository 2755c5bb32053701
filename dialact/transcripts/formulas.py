"""Keeping text from running as a formula when a CSV or TSV file is opened in a spreadsheet."""

import re
from collections.abc import Callable

import pandas as pd

_SIGNS = "=+-@＝＋－＠"
# Leading apostrophes are looked past, so a cell is risky exactly when its guarded form is: that makes unguard exact.
_RISKY = re.compile(rf"'*+(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)([\t\r]|\s*[{re.escape(_SIGNS)}])")
_OPENERS = frozenset(f"'{_SIGNS}")


def guard(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula. A plain number is left alone."""
    return f"'{cell}" if _RISKY.match(cell) else cell


def unguard(cell: str) -> str:
    """The exact inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def guard_column(cells: pd.Series) -> pd.Series:
    """`guard` for each string in a column; numbers and missing values stay as they are."""
    return _changed(cells, guard)


def unguard_column(cells: pd.Series) -> pd.Series:
    return _changed(cells, unguard)


def _changed(cells: pd.Series, change: Callable[[str], str]) -> pd.Series:
    if cells.dtype.kind != "O":
        return cells
    values = cells.tolist()
    rows = [
        row
        for row, cell in enumerate(values)
        if isinstance(cell, str) and (cell[:1] in _OPENERS or cell[:1].isspace()) and change(cell) != cell
    ]
    if not rows:
        return cells
    for row in rows:
        values[row] = change(values[row])
    return pd.Series(values, index=cells.index, name=cells.name, dtype=str if cells.dtype == "str" else object)
