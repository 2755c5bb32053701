"""Whole-process times with an empty embedding cache, beside sentence-transformers encoding the same turns.

python benchmarks/speed.py CORPORA
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from protocol import load_split, record, recorded

DIALACT = shutil.which("dialact", path=Path(sys.executable).parent) or "dialact"
# What a SetFit model runs to label turns. The model is read from disk, so that no time goes on the network.
PEER = """
import csv, sys
from sentence_transformers import SentenceTransformer
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8"))]
SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu", local_files_only=True).encode(texts)
"""


MODELS = {
    "linear": [],
    **{method: ["--method", method] for method in ("crf", "sscon", "lstm-crf", "transformer")},
    "--encoder accurate": ["--encoder", "accurate"],
    "--best": ["--best", "--max-minutes", "4"],  # a longer limit gives a model of the same size
}


def timed(command: list, home: Path, runs: int, cached: bool = False) -> dict[str, float]:
    """The median of the runs, and the peak memory."""
    seconds, peak = [], 0
    for _ in range(runs):
        if not cached:
            (home / "cache" / "embeddings.sqlite").unlink(missing_ok=True)
        start = time.perf_counter()
        job = subprocess.Popen(
            command, env=os.environ | {"DIALACT_HOME": str(home)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(job.pid, 0)
        if status:
            raise SystemExit(f"Failed: {command}")
        seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss // 1024)
    return {"seconds": round(statistics.median(seconds), 3), "peak_mb": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--models", nargs="*", choices=[name.strip("-") for name in MODELS], help="default: all")
    args = parser.parse_args()
    talkmoves, dailydialog = (args.corpora / name / "train.csv" for name in ("talkmoves", "dailydialog"))
    trainings = {
        "student-4": [talkmoves, "--label-column", "student_move", "--ignore", "none"],
        "teacher-7": [talkmoves, "--label-column", "teacher_move"],
        "dailydialog": [dailydialog],
    }
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        bare = timed([sys.executable, "-c", "import typer"], home, 15)["seconds"]
        record("speed", "--help", timed([DIALACT, "--help"], home, 15) | {"peer_seconds": bare})
        for name, options in trainings.items():
            figures = timed([DIALACT, "train", *options, "--shots", "30"], home, 5)
            peer = recorded("setfit")[f"{name} 30 0"]["seconds"]
            record("speed", f"train {name}", figures | {"peer_seconds": peer})

        turns, peers = load_split(args.corpora, "teacher-7", "test").drop(columns="label"), {}
        for count in (500, 10_000):
            turns.head(count).to_csv(home / f"{count}.csv", index=False)
            peers[count] = timed([sys.executable, "-c", PEER, home / f"{count}.csv"], home, 3 if count < 1000 else 1)
        for name, options in MODELS.items():
            if args.models is not None and name.strip("-") not in args.models:
                continue
            # A model of dailydialog codes every speaker, so no turn is skipped.
            timed([DIALACT, "train", dailydialog, "--shots", "30", "--no-score", *options], home, 1)
            for count, peer in peers.items():
                runs = 1 if name.startswith("--") and count > 1000 else 5
                figures = timed([DIALACT, "label", home / f"{count}.csv"], home, runs)
                record("labelling", f"{name}; {count}", figures | {"peer_seconds": peer["seconds"]})


if __name__ == "__main__":
    main()
