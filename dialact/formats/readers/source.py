"""A file or standard input, as the readers see it."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO
from weakref import finalize

from dialact.errors import InputError
from dialact.formats.headers import Headers
from dialact.formats.inputs.limits import MAX_LINE_CHARACTERS, MAX_TABLE_BYTES, MB
from dialact.formats.inputs.spilled import Spool, new_column
from dialact.formats.inputs.text import decode_stream
from dialact.store.failures import writing

_SMALL = 8 * MB
_SPILLED_ABOVE = 2 * MB
ARCHIVES = (b"PK", b"\xd0\xcf")
_BINARY = re.compile("[\x00-\x08\x0e-\x14\x16-\x1a]")


@dataclass
class Source:
    path: Path
    headers: Headers
    size: int
    data: bytes = b""  # of a small file, or of a pipe, which can be read only once
    encoding: str = ""  # known once the text has been read
    spool: Spool | None = None  # of a large file that need not be held in memory
    copy: IO[bytes] | None = None  # of such a pipe

    @classmethod
    def at(cls, path: Path, headers: Headers, spill: bool = False) -> "Source":
        if str(path) != "-" and path.is_file():
            size = path.stat().st_size
            spool = Spool() if spill and size > _SPILLED_ABOVE else None
            return cls(path, headers, size, path.read_bytes() if size <= _SMALL else b"", spool=spool)
        with _piped(path) as stream:
            piece = stream.read(_SPILLED_ABOVE + 1)
            spill = spill and len(piece) > _SPILLED_ABOVE and not piece.startswith(ARCHIVES)
            copy = TemporaryFile() if spill else io.BytesIO()  # noqa: SIM115
            while piece and copy.tell() <= MAX_TABLE_BYTES:
                with writing(Path(gettempdir())):
                    copy.write(piece)
                    copy.flush()
                piece = stream.read(MB)
        if isinstance(copy, io.BytesIO):
            return cls(path, headers, copy.tell(), copy.getvalue())
        source = cls(path, headers, copy.tell(), spool=Spool(), copy=copy)
        finalize(source, copy.close)
        return source

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def open(self) -> IO[bytes]:
        if self.copy:
            os.lseek(self.copy.fileno(), 0, os.SEEK_SET)
            return open(self.copy.fileno(), "rb", closefd=False)
        return io.BytesIO(self.data) if self.data else self.path.open("rb")

    def pieces(self) -> Iterator[str]:
        with self.open() as stream:
            usual = str(self.headers.codebook.reading.get("encoding", ""))
            pieces, self.encoding = decode_stream(stream, self.encoding or self.headers.options.encoding, usual)
            yield from pieces

    @cached_property
    def opening(self) -> str:
        """The start of the text, from which its layout is told."""
        opening = next(self.pieces(), "")[:100_000]
        if len(_BINARY.findall(opening[:2000])) > 10 + len(opening[:2000]) / 20:
            raise InputError(
                "it is not plain text. Save it as UTF-8 text; for UTF-16 without a mark, give --encoding utf-16-le."
            )
        return opening

    def lines(self, spool: Spool | None = None) -> list[str]:
        """Every line, with its line end."""
        lines: list[str] = new_column(spool)
        rest = ""
        for piece in self.pieces():
            *whole, rest = io.StringIO(rest + piece, newline="").readlines() or [""]
            lines += whole
            if len(rest) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"line {len(lines) + 1} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters. "
                    "A line for each turn is expected."
                )
        lines += [rest] if rest else []
        return lines


def _piped(path: Path) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")
