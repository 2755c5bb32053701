"""XLSX, XLS and ODS workbooks."""

import datetime
from dataclasses import dataclass
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dialact.errors import InputError
from dialact.formats.headers import HEADER_SEARCH_ROWS, USUAL, Headers, header_key
from dialact.formats.inputs.limits import check_cells
from dialact.formats.raw_table import RawTable
from dialact.formats.readers.archive import damaged
from dialact.formats.readers.source import ARCHIVES, Source
from dialact.formats.readers.tables import delimited
from dialact.formats.readers.tables.grid import grid_table, texts
from dialact.formats.readers.tables.workbook_scan import scan_workbook

Merge = tuple[tuple[int, int], tuple[int, int]]

_DEFINITIONS = ("codebook", "definitions", "codingscheme")
_COUNTS = {float(count): str(count) for count in range(3000)}  # most numbers in a transcript count its rows


@dataclass
class _Book:
    grids: dict[str, list[list[Any]]]  # the cells of each visible worksheet
    merges: dict[str, list[Merge]]
    hidden: list[str]


def read(source: Source) -> list[RawTable]:
    with source.open() as stream:
        if stream.read(2) not in ARCHIVES:
            return _misnamed(source)
    book = load_book(source)
    grids = book.grids
    chosen = _transcripts(grids, source.headers)
    format = source.suffix[1:].upper() if source.suffix in (".xls", ".ods") else "XLSX"
    tables = []
    for name, place in chosen.items():
        if place is not None:
            _fill_merged(book.merges[name], grids[name], place, source.headers)
        tables.append(grid_table(format, grids[name], source.headers, place))
        tables[-1].part = name if len(chosen) > 1 else ""
        _to_text(tables[-1], source.headers)
    # A worksheet of definitions is expected; any other that was left out might have been speech.
    left = [name for name, rows in grids.items() if rows and name not in chosen] + book.hidden
    if left := [name for name in left if header_key(name) not in (*USUAL["label"], *_DEFINITIONS)]:
        tables[0].notes.append(f"worksheets left out, as hidden or without speech: {', '.join(left)}")
    return tables


def worksheet_rows(source: Source) -> list[list[list[str]]]:
    """Every row of each visible worksheet, with no header sought."""
    return [[texts(row) for row in rows] for rows in load_book(source).grids.values()]


def load_book(source: Source) -> _Book:
    try:
        with source.open() as stream:
            has_merges = scan_workbook(source) if stream.read(2) == b"PK" else True
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)
        book = _Book({}, {}, [])
        for tab in (tab for tab in workbook.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet):
            if tab.visible != SheetVisibleEnum.Visible:
                book.hidden.append(tab.name)
                continue
            worksheet = workbook.get_sheet_by_name(tab.name, load_merged_cells=has_merges)
            check_cells(*(last + 1 for last in worksheet.end or (0, 0)))
            book.grids[tab.name] = worksheet.to_python(skip_empty_area=False)
            book.merges[tab.name] = worksheet.merged_cell_ranges if has_merges else []
    except CalamineError as error:
        raise damaged("workbook", error) from error
    return book


def _misnamed(source: Source) -> list[RawTable]:
    """Some programs export tab-separated text under a workbook's extension."""
    try:
        if delimited.looks_delimited(source):
            return delimited.read(source)
    except UnicodeError:
        pass
    raise damaged("workbook", "it does not begin like one")


def _transcripts(grids: dict[str, list[list[Any]]], headers: Headers) -> dict[str, int | None]:
    """The worksheets that hold turns, each with the place of its header row."""
    found = {name: _header(rows, headers) for name, rows in grids.items() if rows}
    if not found:
        raise InputError("it is empty, but a header row and a row for each turn are expected.")
    # A codebook's examples look like speech.
    found = {name: own for name, own in found.items() if header_key(name) not in _DEFINITIONS} or found
    best = max(found, key=lambda name: found[name][1])
    _, score, names = found[best]
    if not score:
        return {max(found, key=lambda name: len(grids[name])): None}
    return {
        name: place
        for name, (place, score, own) in found.items()
        if own == names or (score > 1 and not own.isdisjoint(USUAL["speaker"]) and not own.isdisjoint(USUAL["text"]))
    }


def _header(rows: list[list[Any]], headers: Headers) -> tuple[int, int, set[str]]:
    first = texts(rows[0])
    head = [first] if headers.score(first) > 2 else [texts(row) for row in rows[:HEADER_SEARCH_ROWS]]
    place, score = headers.find_row(head)
    return place, score, set(map(header_key, head[place])) - {""}


def _fill_merged(merges: list[Merge], rows: list[list[Any]], place: int, headers: Headers) -> None:
    """A speaker or a code in cells merged over several rows belongs to each of them. Speech is said only once."""
    speech = (*USUAL["text"], header_key(headers.options.text_column or "text"))
    for (top, left), (bottom, _) in merges:
        if place < top < len(rows) and left < len(rows[top]) and header_key(str(rows[place][left])) not in speech:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _are_texts(cells: list[Any]) -> bool:
    try:
        "".join(cells)  # several times quicker than asking each cell for its type
    except TypeError:
        return False
    return True


def _to_text(table: RawTable, headers: Headers) -> None:
    dates = {}
    for header, cells in table.columns.items():
        if _are_texts(cells):
            continue
        kinds = set(map(type, cells))
        if not kinds.isdisjoint((datetime.date, datetime.datetime)):
            dates[header] = [row for row, cell in enumerate(cells) if isinstance(cell, datetime.date)]
        if float in kinds and bool not in kinds:  # True equals 1.0
            cells = table.columns[header] = list(map(_COUNTS.get, cells, cells))
        if not _are_texts(cells):
            table.columns[header] = texts(cells)
    found = headers.match(list(table.columns), table.columns.__getitem__) if dates else {}
    for header in (found[name] for name in ("text", *headers.schemes) if found.get(name) in dates):
        table.notes.append(
            f"{header} holds a date in {table.places(dates[header])}: the spreadsheet may have changed what was "
            "typed, such as the fraction 3/4"
        )
