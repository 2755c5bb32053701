"""How often the 95% intervals of `train` and `eval` hold a model's true scores.

python benchmarks/inference/intervals.py CORPORA [--tasks teacher-7 delidata] [--runs 500]

Each run draws a study's dialogues, and fits and scores as the commands do. The truth is the fitted model's score on all
the other dialogues. Features are computed once and self-training is left out, so that a run takes a moment.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dialact.data import splits
from dialact.data.dataset import Dataset
from dialact.data.scheme import code_matrix
from dialact.features.corpus import Corpus
from dialact.features.space import Features, thinned
from dialact.formats.read import as_turn_table
from dialact.methods.calibration import lean_for
from dialact.methods.linear.head import fit_head
from dialact.methods.linear.ridge import apply
from dialact.methods.protocol import decide
from dialact.stats import scores
from dialact.stats.logistic import softmax
from dialact.stats.scorecard import scorecard

sys.path.append(str(Path(__file__).parents[1]))
from protocol import load_split, record

# The dialogues of the corpus, and of one study.
DIALOGUES = {"teacher-7": (120, 24), "student-5": (250, 40), "delidata": (300, 60)}
FIGURES = ("macro_f1", "accuracy", "kappa")
SHOTS, CODES, FOLDS, POOL, EVALUATED = 30, 300, 5, 500, 5


class World:
    """The coded turns of a corpus."""

    def __init__(self, corpora: Path, name: str) -> None:
        turns = load_split(corpora, name, "train")
        names = np.random.default_rng(0).permutation(turns["dialogue"].unique())[: DIALOGUES[name][0]]
        turns = as_turn_table(turns[turns["dialogue"].isin(names)])
        corpus, rows = Corpus(Dataset(turns)), np.flatnonzero(turns["label"] != "")
        self.features = Features.fit(corpus, rows, "fast").transform(corpus, rows)
        self.codes, self.truth = code_matrix(turns["label"].iloc[rows])
        self.dialogue = corpus.dialogue[rows]

    def some(self, count: int, among: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The turns of this many of these turns' dialogues."""
        return np.flatnonzero(np.isin(self.dialogue, random.permutation(np.unique(self.dialogue[among]))[:count]))

    def fit(self, rows: np.ndarray, pool: np.ndarray) -> Callable:
        known = self.truth[rows].any(axis=0)
        coded, uncoded = self.features[rows], self.features[thinned(pool, POOL)]
        head = fit_head(coded.__getitem__, self.truth[rows][:, known], uncoded, multi_label=False, rounds=0)

        def answer(turns: np.ndarray | slice) -> np.ndarray:
            chances = softmax(apply(head.coefficients.astype(np.float32), self.features[turns]))
            given = np.zeros_like(self.truth[turns])
            given[:, known] = decide(chances, False, lean_for(head.typical, False))[0]
            return given

        return answer


def with_shots(world: World, study: np.ndarray, rest: np.ndarray, seed: int) -> tuple | None:
    held = np.isin(world.dialogue[study], splits.hold_out(world.dialogue[study], world.truth[study], SHOTS, seed))
    if not held.any():  # `train` would cross-validate
        return None
    rows = study[~held][splits.draw_shots(world.truth[study[~held]], SHOTS, seed)]
    model = world.fit(rows, np.setdiff1d(study[~held], rows))
    return model, study[held], model(study[held])


def cross_validated(world: World, study: np.ndarray, rest: np.ndarray, seed: int) -> tuple:
    rows = np.sort(np.random.default_rng(seed).choice(study, CODES, replace=False))
    fold, pool = splits.assign_folds(world.dialogue, rows, FOLDS, seed), np.setdiff1d(study, rows)
    given = np.zeros_like(world.truth[rows])
    for held in range(FOLDS):
        model = world.fit(rows[fold[rows] != held], pool[fold[pool] != held])
        given[fold[rows] == held] = model(rows[fold[rows] == held])
    return world.fit(rows, pool), rows, given


def evaluated(world: World, study: np.ndarray, rest: np.ndarray, seed: int) -> tuple:
    random = np.random.default_rng(seed)
    rows, scored = np.sort(random.choice(study, CODES, replace=False)), world.some(EVALUATED, rest, random)
    model = world.fit(rows, np.setdiff1d(study, rows))
    return model, scored, model(scored)


DESIGNS = {"train --shots 30": with_shots, "train on 300 codes": cross_validated, "eval on 5 dialogues": evaluated}


def coverage(world: World, size: int, design: Callable, runs: int) -> dict[str, object]:
    found: list[list[tuple[bool, float]]] = []
    everyone, random = np.arange(len(world.truth)), np.random.default_rng(0)
    while len(found) < runs:
        study = world.some(size, everyone, random)
        rest = np.setdiff1d(everyone, study)
        if not (outcome := design(world, study, rest, int(random.integers(2**31)))):
            continue
        model, scored, given = outcome
        overlap = FOLDS / (FOLDS - 1) if design is cross_validated else 0
        card = scorecard(
            world.codes,
            world.truth[scored],
            given,
            np.ones(len(scored)),
            world.dialogue[scored],
            False,
            overlap=overlap,
        )
        sums = scores.contributions(world.truth[rest], model(slice(None))[rest]).sum(axis=0)
        true, ends = scores.overall(scores.Tally.of(sums), False), card["intervals"]
        found.append([(ends[name][0] <= true[name] <= ends[name][1], np.ptp(ends[name])) for name in FIGURES])
    covers, width = np.nanmean(found, axis=0).round(3).T.tolist()
    return {"runs": runs} | {name: {"covers": covers[at], "width": width[at]} for at, name in enumerate(FIGURES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--tasks", nargs="+", default=list(DIALOGUES))
    parser.add_argument("--runs", type=int, default=500)
    given = parser.parse_args()
    for name in given.tasks:
        world = World(given.corpora, name)
        for title, design in DESIGNS.items():
            record("intervals", f"{name}, {title}", coverage(world, DIALOGUES[name][1], design, given.runs))


if __name__ == "__main__":
    main()
