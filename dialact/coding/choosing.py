"""Choosing the turns that a model would learn most from. docs/coding.md gives the rules and what they gain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dialact.coding.pushes import Pushes
from dialact.data.codes.coding import Coding
from dialact.data.scheme import code_matrix
from dialact.data.table import Rows

Mask = NDArray[np.bool_]
Floats = NDArray[np.floating]

# A larger corpus offers a random part of itself, so that a round's time and memory have a bound.
_MOST_CANDIDATES, _MOST_EXAMPLES_OF_A_CODE = 20_000, 500
_RUN = 25
_NEAR_DUPLICATE = 0.9  # cosine
_RARE = 6  # examples: a code with fewer is sought out
_SEEK_EVERY, _SEEK_EVERY_AT_FIRST = 6, 3
_JITTER = 0.1  # on the margin, so that a round is not spent on one spot of one boundary
_RARITY_POWER = 0.3
_FEWEST_TO_FIT = 10
_TRIALS, _WITNESSES = 8, 2000


class Guesser(Protocol):
    """A quick model over some turns, which it knows by their positions among themselves."""

    def turn_vectors(self) -> Floats: ...

    def text_vectors(self, texts: Sequence[str]) -> Floats: ...

    def guess(self, examples: Rows, targets: Mask) -> tuple[Floats, Floats]:
        """Fit, and give every turn's scores (about 0 to 1 for each code) and probabilities."""

    def pushes(self, place: int, examples: Rows, targets: Mask, pair: list[int]) -> Pushes:
        """What, in that fit, speaks for one of two codes in a turn."""


@dataclass(frozen=True)
class Advice:
    queue: Rows  # the most useful turn first
    basis: str
    guesses: pd.DataFrame  # each code's probability, by row of the turn table; empty while there is no model
    learnt: tuple[Rows, Mask] | None = None  # what the model was fitted on


@dataclass(frozen=True)
class Reasons:
    codes: list[str]  # the suggestion and the runner-up
    examples: list[tuple[int, str, float]]  # a coded row, which of the two it has, and its push
    parts: dict[str, float]


class Chooser:
    def __init__(
        self, coding: Coding, make_guesser: Callable[[Rows], Guesser], seed: int = 0, candidates: Rows | None = None
    ) -> None:
        self._definitions, self._random = coding.definitions, np.random.default_rng(seed)
        self._multi_label = coding.multi_label
        if candidates is None:
            candidates = np.flatnonzero(coding.covered & coding.untouched)
        # Whole runs of turns, whose neighbours must be encoded anyway.
        runs = self._random.permutation(-(-len(candidates) // _RUN))
        candidates = candidates[runs[np.arange(len(candidates)) // _RUN] < _MOST_CANDIDATES // _RUN]
        coded = coding.examples[coding.examples != ""].sample(frac=1, random_state=self._random)
        self._rows = np.union1d(candidates, coded.groupby(coded).head(_MOST_EXAMPLES_OF_A_CODE).index)
        self._is_candidate = np.isin(self._rows, candidates)
        self._guesser = make_guesser(self._rows)
        vectors = self._guesser.turn_vectors()
        self._centre = vectors.mean(axis=0)
        self._vectors = self._unit(vectors)

    def advise(self, examples: pd.Series, taken: Mask, size: int) -> Advice:
        """`examples` has a cell for every turn, empty unless it may be learnt from. `taken` turns are not offered."""
        cells = examples.iloc[self._rows]
        coded = np.flatnonzero(cells != "")
        codes, indicators = code_matrix(cells.iloc[coded], list(self._definitions))
        counts = indicators.sum(axis=0)
        learnt = [code for code, count in zip(codes, counts, strict=True) if count]
        batch = _Batch(self._vectors, self._is_candidate & ~taken[self._rows])
        # What each rare code is sought by: the model where it has an example, else its definition.
        leads = {code: self._likeness(code) for code in codes if code not in learnt and self._definitions[code]}

        fitted_on = None
        if len(learnt) < 2 or len(coded) < _FEWEST_TO_FIT:
            guesses, every, usual = pd.DataFrame(), _SEEK_EVERY_AT_FIRST, self._varied(batch, coded)
            basis = "Too few codes to fit a model, so these turns were chosen to be varied"
            basis += ", and some for being like the definitions." if leads else "."
        else:
            fitted_on = coded, indicators[:, counts > 0]
            scores, probabilities = self._guesser.guess(*fitted_on)
            second, best = np.sort(scores, axis=1)[:, -2:].T
            ahead = scores.T - np.where(best == scores.T, second, best)  # each code, of its best rival
            leads |= {code: own for code, own, n in zip(learnt, ahead, counts[counts > 0], strict=True) if n < _RARE}
            guesses, every = pd.DataFrame(probabilities, self._rows, learnt), _SEEK_EVERY
            # Where codes do not exclude each other, a close call between two is no sign of doubt.
            usual = self._varied(batch, coded) if self._multi_label else self._close_calls(batch, ahead)
            basis = f"Chosen by a quick model fitted on {len(coded):,} coded turns"
            basis += f", seeking more of: {', '.join(leads)}." if leads else "."

        # Shuffled, so that a code which is never found cannot take every round's first place.
        sought = cycle([batch.best(leads[code]) for code in self._random.permutation(list(leads))] or [usual])
        picks = [next(usual if (place + 1) % every else next(sought)) for place in range(min(size, batch.free.sum()))]
        return Advice(self._rows[picks], basis, guesses, fitted_on)

    def reasons(self, row: int, advice: Advice, most: int) -> Reasons | None:
        """Why this advice suggests what it does for a turn, if it suggests anything."""
        if advice.learnt is None or row not in self._rows:
            return None
        (coded, targets), pair = advice.learnt, np.argsort(-advice.guesses.loc[row].to_numpy(), kind="stable")[:2]
        pushes = self._guesser.pushes(int(np.searchsorted(self._rows, row)), coded, targets, pair.tolist())
        codes = list(advice.guesses.columns[pair])
        examples = [
            (int(self._rows[coded[place]]), code, float(pushes.each[place]))
            for code, places in zip(codes, pushes.strongest(targets[:, pair], most), strict=True)
            for place in places
        ]
        return Reasons(codes, examples, pushes.parts)

    def similar(self, row: int, among: Rows, most: int) -> Rows:
        """The turns whose words are most like this turn's."""
        if row not in self._rows:
            return among[:0]
        places = np.flatnonzero(np.isin(self._rows, among))
        likeness = self._vectors[places] @ self._vectors[np.searchsorted(self._rows, row)]
        return self._rows[places[np.argsort(-likeness, kind="stable")[:most]]]

    def _close_calls(self, batch: "_Batch", ahead: Floats) -> Iterator[int]:
        """A code is drawn, and then its closest call. Those of the whole corpus are nearly all between common codes."""
        jitter = _JITTER * self._random.random(ahead.shape[1])
        calls = [batch.best(-np.abs(own) - jitter) for own in ahead]
        chances = ((ahead > 0).sum(axis=1) + 1.0) ** -_RARITY_POWER
        while True:
            yield next(calls[self._random.choice(len(calls), p=chances / chances.sum())])

    def _varied(self, batch: "_Batch", coded: Rows) -> Iterator[int]:
        """Of a few random turns, the one that best stands for those unlike any taken: typical, and not a repeat."""
        witnesses = self._random.permutation(len(self._rows))[:_WITNESSES]
        vectors = self._vectors[witnesses]
        for place in coded[:_WITNESSES]:
            batch.take(place)
        while True:
            fresh = batch.free & (batch.nearest < _NEAR_DUPLICATE)
            trials = self._random.choice(np.flatnonzero(fresh if fresh.any() else batch.free), _TRIALS)
            gains = (self._vectors[trials] @ vectors.T - batch.nearest[witnesses]).clip(0).sum(axis=1)
            yield batch.take(trials[gains.argmax()])

    def _likeness(self, code: str) -> Floats:
        return self._vectors @ self._unit(self._guesser.text_vectors([f"{code}: {self._definitions[code]}"]))[0]

    def _unit(self, vectors: Floats) -> Floats:
        centred = vectors - self._centre
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)


class _Batch:
    """The turns still free, and how near each is to one that has been taken."""

    def __init__(self, vectors: Floats, free: Mask) -> None:
        self._vectors, self.free = vectors, free
        self.nearest = np.zeros(len(free), dtype=np.float32)

    def take(self, place: int) -> int:
        self.free[place] = False
        self.nearest = np.maximum(self.nearest, self._vectors @ self._vectors[place])
        return place

    def best(self, worth: Floats) -> Iterator[int]:
        """Turns by falling worth; near-duplicates of taken ones only when nothing else is left."""
        order = np.argsort(-worth, kind="stable")
        for limit in (_NEAR_DUPLICATE, np.inf):
            for place in order:
                if self.free[place] and self.nearest[place] < limit:
                    yield self.take(place)
