"""SetFit on the protocol's draws. Runs in its own environment (requirements-setfit.txt).

.venv-setfit/bin/python benchmarks/peer.py CORPORA --tasks student-4 --seeds 0
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from protocol import TASKS, draw, load_split, record

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def train(corpora: Path, name: str, shots: int, seed: int, folder: str) -> None:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    turns = draw(load_split(corpora, name, "train"), name, shots, seed)
    turns = turns[~turns["label"].isin(["", *TASKS[name].ignore])]
    model = SetFitModel.from_pretrained(ENCODER)
    settings = TrainingArguments(output_dir=folder, num_iterations=20, seed=seed, save_strategy="no", report_to="none")
    examples = Dataset.from_dict({"text": turns["text"].tolist(), "label": turns["label"].tolist()})
    Trainer(model=model, args=settings, train_dataset=examples).train()
    model.save_pretrained(folder)


def macro_f1(corpora: Path, name: str, folder: str) -> float:
    from setfit import SetFitModel
    from sklearn.metrics import f1_score

    test = load_split(corpora, name, "test")
    test = test[~test["label"].isin(["", *TASKS[name].ignore])]
    predicted = SetFitModel.from_pretrained(folder).predict(test["text"].tolist())
    return float(f1_score(test["label"], list(predicted), average="macro"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--tasks", nargs="+", default=["student-4", "teacher-7", "dailydialog"])
    parser.add_argument("--shots", type=int, default=30)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--train-into", help="train one model into this folder and stop")
    args = parser.parse_args()
    if args.train_into:
        train(args.corpora, args.tasks[0], args.shots, args.seeds[0], args.train_into)
        return
    for seed in args.seeds:
        for name in args.tasks:
            with tempfile.TemporaryDirectory() as folder:
                # A process of its own, so that the time includes imports, as dialact's does.
                one = ["--tasks", name, "--shots", str(args.shots), "--seeds", str(seed), "--train-into", folder]
                start = time.perf_counter()
                subprocess.run([sys.executable, __file__, args.corpora, *one], check=True, capture_output=True)
                seconds = time.perf_counter() - start
                figures = {"macro_f1": round(macro_f1(args.corpora, name, folder), 4), "seconds": round(seconds, 1)}
            record("setfit", f"{name} {args.shots} {seed}", figures)


if __name__ == "__main__":
    main()
