"""The blocks that a turn's features are made of, before they are put on one scale."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import Encoder, Vectors
from dialact.features.bags import Bags
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.exchange import company, echo
from dialact.features.signs import signs_in
from dialact.features.structure import context_rows, structure
from dialact.features.words import Words

KINDS = WORDS, NEIGHBOURS, STRUCTURE = "words", "neighbours", "structure"

_BUCKETS = 2048
_ROWS_AT_ONCE = 512
# Most of structure is shares and flags from 0 to 1. Between two speakers, shares of 0.45 and 0.55 differ by chance.
_STRUCTURE_SPREAD = 0.3


@dataclass(frozen=True)
class Block:
    weight: float  # its length in the feature vector, relative to the turn's own embedding
    kind: str
    make: Callable[["_Turns"], Vectors]
    least_spread: float = 1e-6  # a feature that varies less is not blown up to match the others


BLOCKS = {
    "turn": Block(1.0, WORDS, lambda turns: turns.encoded(turns.rows)),
    "before": Block(0.4, NEIGHBOURS, lambda turns: turns.near(turns.corpus.before, turns.encoded)),
    "after": Block(0.35, NEIGHBOURS, lambda turns: turns.near(turns.corpus.after, turns.encoded)),
    "structure": Block(0.55, STRUCTURE, lambda turns: turns.structure(turns.encoded), _STRUCTURE_SPREAD),
    "words": Block(0.9, WORDS, lambda turns: turns.source.words.ngrams(turns.rows, _BUCKETS)),
    "bag": Block(0.6, WORDS, lambda turns: turns.bagged(turns.rows)),
    "peak": Block(0.5, WORDS, lambda turns: turns.source.bags.peak(turns.rows)),
    "opening": Block(0.45, WORDS, lambda turns: turns.source.bags.opening(turns.rows)),
    "ending": Block(0.35, WORDS, lambda turns: turns.source.bags.ending(turns.rows)),
    "bag before": Block(0.4, NEIGHBOURS, lambda turns: turns.near(turns.corpus.before, turns.bagged)),
    "bag after": Block(0.35, NEIGHBOURS, lambda turns: turns.near(turns.corpus.after, turns.bagged)),
    "bag structure": Block(0.65, STRUCTURE, lambda turns: turns.structure(turns.bagged), _STRUCTURE_SPREAD),
    "echo": Block(0.42, STRUCTURE, lambda turns: echo(turns.corpus, turns.rows, turns.source.words)),
    "company": Block(
        0.72, STRUCTURE, lambda turns: company(turns.corpus, turns.rows, turns.source.words), _STRUCTURE_SPREAD
    ),
    "act": Block(1.3, WORDS, lambda turns: turns.read[0]),
    "close": Block(1.1, WORDS, lambda turns: turns.read[1]),
    "cue": Block(0.6, NEIGHBOURS, lambda turns: turns.read[2]),
}
EXCHANGE = ("echo", "company")
ENCODED = ("turn", "structure", "before", "after", "words", *EXCHANGE)
BAGGED = ("turn", "bag structure", "bag before", "bag after", "words", "bag", "peak", "opening", "ending", *EXCHANGE)
READ = ("act", "close", "cue")  # by a second encoder, which is a causal language model


def blocks_for(encoders: tuple[Encoder, ...], wanted: tuple[str, ...] | None = None) -> tuple[str, ...]:
    """A tuned encoder's worth is in its layers, and other people's models have no word table that we can read."""
    blocks = wanted or (BAGGED if encoders[0].kind == "bert" and not encoders[0].tuned else ENCODED)
    return blocks + READ * (len(encoders) > 1 and "turn" in blocks)


def costliest(blocks: tuple[str, ...]) -> tuple[str, ...]:
    """The blocks that take nearly all the time, where the others can do without their encoder."""
    return READ if "act" in blocks else ("turn",) * ("bag" in blocks)


def sides(corpus: Corpus, rows: Rows, blocks: tuple[str, ...]) -> dict[str, Rows]:
    """The turns whose signs count: these, and such neighbours as have a block."""
    near = {"before": corpus.before[rows], "after": corpus.after[rows]}
    return {"turn": rows} | {side: turns for side, turns in near.items() if {side, f"bag {side}"} & {*blocks}}


def raw_blocks(
    corpus: Corpus, rows: Rows, encoders: tuple[Encoder, ...], names: tuple[str, ...], signs: str = ""
) -> Iterator[list[Vectors]]:
    """For a few hundred rows at a time, each block and then each side's signs. NaN marks a missing neighbour."""
    source = _Source(corpus, context_rows(corpus, rows), encoders)
    if {"structure", "before", "after"} & {*names}:
        corpus.encode(encoders[0], source.context)
    for encoder, name in zip(encoders, ("turn", "act"), strict=False):
        if name in names:
            corpus.encode(encoder, rows)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        turns = _Turns(source, corpus, rows[start : start + _ROWS_AT_ONCE])
        with_signs = sides(corpus, turns.rows, names).values() if signs else ()
        yield [*(BLOCKS[name].make(turns) for name in names), *(signs_in(corpus, near, signs) for near in with_signs)]


@dataclass(frozen=True)
class _Source:
    corpus: Corpus
    context: Rows
    encoders: tuple[Encoder, ...]

    @cached_property
    def words(self) -> Words:
        return Words(self.corpus, self.context)

    @cached_property
    def bags(self) -> Bags:
        return Bags(self.corpus, self.context, self.encoders[0])


@dataclass(frozen=True)
class _Turns:
    source: _Source
    corpus: Corpus
    rows: Rows

    def encoded(self, rows: Rows) -> Vectors:
        return self.corpus.vectors(self.source.encoders[0], rows)

    def bagged(self, rows: Rows) -> Vectors:
        known, means = self._means
        return means[np.searchsorted(known, rows)]

    def near(self, neighbour: Rows, vectors_of: Callable[[Rows], Vectors]) -> Vectors:
        vectors = vectors_of(neighbour[self.rows])
        vectors[neighbour[self.rows] == NO_TURN] = np.nan
        return vectors

    def structure(self, vectors_of: Callable[[Rows], Vectors]) -> Vectors:
        return structure(self.corpus, self.rows, vectors_of, self.source.words)

    @cached_property
    def read(self) -> list[Vectors]:
        return np.split(self.corpus.vectors(self.source.encoders[1], self.rows), len(READ), axis=1)

    @cached_property
    def _means(self) -> tuple[Rows, Vectors]:
        """Most neighbours are among the rows too, so all are pooled at once."""
        known = np.unique(context_rows(self.corpus, self.rows))
        return known, self.source.bags.mean(known)
