"""The few-shot protocol: the tasks, the seeded draws, and where results are kept."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Task:
    folder: str
    column: str = "label"
    ignore: tuple[str, ...] = ()
    speaker: str | None = None


TASKS = {
    "student-4": Task("talkmoves", "student_move", ignore=("none",)),
    "student-5": Task("talkmoves", "student_move"),
    "teacher-7": Task("talkmoves", "teacher_move"),
    "dailydialog": Task("dailydialog"),
    "delidata": Task("delidata"),
    "casino": Task("casino"),
    "dstc2": Task("dstc2"),
    "dstc2_user": Task("dstc2_user"),
    "dihana-user": Task("dihana", speaker="user"),
}


def load_split(corpora: Path, name: str, split: str) -> pd.DataFrame:
    """A task's turns, with its codes in `label` and no other scheme."""
    task = TASKS[name]
    turns = pd.read_csv(corpora / task.folder / f"{split}.csv", dtype=str, keep_default_na=False)
    codes = turns[task.column]
    if task.speaker:
        codes = codes.where(turns["speaker"] == task.speaker, "")
    return turns.filter(["dialogue", "speaker", "role", "text"]).assign(label=codes)


def first_dialogues(turns: pd.DataFrame, count: int) -> pd.DataFrame:
    return turns[turns["dialogue"].isin(turns["dialogue"].unique()[:count])]


def draw(turns: pd.DataFrame, name: str, shots: float, seed: int) -> pd.DataFrame:
    """Keep `shots` turns of each code (below 1: that share of all codes) and hide the other codes.

    Ignored codes stay visible, so that `--ignore` can take their rows out of the pool.
    """
    random = np.random.default_rng(seed)
    keep = turns["label"].isin(TASKS[name].ignore).to_numpy().copy()
    coded = turns["label"][(turns["label"] != "") & ~keep]
    if shots < 1:
        keep[random.choice(coded.index, round(shots * len(coded)), replace=False)] = True
    else:
        codes = coded.str.split("|").explode()
        for _, rows in codes.groupby(codes):
            keep[random.permutation(rows.index)[: int(shots)]] = True
    return turns.assign(label=turns["label"].where(keep, ""))


def without_punctuation(turns: pd.DataFrame) -> pd.DataFrame:
    """As some speech recognisers write."""
    words = turns["text"].str.lower().str.replace(r"[^\w\s'’]", " ", regex=True).str.split().str.join(" ")
    return turns.assign(text=words.where(words != "", "..."))


def record(table: str, key: str, figures: dict[str, object]) -> None:
    """Keep one run's figures, in place of any earlier run with the same key."""
    print(key, figures, flush=True)
    runs = recorded(table) | {key: figures}
    lines = [f"{json.dumps(name)}: {json.dumps(runs[name])}" for name in sorted(runs)]
    (RESULTS / f"{table}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def recorded(table: str) -> dict[str, dict]:
    path = RESULTS / f"{table}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
