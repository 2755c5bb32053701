"""A turn beside the last one by another speaker: how it takes up that turn's words, and whose turn that was."""

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.structure import where_known
from dialact.features.words import Words


def echo(corpus: Corpus, rows: Rows, words: Words) -> Vectors:
    """Repeating a turn is another act than building on it, and an echo counts for less the later it comes.

    A linear head cannot draw either from the bare share of common words. Without speakers, the turn before stands in.
    """
    unnamed = corpus.speaker[rows] < 0
    other = np.where(unnamed, corpus.before[rows], corpus.last_by_other[rows])
    nearness = 1 / np.where(unnamed, 1, corpus.turns_since_other[rows])
    own, theirs = (share * (other != NO_TURN) for share in words.shared(rows, other))
    in_part, asks = nearness * (own < 1), words.asks(rows)
    columns = [own == 1, in_part * (own > 0), in_part * own, in_part * theirs, own * asks, nearness * own * ~asks]
    return np.column_stack(columns).astype(np.float32)


def company(corpus: Corpus, rows: Rows, words: Words) -> Vectors:
    """Whether one speaker leads, how long this one goes on, and whether after the leader or a peer. NaN if unknown."""
    other, named = corpus.last_by_other[rows], corpus.speaker[rows] >= 0
    columns = where_known(named, corpus.largest_share[corpus.dialogue[rows]], np.log1p(corpus.run_length[rows]))
    columns += where_known(named & (other != NO_TURN), corpus.speaker_share[other])
    columns += where_known(other != NO_TURN, words.asks(other), np.log1p(words.count(other)))
    return np.column_stack(columns).astype(np.float32)
