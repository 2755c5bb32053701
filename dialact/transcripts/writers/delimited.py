"""CSV and TSV, quoted as spreadsheets expect, with formulas made harmless."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from dialact.transcripts.formulas import guard
from dialact.transcripts.scheme import Scheme

ROWS_AT_ONCE = 20_000


def write_csv(parts: Iterable[pd.DataFrame], path: Path, scheme: Scheme) -> None:
    with path.open("wb") as file:
        file.write(BOM_UTF8)  # without the mark, Excel garbles every accent
        write_delimited(parts, file, ",", "\r\n")


def write_tsv(parts: Iterable[pd.DataFrame], path: Path, scheme: Scheme) -> None:
    with path.open("wb") as file:
        write_delimited(parts, file, "\t", "\n")


def write_delimited(parts: Iterable[pd.DataFrame], file: BinaryIO, delimiter: str, ending: str) -> None:
    """Each distinct cell of a column is prepared once, which makes this quicker than the csv module."""

    def put(rows: Iterable[Iterable[str]]) -> None:
        # A lone empty cell is quoted, or its row would pass for a blank line.
        file.write("".join([(delimiter.join(row) or '""') + ending for row in rows]).encode("utf-8", "replace"))

    for number, part in enumerate(parts):
        if number == 0:
            put([[_field(str(name), delimiter) for name in part.columns]])
        for start in range(0, len(part), ROWS_AT_ONCE):
            block = part.iloc[start : start + ROWS_AT_ONCE]
            put(zip(*(_fields(cells, delimiter) for _, cells in block.items()), strict=True))


def _fields(cells: pd.Series, delimiter: str) -> list[str]:
    if cells.dtype.kind in "iuf":
        places, numbers = pd.factorize(cells)
        return np.array([*map(str, numbers.tolist()), ""], dtype=object)[places].tolist()
    texts = cells.astype(str).to_numpy(dtype=object, na_value="").tolist()
    fields = {text: _field(text, delimiter) for text in set(texts)}
    return [fields[text] for text in texts]


def _field(text: str, delimiter: str) -> str:
    text = guard(text)
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
