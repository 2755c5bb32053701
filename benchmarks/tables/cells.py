"""What the tables share."""

import statistics
from collections.abc import Iterable

from protocol import recorded

NAMES = {
    "teacher-7": "TalkMoves teacher-7",
    "student-5": "TalkMoves student-5",
    "delidata": "DeliData",
    "dailydialog": "DailyDialog",
    "casino": "CaSiNo",
    "dihana-user": "DIHANA, users",
    "dstc2_user": "DSTC2, users",
}


def markdown(header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def starting(table: str, *words: object) -> list[dict]:
    start = "".join(f"{word} " for word in words)
    return [figures for key, figures in recorded(table).items() if key.startswith(start)]


def mean(found: list[dict], figure: str = "macro_f1", spread: bool = True) -> str:
    values = [run[figure] for run in found]
    if not values:
        return ""
    return f"{statistics.mean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if spread and values[1:] else "")
