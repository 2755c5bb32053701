"""What every method is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from dialact.data.table import Rows
from dialact.encoders.registry import Encoder
from dialact.errors import InputError, choices
from dialact.features.corpus import Corpus
from dialact.features.space import thinned
from dialact.methods.calibration import HALFWAY, Floats, Mask, to_scores

Probabilities = NDArray[np.float64]  # turns × codes; a row sums to 1 unless the scheme is multi-label

DRAWS = AUTO, RANDOM, HARD, BY_CODE = "auto", "random", "hard", "by-code"
LEAST_POOL = 100  # uncoded turns; fewer show too little of the corpus to correct anything by

_POOL_RUN = 25


@dataclass(frozen=True)
class Settings:
    """What all methods' settings have. Each adds its own, as JSON values."""

    encoder: str = "fast"
    examples: str = AUTO  # how they were drawn
    pool_size: int = 2500

    def __post_init__(self) -> None:
        if self.examples not in DRAWS:
            raise InputError(f"--examples got {self.examples!r}. {choices(self.examples, DRAWS)}")


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    codes: tuple[str, ...]  # at least two, each with at least one example
    rows: Rows  # the coded turns to learn from
    targets: NDArray[np.bool_]  # rows × codes
    pool: Rows  # the uncoded turns that may be learnt from; any other turn is context only
    multi_label: bool = False
    seed: int = 0
    validation: "Task | None" = None  # coded turns of another corpus, to stop on

    def thinned(self, most: int) -> Self:
        """With about this many examples. Every code keeps its first, and the others keep their shares."""
        kept = np.union1d(self.targets.argmax(axis=0), thinned(np.arange(len(self.rows)), most))
        return replace(self, rows=self.rows[kept], targets=self.targets[kept])

    def sample_pool(self, size: int) -> Rows:
        """At most `size` uncoded turns, in runs, so that most of their neighbours are encoded anyway."""
        if len(self.pool) <= size:
            return self.pool
        # A run's rank does not depend on the pool, so folds and smaller samples share most of their turns.
        ranks = np.random.default_rng(self.seed).permutation(len(self.corpus) // _POOL_RUN + 1)[self.pool // _POOL_RUN]
        return np.sort(self.pool[np.argsort(ranks, kind="stable")[:size]])


@dataclass(frozen=True)
class Reference:
    """What the linear head makes of the corpus. Other scores are calibrated by it, as it can leave each example out."""

    draw: str
    rows: Rows  # uncoded turns
    probabilities: Probabilities  # theirs; with fewer than LEAST_POOL, the examples' own, each left out
    shares: NDArray[np.float64]  # that were put into those probabilities
    own_scores: Floats | None = None  # of those rows, if the method has them at hand


class Method(ABC):
    """A way to score turns. `calibrated.py` makes its probabilities and answers, in the same way for all."""

    presets: ClassVar[dict[str, Any]]  # Settings by name; "default" is required
    takes_multi_label: ClassVar[bool] = True
    keeps_answers: ClassVar[bool] = False  # whether scaling its scores must leave each turn's one code as it was
    outdoes_reference_above: ClassVar[int] = 2000  # random examples; with more, it may know what the head cannot

    # JSON facts about how training went, for the manifest. `derived_from_corpus: True` marks weights of a language
    # model or an encoder that were adapted to the corpus.
    details: dict[str, Any]
    # A fit may leave either of these, to be calibrated by: the head that it made on its way, or scores of examples
    # that it did not learn from, with their targets.
    reference: Reference | None = None
    held_out: tuple[Floats, Mask] | None = None

    @property
    @abstractmethod
    def encoders(self) -> tuple[Encoder, ...]:
        """The pretrained weights that it needs, for the manifest."""

    @classmethod
    def lean_power(cls, settings: Any) -> float:
        """How far single codes lean, if the examples are random or it keeps its answers."""
        return HALFWAY

    @classmethod
    def suited(cls, settings: Any, task: Task) -> Any:
        """Without what this task has no use for, so that the folds that score a model use no more than it did."""
        return settings

    @classmethod
    @abstractmethod
    def fit(cls, task: Task, settings: Any) -> Self: ...

    @abstractmethod
    def scores(self, corpus: Corpus, rows: Rows) -> Floats:
        """Log odds as near to true as it can make them, for one row or more. They depend on a turn's dialogue only."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Files directly in the folder, with no pickle and no text from the transcripts."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any) -> Self: ...


def decide(probabilities: Probabilities, multi_label: bool, lean: Floats | float = 0) -> tuple[Mask, Floats]:
    """Each turn's codes, and the probability that they are right.

    `lean` is added to each code's log odds. A turn gets its best code and, if it may have several, any other above 0.
    """
    scores = to_scores(probabilities, multi_label) + lean
    chosen = np.eye(probabilities.shape[1], dtype=bool)[scores.argmax(axis=1)]
    if not multi_label:
        return chosen, probabilities[chosen]
    chosen |= scores >= 0
    # The chance of exactly these codes, given that a turn has at least one.
    some_code = np.maximum(1 - (1 - probabilities).prod(axis=1), 1e-12)
    return chosen, np.minimum(np.where(chosen, probabilities, 1 - probabilities).prod(axis=1) / some_code, 1)
