"""A turn's place in the talk: lengths, questions, changes of speaker, and how far it echoes its neighbours."""

from collections.abc import Callable

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.words import Words


def context_rows(corpus: Corpus, rows: Rows) -> Rows:
    """These turns and every turn that their features look at."""
    return np.concatenate([rows, corpus.before[rows], corpus.after[rows], corpus.last_by_other[rows]])


def structure(corpus: Corpus, rows: Rows, vectors_of: Callable[[Rows], Vectors], words: Words) -> Vectors:
    """A row of figures for each turn; NaN where there is no such neighbour, or no speaker."""
    before, after, other = corpus.before[rows], corpus.after[rows], corpus.last_by_other[rows]
    unnamed = corpus.speaker[rows] < 0
    columns = [before == NO_TURN, after == NO_TURN]
    for near in (rows, before, after):
        columns += where_known(near != NO_TURN, np.log1p(words.count(near)), words.asks(near))
        columns += where_known((near != NO_TURN) & ~unnamed, corpus.speaker_share[near])
    columns += where_known(~unnamed, corpus.speaker_changed[rows], corpus.speaker_changed[after] | (after == NO_TURN))
    own = vectors_of(rows)
    for near in (before, other):
        columns += where_known(near != NO_TURN, _cosine(own, vectors_of(near)), *words.shared(rows, near))
    return np.column_stack(columns).astype(np.float32)


def where_known(known: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    return [np.where(known, column, np.nan) for column in columns]


def _cosine(left: Vectors, right: Vectors) -> Vectors:
    def dot(a: Vectors, b: Vectors) -> Vectors:
        return np.einsum("ij,ij->i", a, b)

    return dot(left, right) / np.maximum(np.sqrt(dot(left, left) * dot(right, right)), 1e-9)
