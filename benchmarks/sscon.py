"""SSCon beside its paper: Table 1, the ablation, and the paper's own settings with and without `finetune`.

python benchmarks/sscon.py CORPORA table
python benchmarks/sscon.py CORPORA multi-label
python benchmarks/sscon.py CORPORA ablation
python benchmarks/sscon.py CORPORA quick
python benchmarks/sscon.py CORPORA accurate
python benchmarks/sscon.py CORPORA paper
python benchmarks/sscon.py CORPORA time      # one run from an empty cache, on a quiet machine
python benchmarks/sscon.py CORPORA time-lm   # the same with --lm, on the whole training file
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from functools import cache
from pathlib import Path

import pandas as pd
from protocol import TASKS, draw, first_dialogues, load_split, record
from speed import DIALACT, timed

import dialact
from dialact.features.language_model import DEFAULT_LM
from dialact.modelling.finetune import finetune
from dialact.store import lms, models

CELLS = [(name, shots) for name in ("student-4", "dailydialog") for shots in (10, 30, 70)]
MULTI_LABEL_CELLS = [("dstc2_user", 0.01), ("dstc2_user", 0.1)]
ABLATION_CELLS = [(name, shots) for name, shots in CELLS if shots != 30]
VARIANTS = {"fast": {}, "quick": {"preset": "quick"}, "accurate": {"encoder": "accurate"}}
SEEDS = (0, 1, 2)
PAPER_DIALOGUES = {"train": 200, "dev": 30, "test": 120}  # the first of each split
PAPER_MINUTES = 3


def scores(name: str, drawn: pd.DataFrame, test: pd.DataFrame, **options) -> dict[str, object]:
    model = dialact.train(drawn, ignore=TASKS[name].ignore, name="benchmark-sscon", score=False, **options)
    card = dialact.evaluate(test, model)
    models.remove(model.folder)
    figures = {figure: round(card[figure], 4) for figure in ("macro_f1", "mcc", "calibration_error")}
    return figures | {"turns": card["turns"], "kept_round": model.manifest.details.get("kept_round")}


def run_cells(corpora: Path, cells: list[tuple[str, float]], methods: list[str], variant: str = "fast") -> None:
    split = cache(lambda name, part: load_split(corpora, name, part))
    for name, shots in cells:
        for seed in SEEDS:
            drawn = draw(split(name, "train"), name, shots, seed)
            for method in methods:
                figures = scores(name, drawn, split(name, "test"), method=method, seed=seed, settings=VARIANTS[variant])
                record("sscon", f"{method} {variant} {name} {shots} {seed}", figures)


def run_paper(corpora: Path) -> None:
    parts = {}
    for part, count in PAPER_DIALOGUES.items():
        parts[part] = first_dialogues(load_split(corpora, "dailydialog", part), count)
    drawn = draw(parts["train"], "dailydialog", 30, 0)
    stored, adapted = finetune(parts["train"], name="benchmark-sscon", max_minutes=PAPER_MINUTES)
    record("sscon", "paper finetune", {key: value for key, value in asdict(adapted).items() if key != "created"})
    runs = {"default": {}, "unadapted": {"preset": "paper"}, "adapted": {"preset": "paper", "lm": stored}}
    for key, settings in runs.items():
        options = {"method": "sscon", "settings": settings, "validation": parts["dev"]}
        record("sscon", f"paper {key}", scores("dailydialog", drawn, parts["test"], **options))
    lms.remove(lms.versions(stored)[0])


def run_timed(corpora: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draw(load_split(corpora, "student-4", "train"), "student-4", 30, 0).to_csv(f"{folder}/turns.csv", index=False)
        command = ["train", f"{folder}/turns.csv", "--method", "sscon", "--ignore", "none", "--no-score"]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "dialact", *command], env=os.environ | {"DIALACT_HOME": folder}, check=True
        )
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {"seconds": seconds, "cpu_seconds": used.ru_utime + used.ru_stime, "peak_mb": used.ru_maxrss / 1024}
    record("sscon", "time student-4 30 0", {key: round(value) for key, value in figures.items()})


def run_timed_lm(corpora: Path) -> None:
    scheme = ["--label-column", "student_move", "--ignore", "none", "--shots", "30"]
    command = [DIALACT, "train", corpora / "talkmoves" / "train.csv", *scheme, "--method", "sscon", "--lm", DEFAULT_LM]
    with tempfile.TemporaryDirectory() as home:
        record("sscon", "time lm student-4 30 0", timed(command, Path(home), 1))


PARTS = {
    "table": lambda corpora: run_cells(corpora, CELLS, ["sscon"]),
    "multi-label": lambda corpora: run_cells(corpora, MULTI_LABEL_CELLS, ["sscon"]),
    "ablation": lambda corpora: run_cells(corpora, ABLATION_CELLS, ["prototype", "xgboost", "self-training"]),
    "quick": lambda corpora: run_cells(corpora, CELLS, ["sscon"], "quick"),
    "accurate": lambda corpora: run_cells(corpora, [("dailydialog", 70)], ["sscon"], "accurate"),
    "paper": run_paper,
    "time": run_timed,
    "time-lm": run_timed_lm,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("part", choices=PARTS)
    args = parser.parse_args()
    PARTS[args.part](args.corpora)
