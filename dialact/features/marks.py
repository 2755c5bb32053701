"""Punctuation for a transcript that has none, as the talk that a model learnt from would have had it."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from dialact.data.table import Mask, Rows
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.style import bare_dialogues, style_of
from dialact.features.words import Words, paired
from dialact.stats.logistic import sigmoid
from dialact.stats.scores import Floats

_FILE = "marks.safetensors"
_BUCKETS = 1 << 15
_LEAST_QUESTIONS = 20
_MOST_BARE = 0.1  # of the turns learnt from; with more in bare dialogues, the model knows such talk as it is
_SURE = 0.05  # a turn whose other mark has less chance is read only once
_STEPS, _RATE, _PENALTY = 30, 0.5, 2.0


@dataclass(frozen=True)
class Marks:
    """A logistic regression that tells questions by their hashed words, and by the turns around. It needs no codes."""

    weights: NDArray[np.float32]
    punctuated: Floats  # the share of turns that had any mark

    @classmethod
    def fit(cls, corpus: Corpus, coded: Rows, uncoded: Rows) -> Self | None:
        rows = np.union1d(coded, uncoded)
        asks, punctuated = Words(corpus, rows).asks(rows), style_of(corpus, rows)["punctuated"]
        if asks.sum() < _LEAST_QUESTIONS or in_bare(corpus, coded, punctuated).mean() > _MOST_BARE:
            return None
        owner, cue = _cues(corpus, rows)
        weights, squares = np.zeros(_BUCKETS), np.ones(_BUCKETS)
        for _ in range(_STEPS):  # AdaGrad, which suits rare words and common ones alike
            errors = sigmoid(np.bincount(owner, weights[cue], len(rows))) - asks
            gradient = np.bincount(cue, errors[owner], _BUCKETS) + _PENALTY * weights
            squares += gradient**2
            weights -= _RATE * gradient / np.sqrt(squares)
        return cls(weights.astype(np.float32), np.array([punctuated]))

    def readings(self, corpus: Corpus) -> list[tuple[Corpus, Floats]]:
        """The talk with the likelier mark on each bare turn, then with the other; and each turn's weight in each."""
        rows = np.flatnonzero(in_bare(corpus, np.arange(len(corpus)), self.punctuated[0]))
        weights = np.zeros(len(corpus))
        if not len(rows):
            return [(corpus, 1 - weights)]
        asks = self._asks(corpus, rows)
        other = np.minimum(asks, 1 - asks)
        weights[rows] = np.where(other > _SURE, other, 0)
        likelier, flipped = (
            self._marked(corpus, rows, (asks > 0.5) ^ (flip & (other > _SURE))) for flip in (False, True)
        )
        return [(likelier, 1 - weights), (flipped, weights)]

    def restored(self, corpus: Corpus, rows: Rows) -> Corpus:
        """The talk with the likelier mark on each of these turns."""
        return self._marked(corpus, rows, self._asks(corpus, rows) > 0.5)

    def _asks(self, corpus: Corpus, rows: Rows) -> Floats:
        owner, cue = _cues(corpus, rows)
        return sigmoid(np.bincount(owner, self.weights[cue], len(rows)))

    def _marked(self, corpus: Corpus, rows: Rows, asks: Mask) -> Corpus:
        stop = "." * bool(self.punctuated[0] > 0.75)
        texts = [
            text[0].upper() + text[1:] + ("?" if question else stop) if text[-1:].isalnum() else text
            for text, question in zip(corpus.texts(rows), asks, strict=True)
        ]
        return corpus.rewritten(rows, texts)

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        return cls(**load_file(folder / _FILE)) if (folder / _FILE).exists() else None


def in_bare(corpus: Corpus, rows: Rows, punctuated: float) -> Mask:
    """Which turns are in dialogues with next to no marks, where this share of turns usually has some."""
    return np.isin(corpus.dialogue[rows], bare_dialogues(corpus, np.unique(corpus.dialogue[rows]), punctuated))


def _cues(corpus: Corpus, rows: Rows) -> tuple[Rows, Rows]:
    """Each cue's turn, as a place among the rows, and its bucket. A word tells more with what follows its turn."""
    before, after = corpus.before[rows], corpus.after[rows]
    words = Words(corpus, np.concatenate([rows, before, after]), marks=False)
    answers, answered = corpus.speaker_changed[rows], corpus.speaker_changed[after] & (after != NO_TURN)
    length, length_before, length_after = (
        np.log2(words.count(near) + 1).clip(0, 4).astype(int) * (near != NO_TURN) for near in (rows, before, after)
    )
    opening_before, opening_after = (words.edges(near)[0] * (near != NO_TURN) for near in (before, after))
    pairs = [
        (length + 5 * answered, corpus.speaker_share[rows] > 0.5),
        (length + 5 * answers, length_before),
        (answers, opening_before),
        (answered, opening_after),
        (answered, length_after),
        *product((answered, length), words.edges(rows)),
    ]
    owner, hashes = words.cues(rows)
    settings = [
        paired((len(pairs) * fact + number).astype(np.uint64), other.astype(np.uint64) << np.uint64(8))
        for number, (fact, other) in enumerate(pairs)
    ]
    buckets = np.concatenate([hashes, *settings]) % np.uint64(_BUCKETS)
    return np.append(owner, np.tile(np.arange(len(rows)), len(pairs))), buckets.astype(np.intp)
