"""What the two sequence models share: which turns form a chain, and the marginal probabilities along it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dialact import progress
from dialact.data.table import Rows
from dialact.encoders.batches import equal_lengths
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.space import Features
from dialact.methods.calibration import Floats
from dialact.methods.protocol import Probabilities, Task
from dialact.stats.logistic import softmax

UNCODED = -1
BLOCK, MARGIN = 64, 16
_TURNS_AT_ONCE = 2048


def code_numbers(task: Task) -> Rows:
    """For every turn of the corpus, its code's position in `task.codes`, or UNCODED."""
    numbers = np.full(len(task.corpus), UNCODED)
    numbers[task.rows] = task.targets.argmax(axis=1)
    return numbers


def runs(corpus: Corpus, rows: Rows, margin: int = 0) -> list[Rows]:
    """These turns and `margin` more on each side, as unbroken runs in spoken order. No run leaves its dialogue."""
    for _ in range(margin):
        rows = np.setdiff1d([rows, corpus.before[rows], corpus.after[rows]], NO_TURN)
    order = np.concatenate(corpus.dialogues)
    kept = order[np.isin(order, rows)]
    return np.split(kept, np.flatnonzero(corpus.before[kept[1:]] != kept[:-1]) + 1)


def marginals(emissions: NDArray, transitions: NDArray) -> Probabilities:
    """The forward-backward algorithm on chains × turns × codes. `transitions` has the earlier code down.

    Each step is rescaled to sum to 1, so no length of chain underflows.
    """
    own = softmax(emissions.astype(float))
    step = np.exp(transitions.astype(float) - transitions.max())
    forward, backward = own.copy(), np.ones_like(own)
    for turn in range(1, own.shape[1]):
        forward[:, turn] = _rescaled(forward[:, turn - 1] @ step * own[:, turn])
        backward[:, -turn - 1] = _rescaled((backward[:, -turn] * own[:, -turn]) @ step.T)
    return _rescaled(forward * backward)


class Windows:
    """The windows through which some turns of these chains are read.

    A long chain is read in blocks, each with a margin of context, so that the work follows the turns asked for and
    not the length of their lessons. Blocks are counted from the chain's start: what else is asked changes nothing.
    """

    def __init__(self, corpus: Corpus, rows: Rows, chains: Sequence[Rows]) -> None:
        self._corpus, self._rows = corpus, rows
        self._windows: list[Rows] = []
        self._window_of = np.full(len(corpus), -1)
        asked = np.isin(np.arange(len(corpus)), rows)
        for chain in chains:
            for block, window in _blocks(chain):
                if asked[block].any():
                    self._window_of[block] = len(self._windows)
                    self._windows.append(window)

    def encode(self, features: Features) -> None:
        """Encoding all the turns at once is much quicker than a batch at a time."""
        for encoder in features.encoders:
            self._corpus.encode(encoder, np.concatenate(self._windows))

    def scores(self, emissions: Callable[[Rows], NDArray], transitions: NDArray) -> Floats:
        """Log marginals. `emissions` turns rows, as windows × turns, into scores for each code."""
        found = np.empty((len(self._corpus), len(transitions)))
        with progress.bar("Coding turns", len(self._windows)) as advance:
            for numbers, batch in equal_lengths([window.tolist() for window in self._windows], _TURNS_AT_ONCE):
                inside = self._window_of[batch] == np.array(numbers)[:, None]
                found[batch[inside]] = marginals(emissions(batch), transitions)[inside]
                advance(len(numbers))
        return np.log(np.maximum(found[self._rows], 1e-30))


def _blocks(chain: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Each block of a chain, and the window round it."""
    for start in range(0, len(chain), BLOCK):
        yield chain[start : start + BLOCK], chain[max(0, start - MARGIN) : start + BLOCK + MARGIN]


def _rescaled(weights: NDArray) -> Probabilities:
    return weights / weights.sum(axis=-1, keepdims=True)
