"""The roster of names to replace, and the private key from names to pseudonyms."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

from dialact.errors import InputError
from dialact.store.atomic import atomic_file
from dialact.transcripts.cells import tidy_name
from dialact.transcripts.formulas import guard
from dialact.transcripts.headers import plain
from dialact.transcripts.limits import MAX_CODEBOOK_BYTES, check_size
from dialact.transcripts.read import read_plain_table
from dialact.transcripts.text import decode

_NAME_HEADER = re.compile(
    r"(\w*names?|first|last|given|family|preferred|alias(es)?|students?|pupils?|speakers?|roster)"
)


def read_roster(path: Path, encoding: str | None = None) -> list[list[str]]:
    """Each person's names. A row is a person; where there is a header, only the columns of names are read."""
    if not path.is_file():
        raise InputError(f"The roster {path} was not found. Check the path given to --roster.")
    rows = [[tidy_name(cell) for cell in row] for row in _rows(path, encoding) if any(row)]
    for place, row in enumerate(rows[:5]):
        if named := [column for column, cell in enumerate(row) if _NAME_HEADER.fullmatch(plain(cell))]:
            width = len(row)
            rows = [
                [cell for column, cell in enumerate(row) if column in named or column >= width]
                for row in rows[place + 1 :]
            ]
            break
    people = [names for row in rows if (names := [cell for cell in row if any(map(str.isalpha, cell))])]
    if not people:
        raise InputError(f"The roster {path} holds no names. A person on each line is expected.")
    if len(people) == 1 and len(people[0]) > 3:  # the whole class on one line
        return [[name] for name in people[0]]
    # A first and a last name in two cells are also said together.
    return [
        [" ".join(names[:2]), *names] if names[1:] and " " not in names[0] + names[1] else names for names in people
    ]


def _rows(path: Path, encoding: str | None) -> list[list[str]]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        table = read_plain_table(path)
        return [[re.sub(r"^column_\d+$", "", name) for name in table.columns], *table.to_numpy().tolist()]
    try:
        check_size(path.stat().st_size, MAX_CODEBOOK_BYTES)
        text = decode(path.read_bytes(), encoding)
        if "\0" in text:
            raise InputError("it is not plain text. Save it as .txt, .csv or .xlsx.")
        return list(csv.reader(re.sub("[;\t]", ",", text).splitlines()))
    except (InputError, UnicodeError, csv.Error) as error:
        raise InputError(f"The roster {path}: {error}") from None


def read_key(path: Path) -> dict[str, str]:
    """An earlier key, or nothing if there is none yet."""
    if not path.exists():
        return {}
    table = read_plain_table(path)
    if list(table.columns) != ["name", "pseudonym"] or (table == "").any(axis=None):
        raise InputError(
            f"{path} exists, but is not a key: the columns name and pseudonym, filled in every row, are expected. "
            "Name another file with --key."
        )
    return dict(zip(table["name"], table["pseudonym"], strict=True))


def write_key(key: Mapping[str, str], path: Path) -> None:
    with atomic_file(path, private=True) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("name", "pseudonym"), *(map(guard, pair) for pair in key.items())])
