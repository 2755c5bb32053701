"""Tables of whether probabilities, intervals and findings hold."""

import statistics
from collections.abc import Iterator

from cells import NAMES, markdown
from protocol import recorded

TASKS = ("teacher-7", "student-5", "delidata", "dailydialog")
DRAWS = {"shots": "30 shots", "random": "1,000 random", "chosen": "500 chosen"}
CALIBRATION = ["task", "examples", "rare: confidence, right", "rare: error", "worst seed", "common: error"]
RARE = 0.05


def _calibration(method: str) -> Iterator[list[object]]:
    def error(figures: dict) -> str:
        return ("**{:.3f}**" if figures["error"] >= 0.05 else "{:.3f}").format(figures["error"])

    for task in NAMES:
        for how, examples in DRAWS.items():
            if run := recorded("probabilities").get(f"{task} {method} {how} test"):
                both, worst = run["together"], [seed["rare"]["error"] for seed in run["seeds"] if seed["rare"]]
                rare = ["{confidence:.2f}, {right:.2f}".format(**both["rare"]), error(both["rare"])]
                scores = (f"{both[name]:.3f}" for name in ("macro_f1", "brier"))
                yield [task, examples, *rare, f"{max(worst):.2f}" if worst else "", error(both["common"]), *scores]


def default_calibration() -> str:
    return markdown([*CALIBRATION, "macro-F1", "Brier"], _calibration("linear"))


def other_calibration() -> str:
    methods = ("sscon", "self-training", "xgboost", "prototype", "crf", "lstm-crf", "transformer")
    rows = ([f"`{method}`", *row] for method in methods for row in _calibration(method))
    return markdown(["method", *CALIBRATION, "macro-F1", "Brier"], rows)


def intervals() -> str:
    scores = ("macro_f1", "accuracy", "kappa")
    rows = (
        [*key.split(", "), *("{covers:.1%} ({width:.2f})".format(**run[name]) for name in scores)]
        for key, run in reversed(recorded("intervals").items())
    )
    return markdown(["task", "command", "macro-F1", "accuracy", "kappa"], rows)


def _found(part: str, task: str) -> dict:
    return recorded("findings")[f"{part} {task}"]


def _points(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}"


def audit_worth() -> str:
    def row(run: dict) -> list[object]:
        kinds = [
            [worth for worth, share in zip(run["worth"], run["true"], strict=True) if (share < RARE) == rare]
            for rare in (False, True)
        ]
        return [
            f"{run['mean_worth']:.2f}",
            *(f"{statistics.mean(some):.1f}" if some else "" for some in kinds),
            f"{run['mean_worth_by_width']:.2f}",
            f"{min(run['coverage']):.1%} to {max(run['coverage']):.1%}",
            _points(statistics.mean(run["width"])),
        ]

    header = ["Corpus", "Worth", "Common codes", "Rare codes", "By width", "Coverage, least to most", "Mean width"]
    return markdown(header, ([NAMES[task], *row(_found("shares", task))] for task in TASKS))


def audit_by_code() -> str:
    run = _found("shares", "teacher-7")
    codes = zip(*(run[name] for name in ("true", "codes", "raw", "coverage", "width", "worth")), strict=True)
    rows = (
        [code, f"{true:.1%}", f"{raw:.1%}", f"{coverage:.1%}", _points(width), f"{worth:.1f}"]
        for true, code, raw, coverage, width, worth in sorted(codes, reverse=True)
    )
    return markdown(["Code", "True share", "Raw share", "Coverage", "Width", "Worth"], rows)


def audit_order() -> str:
    def row(order: dict, margin: dict) -> list[object]:
        mended = (order[when] for when in ("before", "after", "between"))
        cells = (f"{_points(run['largest_bias'], 2)}, {run['coverage']:.1%}, {_points(run['width'])}" for run in mended)
        return [*cells, f"{margin['rows']:,}", _points(margin["widest"], 2), f"{margin['met']:.0%}"]

    header = ["Corpus", "Mended before the audit", "After it", "Between two halves", "`--margin 0.02`: rows"]
    rows = ([NAMES[task], *row(_found("order", task), _found("margin", task))] for task in TASKS)
    return markdown([*header, "Widest half-width", "Runs within it"], rows)


def rates() -> str:
    def row(task: str, kind: str, run: dict) -> list[object]:
        own, first = run[kind], kind == "common"
        errors = (_points(own[name], 2) for name in ("raw_error", "error"))
        least = f"{run['least_coverage']:.1%}" * first
        return [NAMES[task] * first, kind, *errors, f"{own['coverage']:.1%}", _points(own["width"]), least]

    rows = (
        row(task, kind, run) for task in TASKS for kind in ("common", "rare") if kind in (run := _found("rates", task))
    )
    header = ["Corpus", "Codes", "Raw count's error", "Error", "Coverage", "Width", "Least coverage of a code"]
    return markdown(header, rows)


def transitions() -> str:
    def row(run: dict) -> list[object]:
        shares = [f"{run['models_unsupported']:.0%}", f"{run['coverage']:.1%}"]
        points = (_points(run[name]) for name in ("width", "error", "models_error"))
        return [*shares, *points, f"{run['marks']:.1f}", f"{run['runs_with_an_unsupported_mark']:.1%}"]

    header = ["Corpus", "The model's residuals beyond 1.96 that are unsupported", "Audit: coverage", "Width", "Error"]
    rows = ([NAMES.get(task, task), *row(_found("pairs", task))] for task in (*TASKS, "teacher-7 to student-5"))
    return markdown([*header, "The model's error", "Marks", "Runs with an unsupported mark"], rows)
