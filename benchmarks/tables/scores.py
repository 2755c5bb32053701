"""Tables of how well the default method and its encoders do."""

from cells import NAMES, markdown, mean, starting
from papers import SSCON_PAPER
from protocol import TASKS, recorded


def runs(task: str, shots: object, encoder: str = "default", method: str = "linear") -> list[dict]:
    return starting("accuracy", "test", method, encoder, task, shots)


def few_shot() -> str:
    rows = (
        [
            task,
            shots,
            mean(found),
            mean(runs(task, shots, "accurate")),
            f"{SSCON_PAPER[task, shots][0]:.3f}" if (task, shots) in SSCON_PAPER else "",
            mean(found, "calibration_error", spread=False),
        ]
        for task in TASKS
        for shots in (10, 30, 70)
        if (found := runs(task, shots))
    )
    return markdown(["task", "shots", "default", "`--encoder accurate`", "SSCon paper", "calibration error"], rows)


def setfit() -> str:
    ours, rows = recorded("accuracy"), []
    for key, peer in recorded("setfit").items():
        own = (ours[f"test linear {encoder} {key}"]["macro_f1"] for encoder in ("default", "accurate"))
        rows.append([*key.split(), *(f"{value:.3f}" for value in (peer["macro_f1"], *own))])
    return markdown(["task", "shots", "seed", "SetFit", "default", "`--encoder accurate`"], rows)


def all_codes() -> str:
    rows = (
        [task, method, mean(found), mean(found, "calibration_error"), f"{found[0]['cpu_seconds'] / 60:.1f}"]
        for task in TASKS
        for method in ("linear", "transformer")
        if (found := runs(task, "all", method=method))
    )
    return markdown(["task", "method", "macro-F1", "calibration error", "CPU minutes to train"], rows)


def transfer() -> str:
    rows = (
        [task, mean(runs(task, 30)), source, mean(found)]
        for task in TASKS
        for source in TASKS
        if (found := runs(task, 30, source))
    )
    return markdown(["task", "default encoder", "transformer trained on", "with that as the encoder"], rows)


def afternoon() -> str:
    ways = {"default": "default", "accurate": "`--encoder accurate`", "best": "`--best`"}
    rows = ([task, *(mean(starting("afternoon", task, way)) for way in ways)] for task in ("teacher-7", "student-5"))
    return markdown(["task", *ways.values()], rows)


def bare() -> str:
    rows = (
        [task, mean(found, spread=False), mean(found, "bare", spread=False)]
        for task in TASKS
        if "bare" in (found := runs(task, 30))[0]
    )
    return markdown(["task", "as written", "without punctuation"], rows)


def alignment() -> str:
    rows = (
        [*key.split(" ", 2)[1:], f"{run['turns']:,}", run["wrong"], f"{run['carried']:.2%}"]
        for key, run in recorded("alignment").items()
    )
    return markdown(["corpus", "turns changed", "turns", "on a wrong turn", "carried over"], rows)


def choosing() -> str:
    found, sizes = recorded("choosing"), (150, 300, 500, 1200)

    def cell(task: str, key: str) -> str:
        return f"{found[task][key]['mean']:.3f}" if key in found[task] else ""

    rows = (
        [name * (way == "chosen"), way, *(cell(task, f"{way} {size}") for size in sizes)]
        for task, name in NAMES.items()
        if task in found
        for way in ("chosen", "random")
    )
    return markdown(["Corpus", "Turns", *(f"{size:,}" for size in sizes)], rows)


def asking() -> str:
    found = recorded("asking")
    rows = (
        [name, *(f"{share:.0%}" for part in ("suspects", "like") for share in found[f"{part}, {task}, test"].values())]
        for task, name in NAMES.items()
        if f"like, {task}, test" in found
    )
    beside = ["cleanlab: self-confidence", "margin", "same code: uncoded turn", "hand-coded turn"]
    return markdown(["task", "slips caught", *beside], rows)
