"""Word features of many turns at once. Words are known by their hashes only, so no model stores one."""

from itertools import chain
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dialact.data.table import Rows
from dialact.features.corpus import Corpus
from dialact.features.text import words

_MIX = 2_654_435_761  # Knuth's multiplier, which spreads pairs of hashes over the buckets
_QUESTION = crc32(b"?")


def paired(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return ((first * np.uint64(31) + second) * np.uint64(_MIX)) >> np.uint64(16)


class Words:
    """The words of some of a corpus's turns. Methods take rows from among those."""

    def __init__(self, corpus: Corpus, rows: Rows, marks: bool = True) -> None:
        self._text_id = corpus.text_id
        self._ids = np.unique(corpus.text_id[rows])
        split = [words(text) for text in corpus.distinct_texts(self._ids)]
        split = split if marks else [[word for word in text if word not in "?!"] for text in split]
        word, vocabulary = pd.factorize(np.array(list(chain.from_iterable(split)), dtype=object))
        self._hashes = np.array([crc32(entry.encode()) for entry in vocabulary], dtype=np.uint64)[word]
        self._counts = np.array([len(text) for text in split], dtype=np.intp)
        self._starts = np.cumsum(self._counts) - self._counts

    def count(self, rows: Rows) -> Rows:
        return self._counts[self._places(rows)]

    def asks(self, rows: Rows) -> NDArray[np.bool_]:
        owner, hashes = self._spell_out(rows)
        return np.bincount(owner[hashes == _QUESTION], minlength=len(rows)) > 0

    def shared(self, rows: Rows, others: Rows) -> tuple[NDArray, NDArray]:
        """The share of each turn's distinct words that the other turn has too, and the same the other way round."""
        own, theirs = (self._distinct(some) for some in (rows, others))
        both = np.intersect1d(own, theirs, assume_unique=True)
        common, own_count, their_count = (
            np.bincount((keys >> np.uint64(32)).astype(np.intp), minlength=len(rows)) for keys in (both, own, theirs)
        )
        return common / np.maximum(own_count, 1), common / np.maximum(their_count, 1)

    def ngrams(self, rows: Rows, buckets: int) -> NDArray[np.float32]:
        """Which hashed words and pairs of words each turn has. Its first word also pairs with the turn's start."""
        owner, hashes, pairs = self._with_pairs(rows)
        present = np.zeros((len(rows), buckets), dtype=np.float32)
        present[owner, hashes % np.uint64(buckets)] = 1
        present[owner, pairs % np.uint64(buckets)] = 1
        return present

    def cues(self, rows: Rows) -> tuple[Rows, NDArray[np.uint64]]:
        """Hashes of words and pairs, and again of those that open or end a turn, each with its turn's position."""
        owner, hashes, pairs = self._with_pairs(rows)
        first, last = np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0
        second = np.roll(first, 1) & ~first
        found = [
            (owner, hashes),
            (owner, pairs),
            *((owner[at], pairs[at] + n) for n, at in enumerate((second, last), 1)),
        ]
        found.append((owner[last], hashes[last] + 1))
        owners, cues = zip(*found, strict=True)
        return np.concatenate(owners), np.concatenate(cues)

    def edges(self, rows: Rows) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """The hashes of each turn's first word and of its last; 0 where it has none."""
        places, hashes = self._places(rows), np.append(self._hashes, np.uint64(0))
        starts, counts = self._starts[places], self._counts[places]
        return hashes[np.where(counts, starts, -1)], hashes[np.where(counts, starts + counts - 1, -1)]

    def _with_pairs(self, rows: Rows) -> tuple[Rows, NDArray[np.uint64], NDArray[np.uint64]]:
        owner, hashes = self._spell_out(rows)
        previous = np.where(np.diff(owner, prepend=-1) == 0, np.roll(hashes, 1), np.uint64(1))
        return owner, hashes, paired(previous, hashes)

    def _places(self, rows: Rows) -> Rows:
        return np.searchsorted(self._ids, self._text_id[rows])

    def _spell_out(self, rows: Rows) -> tuple[Rows, NDArray[np.uint64]]:
        """Every word of these turns in order: the position of its turn among them, and its hash."""
        places = self._places(rows)
        counts = self._counts[places]
        offsets = np.repeat(self._starts[places] - (np.cumsum(counts) - counts), counts)
        return np.repeat(np.arange(len(rows)), counts), self._hashes[offsets + np.arange(counts.sum())]

    def _distinct(self, rows: Rows) -> NDArray[np.uint64]:
        owner, hashes = self._spell_out(rows)
        return pd.unique((owner.astype(np.uint64) << np.uint64(32) | hashes)[hashes != _QUESTION])
