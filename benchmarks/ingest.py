"""How fast transcripts are read, and whether the raw TalkMoves workbooks give the corpus's published codes.

python benchmarks/ingest.py CORPORA
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from protocol import record

CODEBOOK = Path(__file__).parent.parent / "sample_transcripts" / "talkmoves.codebook.yaml"
SCHEMES = ["student_move", "teacher_move"]
BARE = """
import pathlib, sys, python_calamine
for path in pathlib.Path(sys.argv[1]).rglob("*.xlsx"):
    python_calamine.CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=True).to_python()
"""
READ = "import sys, dialact; dialact.read(sys.argv[1])"


def measure(arguments: list[str | Path], repeats: int) -> dict[str, float]:
    """The fastest of several runs of a fresh Python process, start-up included."""
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{arguments} failed")
        runs.append((time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000))
    wall, cpu, megabytes = min(runs)
    return {"wall_s": round(wall, 2), "cpu_s": round(cpu, 2), "peak_mb": round(megabytes)}


def load(*paths: Path) -> pd.DataFrame:
    turns = pd.concat(pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig") for path in paths)
    return turns.sort_values("dialogue", kind="stable", ignore_index=True)


def repeat_lessons(source: Path, target: Path, copies: int) -> None:
    header, *rows = source.read_text(encoding="utf-8").splitlines(keepends=True)
    with target.open("w", encoding="utf-8") as file:
        file.write(header)
        for copy in range(copies):
            file.writelines(f'"{copy} {row[1:]}' if row.startswith('"') else f"{copy} {row}" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    corpus = given.corpora / "talkmoves"
    with tempfile.TemporaryDirectory() as scratch:
        out, large = Path(scratch, "all.csv"), Path(scratch, "large.csv")
        record("ingest", "python-calamine alone", measure(["-c", BARE, corpus / "raw"], given.repeats))
        command = ["-m", "dialact", "ingest", corpus / "raw", "--codebook", CODEBOOK, "-o", out, "--force"]
        figures = measure(command, given.repeats)
        record("ingest", "read train.csv", measure(["-c", READ, corpus / "train.csv"], given.repeats))
        repeat_lessons(corpus / "train.csv", large, 6)
        record("ingest", "read train.csv six times over", measure(["-c", READ, large], 1))
        # Last, because a child process's peak memory starts from this one's.
        ours = load(out)
        published = load(*(corpus / f"{name}.csv" for name in ("train", "dev", "test", "duplicates")))
        differing = int((ours[SCHEMES] != published[SCHEMES]).any(axis=1).sum())
        counts = {"dialogues": ours["dialogue"].nunique(), "rows": len(ours), "rows_with_other_codes": differing}
        record("ingest", "dialact ingest", figures | counts)


if __name__ == "__main__":
    main()
