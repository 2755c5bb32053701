"""Table 2 of the LSTM-CRF paper on DeliData, and the time to train on 10,000 coded turns.

python benchmarks/sequence.py CORPORA [--rows crf ...]    five folds of the training split
python benchmarks/sequence.py CORPORA --time              whole commands, from an empty cache
python benchmarks/sequence.py CORPORA --paper             the paper's settings, once, on a subset
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from protocol import first_dialogues, load_split, record

import dialact
from dialact.modelling.compare import compare

ROWS = {
    "crf": ("crf", {}),
    "crf neighbours": ("crf", {"neighbours": True}),
    "lstm-crf pretrained": ("lstm-crf", {}),
    "lstm-crf co-trained": ("lstm-crf", {"sentence_encoder": "co-trained"}),
    "lstm-crf combined": ("lstm-crf", {"sentence_encoder": "combined"}),
    "linear": ("linear", {}),
}
CODED_TURNS = 10_000
PAPER_DIALOGUES = 30  # the first of the training split


def figures(result: dict) -> dict[str, object]:
    means = {name: result["mean"][name] for name in ("weighted_precision", "accuracy", "weighted_f1", "macro_f1")}
    return {name: round(value, 4) for name, value in (means | {"f1_std": result["std"]["weighted_f1"]}).items()}


def table(corpora: Path, rows: list[str]) -> None:
    turns = load_split(corpora, "delidata", "train")
    for row in rows:
        method, settings = ROWS[row]
        start = time.process_time()
        comparison = compare(turns, [method], folds=5, settings=settings)
        seconds = round((time.process_time() - start) / 5, 1)
        record("sequence", row, figures(comparison["results"][0]) | {"cpu_seconds_per_fold": seconds})
        for name, result in comparison["baselines"].items():
            record("sequence", name, figures(result))


def paper(corpora: Path) -> None:
    train, dev, test = (load_split(corpora, "delidata", split) for split in ("train", "dev", "test"))
    train, dev = first_dialogues(train, PAPER_DIALOGUES), first_dialogues(dev, 10)
    for method in ("crf", "lstm-crf"):
        for preset in ("default", "paper"):
            start, stop_on = time.process_time(), dev if method == "lstm-crf" else None
            model = dialact.fit(train, method=method, settings={"preset": preset}, validation=stop_on, score=False)
            seconds, card = round(time.process_time() - start), dialact.evaluate(test, model)
            scores = {name: round(card[name], 4) for name in ("accuracy", "weighted_f1", "macro_f1")}
            coded = sum(model.manifest.data["examples"].values())
            record("sequence", f"subset {method} {preset}", scores | {"coded": coded, "cpu_seconds": seconds})


def time_training(corpora: Path) -> None:
    turns = pd.concat([load_split(corpora, "delidata", split) for split in ("train", "test")])
    turns = turns[(turns["label"] != "").cumsum() <= CODED_TURNS]
    for method in ("crf", "lstm-crf"):
        with tempfile.TemporaryDirectory() as folder:
            turns.to_csv(Path(folder, "turns.csv"), index=False)
            command = [sys.executable, "-m", "dialact", "train", "turns.csv", "--method", method]
            start = time.perf_counter()
            job = subprocess.Popen(command, cwd=folder, env=os.environ | {"DIALACT_HOME": folder})
            _, status, usage = os.wait4(job.pid, 0)
            if status:
                sys.exit(f"Training {method} failed.")
            measured = {
                "seconds": round(time.perf_counter() - start, 1),
                "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
                "peak_mb": usage.ru_maxrss // 1024,
            }
        record("sequence", f"train {method}", measured)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--paper", action="store_true")
    args = parser.parse_args()
    if args.time:
        time_training(args.corpora)
    elif args.paper:
        paper(args.corpora)
    else:
        table(args.corpora, args.rows)


if __name__ == "__main__":
    main()
