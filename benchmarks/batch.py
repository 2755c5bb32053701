"""Time and peak memory of `dialact label` on ever larger corpora, each with an empty embedding cache.

python benchmarks/batch.py CORPORA --turns 10000 100000 1000000 --record
"""

import argparse
import csv
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, groupby, islice
from pathlib import Path

import psutil
from protocol import draw, load_split, record

TASK = "teacher-7"
HEADER = ["dialogue", "speaker", "role", "text"]
LAYOUTS = {
    "folder": ["lessons", "--out-dir", "out"],
    "folder, 2 jobs": ["lessons", "--out-dir", "out", "--jobs", "2"],
    "one file": ["all.csv", "-o", "out/all.csv"],
}


def distinct_turns(corpora: Path) -> Iterator[list[str]]:
    """The training lessons over and over. A text that was seen before gets a number, so no embedding is reused."""
    seen: dict[str, int] = {}
    for copy in count():
        with (corpora / "talkmoves" / "train.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                text = row["text"]
                times = seen[text] = seen.get(text, 0) + 1
                yield [
                    f"{row['dialogue']} {copy}",
                    row["speaker"],
                    row["role"],
                    f"{text} ({times})" if times > 1 else text,
                ]


def build(corpora: Path, folder: Path, turns: int) -> None:
    """The same turns as one file, and as a file for each lesson."""
    (folder / "lessons").mkdir(parents=True)
    with (folder / "all.csv").open("w", encoding="utf-8", newline="") as whole:
        csv.writer(whole).writerow(HEADER)
        for number, (_, lesson) in enumerate(groupby(islice(distinct_turns(corpora), turns), lambda row: row[0])):
            rows = list(lesson)
            csv.writer(whole).writerows(rows)
            with (folder / "lessons" / f"{number:05}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([HEADER, *rows])


def measure(arguments: list[str], folder: Path, home: Path) -> dict[str, float]:
    """Memory is resident size, summed over the job's processes, at its highest in samples 20 ms apart."""
    with tempfile.TemporaryFile() as log:
        before, start, peak = os.times(), time.perf_counter(), 0
        command = [sys.executable, "-m", "dialact", *arguments]
        job = psutil.Popen(command, cwd=folder, env=os.environ | {"DIALACT_HOME": str(home)}, stdout=log, stderr=log)
        members = [job]
        for sample in count():
            if job.poll() is not None:
                break
            try:
                if sample % 25 == 0:  # finding children is slow
                    members = [job, *job.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in members))
            except psutil.NoSuchProcess:
                members = [job]
            time.sleep(0.02)
        seconds, after = time.perf_counter() - start, os.times()
        if job.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"seconds": round(seconds, 1), "cpu_seconds": round(cpu, 1), "peak_mb": round(peak / 1e6)}


def rows_written(folder: Path) -> int:
    rows = 0
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            rows += sum(1 for _ in csv.reader(file)) - 1
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--turns", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument("--record", action="store_true", help="keep the figures; ask for it on a quiet machine only")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, home = Path(scratch), Path(scratch) / "home"
        # Without roles, the model codes every turn rather than the teachers' alone.
        coded = draw(load_split(args.corpora, TASK, "dev"), TASK, 30, seed=0)
        coded[["dialogue", "text", "label"]].to_csv(work / "coded.csv", index=False)
        measure(["train", "coded.csv"], work, home)
        for turns in args.turns:
            folder = work / str(turns)
            build(args.corpora, folder, turns)
            for layout in args.layouts:
                for stale in (home / "cache").glob("embeddings*"):
                    stale.unlink()
                figures = measure(["label", *LAYOUTS[layout]], folder, home)
                if rows_written(folder / "out") != turns:
                    sys.exit(f"{layout}: the output does not hold {turns} turns")
                (folder / "out").rename(folder / f"out of {layout}")
                (record if args.record else print)("batch", f"{layout} {turns}", figures)


if __name__ == "__main__":
    main()
