"""Tables of our results beside the two papers'."""

import statistics

from cells import markdown, mean, starting
from protocol import recorded
from sscon import ABLATION_CELLS

SSCON_PAPER = {
    ("student-4", 10): (0.412, 0.044),
    ("student-4", 30): (0.495, 0.033),
    ("student-4", 70): (0.566, 0.015),
    ("dailydialog", 10): (0.471, 0.037),
    ("dailydialog", 30): (0.564, 0.043),
    ("dailydialog", 70): (0.660, 0.018),
    ("dstc2_user", 0.01): (0.293, 0.025),
    ("dstc2_user", 0.1): (0.447, 0.008),
}
ABLATION_PAPER = {
    ("prototype", "student-4", 70): 0.463,
    ("xgboost", "student-4", 70): 0.507,
    ("xgboost", "dailydialog", 70): 0.638,
    ("self-training", "student-4", 10): 0.327,
    ("self-training", "student-4", 70): 0.514,
}
# Each row's name, then the paper's precision, accuracy and F1.
SEQUENCE_PAPER = {
    "majority": ("Majority", "", ".594", ""),
    "random": ("Random", "", ".384", ""),
    "crf": ("CRF", ".653", ".678", ".644 ± .032"),
    "crf neighbours": ("CRF with neighbours", ".640", ".675", ".636 ± .039"),
    "lstm-crf pretrained": ("LSTM-CRF, pretrained", ".660", ".677", ".661 ± .024"),
    "lstm-crf co-trained": ("LSTM-CRF, co-trained", ".636", ".654", ".626 ± .044"),
    "lstm-crf combined": ("LSTM-CRF, combined", ".666", ".666", ".654 ± .024"),
    "linear": ("`linear`, for reference", "", "", ""),
}


def sscon() -> str:
    rows = (
        [
            task,
            shots if shots > 1 else f"{shots:.0%}",
            "{:.3f} ± {:.3f}".format(*paper),
            *(mean(starting("sscon", "sscon", encoder, task, shots)) for encoder in ("fast", "quick", "accurate")),
        ]
        for (task, shots), paper in SSCON_PAPER.items()
    )
    return markdown(["Task", "Shots", "Paper", "`sscon`", "`--preset quick`", "`--encoder accurate`"], rows)


def ablation() -> str:
    def score(method: str, cell: tuple) -> float:
        return statistics.mean(run["macro_f1"] for run in starting("sscon", method, "fast", *cell))

    def beside(method: str, cell: tuple) -> str:
        paper = ABLATION_PAPER.get((method, *cell))
        return f"{score(method, cell):.3f}" + (f" ({paper})" if paper else "")

    methods = ("prototype", "xgboost", "self-training")
    rows = [[f"`{method}`", *(beside(method, cell) for cell in ABLATION_CELLS)] for method in methods]
    gains = (f"{score('sscon', cell) - score('self-training', cell):+.3f}" for cell in ABLATION_CELLS)
    header = ["`--method`", *(f"{task}, {shots}" for task, shots in ABLATION_CELLS)]
    return markdown(header, [*rows, ["`sscon`, less `self-training`", *gains]])


def sscon_preset() -> str:
    names = {
        "unadapted": "`--preset paper`, distilgpt2 as it comes",
        "adapted": "`--preset paper`, after `finetune --max-minutes 3`",
        "default": "Default",
    }
    rows = ([name, mean([recorded("sscon")[f"paper {key}"]])] for key, name in names.items())
    return markdown(["Settings", "Macro-F1"], rows)


def sequence() -> str:
    def ours(run: dict) -> list[object]:
        precision, accuracy, f1, spread, macro = (
            f"{run[name]:.3f}"[1:] for name in ("weighted_precision", "accuracy", "weighted_f1", "f1_std", "macro_f1")
        )
        return [precision, accuracy, f"{f1} ± {spread}", macro, round(run.get("cpu_seconds_per_fold", 0)) or ""]

    rows = ([*paper, *ours(recorded("sequence")[key])] for key, paper in SEQUENCE_PAPER.items())
    scores = ["accuracy", "F1 ± sd"]
    header = ["Model", "Paper: precision", *scores, "Ours: precision", *scores, "macro F1", "CPU s a fold"]
    return markdown(header, rows)


def sequence_presets() -> str:
    rows = (
        [*key.split()[1:], *(mean([run], name) for name in ("accuracy", "weighted_f1", "macro_f1")), run["cpu_seconds"]]
        for key, run in recorded("sequence").items()
        if key.startswith("subset ")
    )
    return markdown(["Method", "Preset", "Accuracy", "F1", "Macro F1", "CPU seconds"], rows)
