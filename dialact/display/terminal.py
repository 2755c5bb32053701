"""The terminal: results on stdout, notes and progress on stderr."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dialact.display.grid import Grid, Part, spaced
from dialact.display.text import printable
from dialact.progress import Advance, Listener

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.text import Text

    from dialact.display.columns import Line

_WIDTH_OF_A_PIPE = 160
# Told apart by colour-blind readers (Okabe and Ito), and legible on dark and light terminals.
PALETTE = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#B8A800", "#999999")


def console(stderr: bool = False) -> "Console":
    """Markup is off, so that no bracket in users' text is ever read as a style: use rich.text.Text for styles."""
    from rich.console import Console

    has_width = (sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("COLUMNS", "").isdigit()
    width = None if has_width else _WIDTH_OF_A_PIPE
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def show(*parts: "Part | Text", stderr: bool = False) -> None:
    from dialact.display.layout import lay_out

    out = console(stderr)
    for part in spaced(parts):
        if isinstance(part, Grid):
            show_lines(out, lay_out(part, out.width, out.encoding, bars=out.is_terminal))
        else:
            out.print(printable(part) if isinstance(part, str) else part, soft_wrap=not out.is_terminal)


def show_lines(out: "Console", lines: Iterable["Line"]) -> None:
    from rich.segment import Segment, Segments
    from rich.style import Style

    spans = (span for line in lines for span in (*line, ("\n", "")))
    out.print(Segments(Segment(text, Style.parse(style) if style else None) for text, style in spans), crop=False)


def plain_json(data: Any) -> Any:
    """Arrays become lists, and undefined figures (NaN) null."""
    return json.loads(json.dumps(data, default=lambda value: value.tolist()), parse_constant=lambda _: None)


def show_json(data: Any) -> None:
    print(json.dumps(plain_json(data), indent=2))


class TerminalListener(Listener):
    """Notes as lines on stderr; bars only where a person is watching."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def note(self, message: str) -> None:
        lines = printable(message).split("\n")
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns
            lines = [textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines]
        print(*lines, sep="\n", file=sys.stderr)

    def warn(self, message: str) -> None:
        self.note(f"Warning: {message}")

    @contextmanager
    def bar(self, title: str, total: float) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            yield lambda steps: None
            return
        from rich import progress

        outermost = self._bars is None
        bars = self._bars = self._bars or progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.percentage:3.0f}%"),
            progress.TimeRemainingColumn(),
            console=console(stderr=True),
            speed_estimate_period=3600,  # seconds; within the usual 30, slow folds never give an estimate
            transient=True,
            redirect_stdout=False,
        )
        task = bars.add_task(printable(title), total=total)
        bars.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if outermost:
                bars.stop()
                self._bars = None
