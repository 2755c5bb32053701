"""The report in the terminal: tables, and a bar for each share."""

from rich.console import RenderableType
from rich.text import Text

from dialact.views.report import grids, wording
from dialact.views.report.grids import Grid
from dialact.views.terminal import PALETTE, console, printable, show, table
from dialact.workflows.report import Report
from dialact.workflows.report.shares import Prevalence

BAR_WIDTH = 16
MOST_GROUPS, MOST_DIFFERENCES, MOST_TRANSITIONS, MOST_SPEAKERS = 20, 60, 6, 8


def show_report(report: Report, source: str) -> None:
    """`source` is how the user named the table, for the command that draws an audit."""
    prevalence = grids.shares(report.prevalence)
    if console().is_terminal:
        rows = [[*row, bar] for row, bar in zip(prevalence.rows, _bars(report.prevalence), strict=True)]
        shares = table(prevalence.title, [*prevalence.header, ""], rows)
    else:
        shares = table(prevalence.title, prevalence.header, prevalence.rows)
    _say(wording.corpus_summary(report))
    show(shares, wording.status_note(report, source), "")
    if report.comparison:
        _show(*grids.group_shares(report.comparison, MOST_GROUPS))
        _show(*grids.differences(report.comparison, MOST_DIFFERENCES))
    _say(wording.reliability_summary(report))
    if report.reliability:
        _show(grids.scores(report, report.reliability), *grids.errors(report.reliability, MOST_GROUPS))
    _show(*grids.coders(report))
    _say(wording.sequence_note(report))
    _show(*(grids.strongest(sequence, report.codes, MOST_TRANSITIONS) for sequence in report.sequences[:3]))
    _show(grids.speakers(report, MOST_SPEAKERS))
    if report.excerpts is not None:
        rows = report.excerpts[["code", "speaker", "text"]].to_numpy().tolist()
        show(table("Excerpts", ["code", "speaker", "text"], rows, text_columns=3))


def _say(text: str, style: str = "") -> None:
    if text.strip():
        show(Text(printable(text.strip()), style), "")


def _show(*parts: Grid) -> None:
    for grid in parts:
        head: RenderableType = Text(printable(grid.title), "bold")
        show(table(grid.title, grid.header, grid.rows, grid.text_columns) if grid.rows else head)
        _say(grid.note, "dim")


def _bars(prevalence: Prevalence) -> list[Text]:
    """Solid up to the interval's lower end, shaded across the interval."""
    shares = prevalence.table
    low, high = (shares[end].fillna(shares["uncorrected"]) for end in ("low", "high"))
    solid, whole = ((end * BAR_WIDTH / high.max()).round().astype(int) for end in (low, high))
    return [
        Text(("█" * sure + "░" * (most - sure) or "▏").ljust(BAR_WIDTH), PALETTE[1])
        for sure, most in zip(solid, whole, strict=True)
    ]
