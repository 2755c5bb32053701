"""Time and peak memory of every command, and of its Python function, on files and on a study. Linux only.

python benchmarks/commands.py CORPORA --record
python benchmarks/commands.py CORPORA --everyday --record
"""

import argparse
import json
import logging
import os
import pty
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from itertools import product
from pathlib import Path

import openpyxl
import pandas as pd
from protocol import record
from speed import DIALACT

import dialact

SCHEME = "teacher_move"
CODED_SHARE = 0.05
# A process's peak memory starts from its parent's, so a bare Python starts each command.
STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss], file=open("figures", "w"))
sys.exit(bool(status))
"""

# Each job's name, its command and its Python. A job may need what those before it wrote.
ON_FILES = [
    ("ingest", "ingest lessons -o read.csv", "dialact.write(dialact.read('lessons'), 'read.csv')"),
    ("ingest --pseudonymise", "ingest lessons --pseudonymise -o renamed.csv", "dialact.pseudonymise(turns)"),
    ("sample", "sample turns.csv -n 50 -o sheet.xlsx", "dialact.sample(turns, 50).write('sheet.xlsx')"),
    ("review, opened and closed", "review turns.csv -o answers.csv", None),
    ("merge", "merge turns.csv sheet.xlsx -o coded.csv", "dialact.merge(turns, 'sheet.xlsx')"),
    ("agree", "agree coders.csv --columns ann,ben", "dialact.agree(coders[['ann', 'ben']])"),
    ("train", "train turns.csv", "dialact.fit(turns)"),
    ("eval", "eval turns.csv --model other", "dialact.evaluate(turns, dialact.load('other'))"),
    ("eval --folds 5", "eval turns.csv --method linear --folds 5", "dialact.compare(turns, ['linear'], folds=5)"),
    ("label", "label turns.csv -o out.csv", "dialact.label(turns, dialact.load())"),
    ("label -o .xlsx", "label turns.csv -o out.xlsx", None),
    ("label --out-dir", "label lessons --out-dir out", None),
    (
        "sample --strategy audit",
        "sample labelled.csv -n 200 --strategy audit -o audit.xlsx",
        "dialact.sample(labelled, 200, strategy='audit').write('audit.xlsx')",
    ),
    ("merge of the audit", "merge labelled.csv audit.xlsx -o audited.csv", "dialact.merge(labelled, 'audit.xlsx')"),
    (
        "report -o .html",
        "report audited.csv -o report.html",
        "dialact.write_report(dialact.report('../files by command/audited.csv'), 'report.html')",
    ),
    ("find --like", "find labelled.csv --like {turn}", "dialact.find(labelled, like={turn!r})"),
    ("explain", "explain labelled.csv --turn {turn}", "dialact.explain(labelled, {turn!r}, dialact.load())"),
    ("models list", "models list", None),
    ("cache size", "cache size", None),
]
ON_A_STUDY = [
    ("init", "init", "dialact.Study.init()"),
    ("ingest", "ingest ../all.csv", "Study().ingest('../all.csv')"),
    ("train", "train --scheme {scheme}", "Study().train({scheme!r})"),
    ("label", "label --scheme {scheme}", "Study().label({scheme!r})"),
    ("status", "status", "Study().status()"),
    (
        "sample",
        "sample --scheme {scheme} -n 50 -o sheet.xlsx",
        "Study().sample(50, scheme={scheme!r}, output='sheet.xlsx')",
    ),
    ("review, opened and closed", "review --scheme {scheme} --coder ann", None),
    ("merge", "merge sheet.xlsx", "Study().merge('sheet.xlsx')"),
    (
        "sample --strategy audit",
        "sample --scheme {scheme} -n 200 --strategy audit --coders ann,ben --overlap 0.5 -o audit.xlsx",
        "Study().sample(200, scheme={scheme!r}, strategy='audit', coders=['ann', 'ben'], "
        "overlap=0.5, output='audit.xlsx')",
    ),
    (
        "merge of the audit",
        "merge audit-ann.xlsx audit-ben.xlsx",
        "Study().merge(['audit-ann.xlsx', 'audit-ben.xlsx'])",
    ),
    ("agree", "agree --scheme {scheme}", "Study().agree({scheme!r})"),
    ("eval", "eval --scheme {scheme}", "Study().evaluate({scheme!r})"),
    (
        "report -o .html",
        "report --scheme {scheme} -o report.html",
        "dialact.write_report(Study().report({scheme!r})[{scheme!r}], 'report.html')",
    ),
    ("find --like", "find --scheme {scheme} --like {turn}", "Study().find(scheme={scheme!r}, like={turn!r})"),
    ("explain", "explain --scheme {scheme} --turn {turn}", "Study().explain({turn!r}, {scheme!r})"),
    ("export", "export -o out.csv", "Study().export('out.csv')"),
    ("bundle", "bundle -o study.zip", "Study().bundle('study.zip')"),
    ("bundle --check", "bundle --check study.zip", "Study.check_bundle('study.zip')"),
    ("ingest of a corrected lesson", "ingest ../corrected.csv", "Study().ingest('../corrected.csv')"),
    ("recode", "recode none --into other --scheme {scheme}", "Study().recode('none', 'other', {scheme!r})"),
    ("undo", "undo", "Study().undo()"),
    ("withdraw", "withdraw {pupil} --yes", "Study().withdraw({pupil!r})"),
]
JOBS = {"files": ON_FILES, "study": ON_A_STUDY}
WAYS = ("command", "python")


def figures(seconds: float, cpu_seconds: float, kilobytes: int) -> dict[str, float]:
    return {"seconds": round(seconds, 3), "cpu_seconds": round(cpu_seconds, 3), "peak_mb": round(kilobytes / 1000)}


def run(*words: str) -> dict[str, float]:
    """A whole process. `review` gets a terminal, on which q is pressed until it ends."""
    command = [sys.executable, "-S", "-c", STARTER, *words]
    if "review" in words:
        ours, theirs = pty.openpty()
        job = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        with suppress(OSError), open(ours, "r+b", buffering=0) as terminal:
            while terminal.read(2**16):
                terminal.write(b"q")
        job.wait()
    else:
        job = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if job.returncode:
        sys.exit(f"Failed: {shlex.join(words)}\n{job.stderr}")
    return figures(*json.loads(Path("figures").read_text()))


def call(work: Callable[[], object]) -> dict[str, float]:
    """In a copy of this process, so that no call profits by another's imports or is charged with its memory."""
    start = time.perf_counter()
    if not (child := os.fork()):
        try:
            work()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(1)
    return figures(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def build(corpora: Path, size: int | None) -> None:
    """The first turns of TalkMoves, in the forms that the jobs take."""
    parts = (corpora / "talkmoves" / f"{split}.csv" for split in ("train", "dev", "test"))
    turns = pd.concat([pd.read_csv(part, dtype=str, keep_default_na=False) for part in parts], ignore_index=True)[:size]
    turns["dialogue"] = [f"lesson{number:03}" for number in pd.factorize(turns["dialogue"])[0]]
    second = turns[SCHEME].mask((turns.index % 7 == 0) & (turns[SCHEME] != ""), "none")
    turns[["dialogue", "text"]].assign(ann=turns[SCHEME], ben=second).to_csv("coders.csv", index=False)
    turns.loc[turns.sample(frac=1 - CODED_SHARE, random_state=0).index, ["student_move", SCHEME]] = ""
    turns.to_csv("all.csv", index=False)
    one_scheme = turns.drop(columns="student_move").rename(columns={SCHEME: "label"})
    Path("lessons").mkdir()
    for name, lesson in one_scheme.groupby("dialogue"):
        lesson.to_csv(f"lessons/{name}.csv", index=False)
    lesson = turns[turns["dialogue"] == (turns["dialogue"].value_counts() - 500).abs().idxmin()].copy()
    lesson.loc[lesson.index[::50], "text"] += " Um."
    lesson.drop(lesson.index[25::50]).to_csv("corrected.csv", index=False)


def fill(name: str) -> None:
    """Code every turn of a sheet, or of each coder's."""
    for sheet in Path().glob(name.replace(".", "*.")):
        book = openpyxl.load_workbook(sheet)
        for cell in next(column for column in book["Turns"].columns if column[0].value in (SCHEME, "label"))[1:]:
            cell.value = "none"
        book.save(sheet)


def time_all(size: int, keep: Callable) -> None:
    run(DIALACT, "ingest", "lessons", "-o", "turns.csv")
    # These fill the embedding cache.
    run(DIALACT, "train", "turns.csv", "--shots", "30", "--name", "other")
    run(DIALACT, "train", "turns.csv")
    run(DIALACT, "label", "turns.csv", "-o", "labelled.csv")
    frames = {name: dialact.read(f"{name}.csv") for name in ("turns", "labelled", "coders")}
    pupils = frames["turns"].query("role == 'student'")["speaker"].value_counts()
    taught = frames["turns"].query("role == 'teacher'").iloc[40]
    blanks = {"scheme": SCHEME, "turn": f"{taught['dialogue']}:{taught['turn']}", "pupil": pupils.index[5]}
    names = {"dialact": dialact, "Study": dialact.Study, **frames}
    jobs = [(table, job) for table, own in JOBS.items() for job in own]
    for way in WAYS:
        Path(f"study by {way}").mkdir()
        Path(f"files by {way}").mkdir()
        for name in ("lessons", "turns.csv", "labelled.csv", "coders.csv"):
            Path(f"files by {way}", name).symlink_to(f"../{name}")
    for (table, (name, command, code)), way in product(jobs, WAYS):
        if way == "python" and not code:
            continue
        with chdir(f"{table} by {way}"):
            for _ in range(2 if name.startswith(("find", "explain")) else 1):  # the first prepares the search
                if way == "command":
                    own = run(DIALACT, *(word.format(**blanks) for word in command.split()))
                else:
                    own = call(partial(exec, code.format(**blanks), names))
            keep("commands", f"{table}; {name}; {way}; {size}", own)
            if name.startswith("sample"):
                call(partial(fill, command.split()[-1]))


def time_everyday(keep: Callable) -> None:
    """The commands that are run many times a day, as the median of seven runs."""

    def median(*words: str, undo: bool = False) -> dict[str, float]:
        runs = []
        for _ in range(7):
            runs.append(run(*words))
            if undo:
                run(DIALACT, "undo")
        return sorted(runs, key=lambda own: own["seconds"])[3]

    Path("study").mkdir()
    with chdir("study"):
        sample = f"sample --scheme {SCHEME} -n 50 --strategy random -o sheet.xlsx"
        for command in ("init", "ingest ../all.csv", "train --shots 30", "label", sample):
            run(DIALACT, *command.split())
        fill("sheet.xlsx")
        bare = {"peer_seconds": median(sys.executable, "-c", "import typer")["seconds"]}
        keep("study", "status", median(DIALACT, "status") | bare)
        keep("study", "merge of a 50-turn sheet", median(DIALACT, "merge", "sheet.xlsx", undo=True) | bare)
        keep("study", "ingest of a corrected lesson", median(DIALACT, "ingest", "../corrected.csv", undo=True) | bare)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--turns", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--everyday", action="store_true", help="time three commands on all of TalkMoves instead")
    parser.add_argument("--folder", type=Path, help="work here, and keep the files")
    parser.add_argument("--record", action="store_true", help="keep the figures; ask for it on a quiet machine only")
    args = parser.parse_args()
    corpora, keep = args.corpora.absolute(), record if args.record else partial(print, flush=True)
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(args.folder or scratch).absolute()
        os.environ["DIALACT_HOME"] = str(work / "home")
        for size in [None] if args.everyday else args.turns:
            (folder := work / str(size or "everyday")).mkdir(parents=True)
            with chdir(folder):
                call(partial(build, corpora, size))
                if size:
                    call(partial(time_all, size, keep))
                else:
                    time_everyday(keep)


if __name__ == "__main__":
    main()
