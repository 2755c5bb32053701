"""From files, folders or stdin to one turn table."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dialact import progress
from dialact.errors import InputError
from dialact.transcripts.casting import fill_roles
from dialact.transcripts.cells import as_text, each
from dialact.transcripts.codebook import load_codebook
from dialact.transcripts.files import STDIN, distinct_names
from dialact.transcripts.files import Paths as Paths
from dialact.transcripts.files import find_files as find_files
from dialact.transcripts.headers import Headers, is_turn_table
from dialact.transcripts.options import ReadOptions
from dialact.transcripts.readers import read_sheets
from dialact.transcripts.scheme import SEPARATOR
from dialact.transcripts.sheet import Sheet
from dialact.transcripts.table import KEY
from dialact.transcripts.tidy import number_columns, tidy

_NOTES_SHOWN = 10
_THREADS = 3


@dataclass
class FileReport:
    """What became of one file."""

    path: Path
    format: str = ""
    dialogues: int = 0
    rows_read: int = 0  # before any turn was split into sentences
    kept: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    error: str = ""

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else str(self.path)


def read(paths: Paths, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read every transcript into one turn table. Skipped rows are noted; a bad file raises InputError."""
    turns, reports = read_files(find_files(paths), options or ReadOptions())
    notes = [f"{report.name}: {note}." for report in reports for note in report.notes]
    for note in notes[:_NOTES_SHOWN]:
        progress.note(note)
    if notes[_NOTES_SHOWN:]:
        progress.note(f"{len(notes) - _NOTES_SHOWN:,} more notes; `dialact ingest` shows them all.")
    if skipping := [report for report in reports if report.skipped.total()]:
        skipped = sum((report.skipped for report in skipping), Counter())
        where = skipping[0].name if len(skipping) == 1 else f"{len(skipping):,} files"
        progress.note(f"Skipped in {where}: {describe_skipped(skipped)}.")
    return turns


def read_in_dialogues(paths: Paths, options: ReadOptions | None = None, rows: int = 20_000) -> Iterator[pd.DataFrame]:
    """The table that `read` gives, in consecutive parts of `rows` or more rows that never divide a dialogue."""
    turns = read(paths, options)
    dialogues = pd.factorize(turns["dialogue"])[0]
    last_row = np.zeros(dialogues.max() + 1, dtype=np.intp)
    np.maximum.at(last_row, dialogues, np.arange(len(turns)))
    ends = np.flatnonzero(np.maximum.accumulate(last_row[dialogues]) == np.arange(len(turns))) + 1
    start = 0
    while start < len(turns):
        end = ends[min(int(np.searchsorted(ends, start + rows)), len(ends) - 1)]
        yield turns.iloc[start:end].reset_index(drop=True)
        start = end


def read_files(
    files: Sequence[Path], options: ReadOptions, keep_going: bool = False
) -> tuple[pd.DataFrame, list[FileReport]]:
    """The turn table and a report on each file. With `keep_going`, a bad file is reported and the rest are read."""
    headers = Headers(options, load_codebook(options.codebook))
    reports = [FileReport(file) for file in files]
    named: list[tuple[str, Sheet]] = []
    many = len(files) > 5  # a few files are read before a bar could be drawn
    with (progress.bar if many else progress.Listener().bar)("Reading", len(files)) as advance, _without_collector():
        results = (_in_threads if many else map)(partial(_read_file, headers=headers), reports)
        for report, name, sheets in zip(reports, distinct_names(files), results, strict=True):
            if report.error and not keep_going:
                raise InputError(report.error)
            named += [(f"{name}/{sheet.part}" if sheet.part else name, sheet) for sheet in sheets]
            advance(1)
        return _assemble(named, headers), reports


def read_plain_table(path: str | Path, encoding: str | None = None) -> pd.DataFrame:
    """A table that holds no turns, such as facts about each lesson: strings, under the file's own headers."""
    try:
        sheet = read_sheets(Path(path), Headers(ReadOptions(encoding=encoding), load_codebook(None)))[0]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    table = pd.DataFrame(sheet.columns, dtype=str)
    return table[(table != "").any(axis=1)].reset_index(drop=True)


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common() if count)


def as_turn_table(table: pd.DataFrame, options: ReadOptions | None = None, name: str = "dialogue") -> pd.DataFrame:
    """Any DataFrame of turns as a turn table, one row in, one row out. Cheap on a table that already is one."""
    options = options or ReadOptions()
    headers = Headers(options, load_codebook(options.codebook))
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The table has two columns named {repeated!r}. Rename one of them.")
    try:
        if _is_tidy(table, headers):
            return fill_roles(table.reset_index(drop=True), headers)
        columns = {str(header): _texts(cells) for header, cells in table.items()}
        sheet = Sheet("DataFrame", columns, range(len(table)), row_word="position")
        tidy(sheet, headers, keep_blank=True)
    except InputError as error:
        raise InputError(f"The table: {error}") from error
    for note in sheet.notes:
        progress.note(f"The table: {note}.")
    return _assemble([(name, sheet)], headers)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Rows hold no cycles, and the garbage collector's passes over them would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _in_threads(read_one: Callable[[FileReport], list[Sheet]], reports: list[FileReport]) -> Iterator[list[Sheet]]:
    """Workbooks are unpacked and parsed outside the interpreter's lock, so one can be tidied while the next is read."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield from pool.map(read_one, reports)
    finally:
        pool.shutdown(cancel_futures=True)


def _read_file(report: FileReport, headers: Headers) -> list[Sheet]:
    """A file's tidy sheets, with its report filled in; none if the report has an error."""
    try:
        sheets = read_sheets(report.path, headers)
        rows_read = sum(len(sheet.rows) + sheet.skipped.total() for sheet in sheets)
        for sheet in sheets:
            tidy(sheet, headers)
        skipped = sum((sheet.skipped for sheet in sheets), Counter())
        if not any(any(sheet.columns["text"]) for sheet in sheets):
            found = f" (skipped: {describe_skipped(skipped)})" if skipped else ""
            raise InputError(f"it holds no speech{found}. At least one turn with text is expected.")
    except InputError as error:
        report.error = f"{report.name}: {error}"
        return []
    report.format, report.rows_read, report.skipped = sheets[0].format, rows_read, skipped
    report.kept = sum(len(sheet.rows) for sheet in sheets)
    report.dialogues = sum(len(set(sheet.columns["dialogue"])) for sheet in sheets)
    report.notes = [note for sheet in sheets for note in sheet.notes]
    return sheets


def _assemble(named: list[tuple[str, Sheet]], headers: Headers) -> pd.DataFrame:
    _name_dialogues(named)
    sheets = [sheet for _, sheet in named]
    names = list(dict.fromkeys(name for sheet in sheets for name in sheet.columns)) or [*KEY, "text"]
    numbers = {"start", "end", *number_columns(names, headers.options.label_column)}
    columns: dict[str, Any] = {}
    for name in names:
        cells: list[Any] = []
        for sheet in sheets:
            cells += sheet.columns.pop(name, []) or [np.nan if name in numbers else ""] * len(sheet.rows)
        if name in numbers:  # one file may hold as text what another holds as a scheme's numbers
            columns[name] = pd.to_numeric(np.array(cells, dtype=object), errors="coerce").astype(float)
        elif name == "turn":
            columns[name] = np.fromiter(cells, np.int64, len(cells))
        else:
            columns[name] = pd.array(np.fromiter(cells, object, len(cells)), dtype="str", copy=False)
    return fill_roles(pd.DataFrame(columns, copy=False), headers)


def _name_dialogues(named: list[tuple[str, Sheet]]) -> None:
    """A dialogue without an id takes its file's name, and an id that several files use goes after that name."""
    ids = [set(sheet.columns["dialogue"]) for _, sheet in named]
    users = Counter(given or name for (name, _), own in zip(named, ids, strict=True) for given in own)
    taken = set(users)
    for (name, sheet), own in zip(named, ids, strict=True):
        renamed = {given: f"{name}/{given}" for given in sorted(own) if given and users[given] > 1}
        for given in renamed:
            while renamed[given] in taken:
                renamed[given] += "+"
            taken.add(renamed[given])
        if renamed or "" in own:
            full = {given: renamed.get(given, given or name) for given in own}
            sheet.columns["dialogue"] = each(full.__getitem__, sheet.columns["dialogue"])


def _is_tidy(table: pd.DataFrame, headers: Headers) -> bool:
    names = list(table.columns)
    if not is_turn_table(names) or headers.codebook.schemes or not all(isinstance(name, str) for name in names):
        return False
    numbers = {"start", "end", *number_columns(names, headers.options.label_column)}
    for name, cells in table.items():
        expected = np.int64 if name == "turn" else float if name in numbers else "str"
        if cells.dtype != expected or (expected == "str" and cells.hasnans):
            return False
    found = headers.match(names, lambda name: table[name].tolist())
    renames = any(name != header and name not in ("start", "end") for name, header in found.items())
    has_marks = headers.options.label_column not in names and bool(headers.options.code_columns)
    return not renames and not has_marks and not table.duplicated(KEY).any()


def _texts(cells: pd.Series) -> list[str]:
    return [
        "" if missing else SEPARATOR.join(map(as_text, cell)) if isinstance(cell, list | tuple) else as_text(cell)
        for cell, missing in zip(cells.tolist(), cells.isna().tolist(), strict=True)
    ]
