"""XLSX, XLS and ODS workbooks."""

import datetime
import re
import string
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dialact.errors import InputError
from dialact.transcripts.cells import as_text, each
from dialact.transcripts.headers import HEADER_SEARCH_ROWS, USUAL, Headers, plain
from dialact.transcripts.limits import MB, check_cells
from dialact.transcripts.readers import delimited
from dialact.transcripts.readers.archive import ENTITIES, damaged, open_archive
from dialact.transcripts.readers.grid import grid_sheet, texts
from dialact.transcripts.readers.source import Source
from dialact.transcripts.sheet import Sheet

_PIECE = 4 * MB
_CAPITALS = bytes.maketrans(string.ascii_uppercase.encode(), b"A" * 26)
# A filled cell beyond column Z or row 9,999.
_FAR_CELL = re.compile(rb' r="([A-Z](?=\d{5})|[A-Z]{2,3})(\d{1,9})"[^>/]*>(?!</)')


def read(source: Source) -> list[Sheet]:
    with source.open() as stream:
        magic = stream.read(2)
    if magic not in (b"PK", b"\xd0\xcf"):
        return _misnamed(source)
    has_merges = _scan_archive(source) if magic == b"PK" else True
    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        shown = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
        worksheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in shown}
        grids = {name: _cells(worksheet) for name, worksheet in worksheets.items()}
    except CalamineError as error:
        raise damaged("workbook", error) from error
    chosen = _transcripts(grids, source.headers)
    format = source.suffix[1:].upper() if source.suffix in (".xls", ".ods") else "XLSX"
    sheets = []
    for name, place in chosen.items():
        if has_merges and place is not None:
            _fill_merged(worksheets[name], grids[name], place, source.headers)
        sheets.append(grid_sheet(format, grids[name], source.headers, place))
        sheets[-1].part = name if len(chosen) > 1 else ""
        _to_text(sheets[-1], source.headers)
    # A sheet of definitions is expected; any other that was left out might have been speech.
    left = [tab.name for tab in tabs if tab.name not in chosen and grids.get(tab.name, True)]
    if left := [name for name in left if plain(name) not in (*USUAL["label"], "codebook", "definitions")]:
        sheets[0].notes.append(f"worksheets left out, as hidden or without speech: {', '.join(left)}")
    return sheets


def _misnamed(source: Source) -> list[Sheet]:
    """Some programs export tab-separated text under a workbook's extension."""
    try:
        if delimited.looks_delimited(source):
            return delimited.read(source)
    except UnicodeError:
        pass
    raise damaged("workbook", "it does not begin like one")


def _scan_archive(source: Source) -> bool:
    """Hold a workbook to the limits, and say whether it has merged cells.

    The library lays a worksheet out in full, so one stray cell in a far corner would take all the memory.
    """
    has_merges = False
    with open_archive(source, "workbook") as archive:
        for member in archive.infolist():
            if not member.filename.endswith(".xml") or "theme" in member.filename:
                continue
            rows, columns, carried = 1, 1, b""
            with archive.open(member) as stream:
                for piece in iter(partial(stream.read, _PIECE), b""):
                    piece = carried + piece
                    if b"<!ENTITY" in piece[:10_000]:
                        raise InputError(ENTITIES)
                    if "sheet" in member.filename:
                        is_narrow = member.file_size <= _PIECE and b'r="AA' not in piece.translate(_CAPITALS)
                        for letters, row in () if is_narrow else _FAR_CELL.findall(piece):
                            rows, columns = max(rows, int(row)), max(columns, _column_number(letters))
                        check_cells(rows, columns)
                        has_merges = has_merges or b"mergeCell " in piece
                    carried = piece[-200:]
    return has_merges


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cells(worksheet: CalamineSheet) -> list[list[Any]]:
    check_cells(*(last + 1 for last in worksheet.end or (0, 0)))
    return worksheet.to_python(skip_empty_area=False)


def _transcripts(grids: dict[str, list[list[Any]]], headers: Headers) -> dict[str, int | None]:
    """The worksheets that hold turns, each with the place of its header row."""
    found = {name: _header(rows, headers) for name, rows in grids.items() if rows}
    if not found:
        raise InputError("it is empty, but a header row and a row for each turn are expected.")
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
    return place, score, set(map(plain, head[place])) - {""}


def _fill_merged(worksheet: CalamineSheet, rows: list[list[Any]], place: int, headers: Headers) -> None:
    """A speaker or a code in cells merged over several rows belongs to each of them. Speech is said only once."""
    speech = (*USUAL["text"], plain(headers.options.text_column or "text"))
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        if place < top < len(rows) and left < len(rows[top]) and plain(str(rows[place][left])) not in speech:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _to_text(sheet: Sheet, headers: Headers) -> None:
    dates = {}
    for header, cells in sheet.columns.items():
        kinds = set(map(type, cells))
        if not kinds.isdisjoint((datetime.date, datetime.datetime)):
            dates[header] = [row for row, cell in enumerate(cells) if isinstance(cell, datetime.date)]
        if kinds != {str}:
            sheet.columns[header] = texts(cells) if bool in kinds else each(as_text, cells)
    found = headers.match(list(sheet.columns), sheet.columns.__getitem__) if dates else {}
    for header in (found[name] for name in ("text", *headers.schemes) if found.get(name) in dates):
        sheet.notes.append(
            f"{header} holds a date in {sheet.places(dates[header])}: the spreadsheet may have changed what was "
            "typed, such as the fraction 3/4"
        )
