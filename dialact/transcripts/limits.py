"""Limits far above real use, which stop a damaged or hostile file before it fills the memory."""

from typing import IO

from dialact.errors import InputError

MB = 1_000_000
MAX_TABLE_BYTES = 2000 * MB  # CSV, TSV and JSONL
MAX_FILE_BYTES = 200 * MB  # every other format
MAX_UNPACKED_BYTES = 1000 * MB
MAX_XML_BYTES = 200 * MB  # a Word document's text, unpacked
MAX_CODEBOOK_BYTES = 2 * MB
MAX_CELLS = 50_000_000
MAX_NESTING = 100
MAX_TURN_CHARACTERS = 100_000


def check_size(size: int, limit: int, what: str = "it holds") -> None:
    if size > limit:
        raise InputError(
            f"{what} {size / MB:,.0f} MB, but the limit is {limit // MB:,} MB. Split it into smaller files."
        )
