"""A fitted method with honest probabilities, and with the lean that its answers take."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact import progress
from dialact.data.table import Rows
from dialact.features.corpus import Corpus
from dialact.features.marks import Marks, in_bare
from dialact.features.style import style_of
from dialact.methods import method_class
from dialact.methods.calibration import HALFWAY, Floats, Scaling, lean_for, shares_of, to_probabilities
from dialact.methods.linear.method import Linear, LinearSettings
from dialact.methods.protocol import (
    AUTO,
    BY_CODE,
    HARD,
    LEAST_POOL,
    RANDOM,
    Method,
    Probabilities,
    Reference,
    Settings,
    Task,
)

_FILE = "scaling.safetensors"
_REFERENCE_WEIGHT = 20.0  # of a turn: a probability has none of a code's noise, so it needs little holding back
_MOST_FOR_REFERENCE = 6000  # examples
_TURNS_FOR_MARKS = 8000
_GUESSES = {
    RANDOM: "look like a random sample, so their shares are taken for the corpus's",
    HARD: "look chosen for being hard, so the odds learnt from them are taken as they stand",
    BY_CODE: "look picked by code, so the codes' true shares are estimated from the uncoded turns",
}


@dataclass(frozen=True)
class Calibrated:
    scorer: Method
    multi_label: bool
    scaling: Scaling
    lean: Floats  # for `decide`
    marks: Marks | None = None
    details: dict[str, Any] = field(default_factory=dict)  # for the manifest; there only after `fit`

    @classmethod
    def fit(cls, name: str, task: Task, settings: Settings) -> Self:
        task, marks = with_marks(task)
        method, has_pool = method_class(name).fit(task, settings), len(task.pool) >= LEAST_POOL
        reference = method.reference or (_fit_reference(task, settings) if has_pool or task.multi_label else None)
        draw = settings.examples
        if draw == AUTO:
            draw = reference.draw if reference else RANDOM
            progress.note(_guess_in_words(draw, has_pool))
        scaling = _fit_scaling(method, task, reference if has_pool else None)
        typical = reference.probabilities if reference else shares_of(task.targets)[None]
        lean = _find_lean(method, settings, scaling, typical, draw, task.multi_label)
        details = {"examples": draw, "examples_guessed": settings.examples == AUTO} | {
            name: dict(zip(task.codes, figures.round(4).tolist(), strict=True))
            for name, figures in {"estimated_shares": typical.mean(axis=0), "lean": lean}.items()
        }
        return cls(method, task.multi_label, scaling, lean, marks, method.details | details)

    def probabilities(self, corpus: Corpus, rows: Rows) -> Probabilities:
        probabilities = np.zeros((len(rows), len(self.lean)))
        for reading, weights in self.readings(corpus):
            if len(at := np.flatnonzero(weights[rows])):
                scores = self.scaling(self.scorer.scores(reading, rows[at]))
                probabilities[at] += weights[rows[at], None] * to_probabilities(scores, self.multi_label)
        return probabilities

    def readings(self, corpus: Corpus) -> list[tuple[Corpus, Floats]]:
        """The talk as the scorer gets it, the likeliest reading first."""
        return self.marks.readings(corpus) if self.marks else [(corpus, np.ones(len(corpus)))]

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        if self.marks:
            self.marks.save(folder)
        save_file({**vars(self.scaling), "lean": self.lean}, folder / _FILE)

    @classmethod
    def load(cls, name: str, folder: Path, settings: Settings, codes: int, multi_label: bool) -> Self:
        method = method_class(name).load(folder, settings)
        if not (folder / _FILE).exists():  # the first release's models have their lean in their scores
            return cls(method, multi_label, Scaling.none(codes), np.zeros(codes))
        stored = load_file(folder / _FILE)
        return cls(method, multi_label, Scaling(stored["slope"], stored["offset"]), stored["lean"], Marks.load(folder))


def with_marks(task: Task) -> tuple[Task, Marks | None]:
    """Marks are learnt from the talk that has them. Uncoded dialogues without any get theirs, as when labelled."""
    corpus = task.corpus
    bare = in_bare(corpus, task.pool, style_of(corpus, task.rows)["punctuated"])
    marks = Marks.fit(corpus, task.rows, replace(task, pool=task.pool[~bare]).sample_pool(_TURNS_FOR_MARKS))
    # Examples stay as they are written, since `explain` reads them again from the user's files.
    dialogues = np.setdiff1d(corpus.dialogue[task.pool[bare]], corpus.dialogue[task.rows])
    if marks and len(dialogues):
        task = replace(task, corpus=marks.restored(corpus, np.flatnonzero(np.isin(corpus.dialogue, dialogues))))
    return task, marks


def _fit_reference(task: Task, settings: Settings) -> Reference | None:
    plain = LinearSettings(
        settings.encoder, settings.examples, settings.pool_size, self_training_rounds=0, first_pass=False
    )
    return Linear.fit(task.thinned(_MOST_FOR_REFERENCE), plain).reference


def _fit_scaling(method: Method, task: Task, reference: Reference | None) -> Scaling:
    """To the reference, unless there are so many random examples that the method may know better than it."""
    if reference and (reference.draw != RANDOM or len(task.rows) <= method.outdoes_reference_above):
        at_hand = method.reference.own_scores if method.reference else None
        scores = method.scores(task.corpus, reference.rows) if at_hand is None else at_hand.astype(float)
        weights = np.full(len(reference.rows), _REFERENCE_WEIGHT)
        return Scaling.fit(scores, reference.probabilities, weights, task.multi_label)
    if method.held_out:
        scores, targets = method.held_out
        return Scaling.fit(scores, targets.astype(float), np.ones(len(targets)), task.multi_label)
    return Scaling.none(len(task.codes))


def _find_lean(
    method: Method, settings: Settings, scaling: Scaling, typical: Probabilities, draw: str, multi_label: bool
) -> Floats:
    if method.keeps_answers and not multi_label:
        return scaling.slope * lean_for(typical, multi_label, method.lean_power(settings)) - scaling.offset
    if method.reference and draw == BY_CODE and not multi_label:
        # The scaling undoes some of what self-training taught, which with few examples costs rare codes their F1.
        return scaling.slope * lean_for(method.reference.shares[None], multi_label) - scaling.offset
    return lean_for(typical, multi_label, method.lean_power(settings) if draw == RANDOM else HALFWAY)


def _guess_in_words(draw: str, has_pool: bool) -> str:
    if not has_pool:
        return f"With under {LEAST_POOL} uncoded turns, the examples' shares are taken for the corpus's."
    others = " or ".join(f"--examples {other}" for other in _GUESSES if other != draw)
    return f"The examples {_GUESSES[draw]}. If not, give {others}."
