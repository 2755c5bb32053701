"""The tuned features that methods share: a turn, its neighbours, its structure and its words, on one scale."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact.data.table import Mask, Rows
from dialact.encoders.registry import MINILM, Encoder, Vectors, find_encoders
from dialact.features.acts import Acts, everyday_acts
from dialact.features.blocks import BLOCKS, WORDS, blocks_for, costliest, raw_blocks, sides
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.signs import unknown_signs

_SCALES = ("mean", "spread", "weight")
_CLIP = 5
_ROWS_TO_SCALE_BY, _ROWS_IN_CACHE = 2000, 32


@dataclass(frozen=True)
class Features:
    encoders: tuple[Encoder, ...]
    blocks: tuple[str, ...]
    mean: Vectors
    spread: Vectors
    weight: Vectors
    signs: str = ""  # which the encoder does not know; their columns follow the blocks
    acts: Acts | None = None  # whose columns come last, and are made from the others

    @property
    def width(self) -> int:
        return len(self.mean) + (len(self.acts.usual) if self.acts else 0)

    @classmethod
    def fit(cls, corpus: Corpus, rows: Rows, encoder: str, blocks: tuple[str, ...] | None = None) -> Self:
        """Learn each feature's scale from these turns, coded or not."""
        return cls.fit_transform(corpus, rows, thinned(rows, _ROWS_TO_SCALE_BY), encoder, blocks)[0]

    @classmethod
    def fit_transform(
        cls, corpus: Corpus, rows: Rows, some: Rows, encoder: str, blocks: tuple[str, ...] | None = None
    ) -> tuple[Self, Vectors]:
        """With the features of `some` of the rows, by which the scale is set."""
        encoders = find_encoders(encoder)
        everyday = everyday_acts(corpus.devices) if not blocks and encoders[0].model == MINILM else None  # in English
        blocks = blocks_for(encoders, blocks)
        near = sides(corpus, rows, blocks)
        signs = unknown_signs(corpus, np.setdiff1d([*near.values()], NO_TURN), encoders[0])
        raw = raw_blocks(corpus, some, encoders, blocks, signs)
        matrix, widths = _stacked(raw, len(some), everyday.acts.shape[1] if everyday else 0)
        # Signs are neither centred nor counted in the length, so that they leave a turn without any just as it was.
        widths, of_signs = widths[: len(blocks)], np.repeat([BLOCKS[side].weight for side in near], len(signs))
        mean, spread = _moments(thinned(matrix, _ROWS_TO_SCALE_BY)[:, : sum(widths)])
        weight: np.ndarray = np.repeat([BLOCKS[name].weight for name in blocks] / np.sqrt(widths), widths)
        weight *= spread > 1e-6
        # With no turn before, the cue is the bare prompt, and varies only by a GPU's rounding.
        if (corpus.before[some] == NO_TURN).all():
            weight *= np.repeat(blocks, widths) != "cue"
        weight /= max(float(np.linalg.norm(weight)), 1e-9)
        spread = np.maximum(spread, np.repeat([BLOCKS[name].least_spread for name in blocks], widths))
        mean, spread, weight = (
            np.append(own, np.broadcast_to(more, len(of_signs))).astype(np.float32)
            for own, more in ((mean, 0), (spread, 1), (weight, of_signs))
        )
        features = cls(encoders, blocks, mean, spread, weight, signs)
        features._scale(matrix)
        if everyday:
            own_words = features.kinds(everyday.corpus, everyday.rows) == WORDS
            examples = features.transform(everyday.corpus, everyday.rows)
            acts = Acts.fit(examples, everyday.acts, own_words, thinned(matrix, _ROWS_TO_SCALE_BY)[:, : len(mean)])
            features = replace(features, acts=acts)
            features._add_acts(matrix)
        return features, matrix

    def chunks(self, corpus: Corpus, rows: Rows) -> Iterator[Vectors]:
        """The features of a few hundred rows at a time, in order. A row's expected length is about 1."""
        return (self._finished(iter([blocks]), len(blocks[0])) for blocks in self._raw(corpus, rows))

    def transform(self, corpus: Corpus, rows: Rows) -> Vectors:
        if not len(rows):
            return np.empty((0, self.width), dtype=np.float32)
        return self._finished(self._raw(corpus, rows), len(rows))

    def times(self, corpus: Corpus, rows: Rows, coefficients: np.ndarray) -> np.ndarray:
        """The features' product with coefficients whose last row is the intercept. The scale goes into those.

        It is in double precision, so that the size of a batch shows in no digit that is written out.
        """
        direct, of_acts, intercept = np.split(coefficients, [len(self.mean), -1])
        scaled = np.hstack([direct, *([self.acts.coefficients] if self.acts else [])])
        scaled = scaled * (self.weight.astype(float) / self.spread)[:, None]
        products, start = np.tile(-self.mean @ scaled, (len(rows), 1)), 0
        for blocks in self._raw(corpus, rows):
            left, end = 0, start + len(blocks[0])
            for block in blocks:
                columns = slice(left, left := left + block.shape[1])
                products[start:end] += self._bounded(block, columns).astype(float) @ scaled[columns]
            start = end
        products, log_odds = np.split(products, [direct.shape[1]], axis=1)
        return products + intercept + (self.acts.features(log_odds) @ of_acts if self.acts else 0)

    def _raw(self, corpus: Corpus, rows: Rows) -> Iterator[list[Vectors]]:
        return raw_blocks(corpus, rows, self.encoders, self.blocks, self.signs)

    def _finished(self, raw: Iterator[list[Vectors]], height: int) -> Vectors:
        matrix, _ = _stacked(raw, height, self.width - len(self.mean))
        self._scale(matrix)
        self._add_acts(matrix)
        return matrix

    def _scale(self, matrix: Vectors) -> None:
        factor = self.weight / self.spread
        for some in _in_cache(matrix[:, : len(self.mean)]):
            self._bounded(some, slice(None))
            some -= self.mean
            some *= factor

    def _add_acts(self, matrix: Vectors) -> None:
        if self.acts:
            coefficients = self.acts.coefficients.astype(float)  # so that the size of a batch does not show
            log_odds = np.vstack([some @ coefficients for some in _in_cache(matrix[:, : len(self.mean)])])
            matrix[:, len(self.mean) :] = self.acts.features(log_odds)

    def _bounded(self, raw: Vectors, columns: slice) -> Vectors:
        """In place: what is unknown becomes the mean, and no outlier is left."""
        mean, reach = self.mean[columns], _CLIP * self.spread[columns]
        np.copyto(raw, mean, where=np.isnan(raw))
        return np.minimum(np.maximum(raw, mean - reach, out=raw), mean + reach, out=raw)

    def kinds(self, corpus: Corpus, rows: Rows) -> np.ndarray:
        """Each feature's kind. Any turn will do to measure the blocks by."""
        names, widths = self._widths(corpus, rows)
        return np.repeat([*(BLOCKS[name].kind for name in names), WORDS], [*widths, self.width - len(self.mean)])

    def costly(self, corpus: Corpus, rows: Rows) -> Mask:
        """Which features take nearly all the time, or are made from those that do."""
        names, widths = self._widths(corpus, rows)
        costly = np.isin(names, costliest(self.blocks)) & (np.arange(len(names)) < len(self.blocks))
        return np.repeat([*costly, True], [*widths, self.width - len(self.mean)])

    def without_costliest(self, costly: Mask) -> Self:
        rest = tuple(name for name in self.blocks if name not in costliest(self.blocks))
        kept = ~costly[: len(self.mean)]
        return self.of(self.encoders, rest, self.signs, {name: getattr(self, name)[kept] for name in _SCALES})

    def _widths(self, corpus: Corpus, rows: Rows) -> tuple[list[str], list[int]]:
        """Of the blocks, and then of each side's signs."""
        blocks = next(self._raw(corpus, rows[:1]))
        names = [*self.blocks, *(sides(corpus, rows[:1], self.blocks) if self.signs else ())]
        return names, [block.shape[1] for block in blocks]

    def save(self, folder: Path, name: str = "features") -> None:
        layout: dict[str, object] = {"encoders": [asdict(encoder) for encoder in self.encoders], "blocks": self.blocks}
        layout |= {"signs": [*map(ord, self.signs)]} if self.signs else {}
        (folder / f"{name}.json").write_text(json.dumps(layout), encoding="utf-8")
        save_file(self.arrays(), folder / f"{name}.safetensors")

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _SCALES} | (vars(self.acts) if self.acts else {})

    @classmethod
    def of(
        cls, encoders: tuple[Encoder, ...], blocks: tuple[str, ...], signs: str, arrays: dict[str, np.ndarray]
    ) -> Self:
        acts = Acts(*(arrays[field.name] for field in fields(Acts))) if "usual" in arrays else None
        return cls(encoders, blocks, signs=signs, acts=acts, **{name: arrays[name] for name in _SCALES})

    @classmethod
    def load(cls, folder: Path, name: str = "features") -> Self:
        layout = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        encoders = tuple(Encoder(**stored) for stored in layout["encoders"])
        signs = "".join(map(chr, layout.get("signs", ())))
        return cls.of(encoders, tuple(layout["blocks"]), signs, load_file(folder / f"{name}.safetensors"))


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most this many, at even steps."""
    return rows[:: max(1, -(-len(rows) // most))]


def _in_cache(matrix: Vectors) -> list[Vectors]:
    """Views of few enough rows to stay in the processor's cache."""
    return np.split(matrix, range(_ROWS_IN_CACHE, len(matrix), _ROWS_IN_CACHE))


def _stacked(chunks: Iterator[list[Vectors]], height: int, spare: int) -> tuple[Vectors, list[int]]:
    """One matrix with `spare` columns at its end, and its blocks' widths."""
    first, start = next(chunks), 0
    widths = [block.shape[1] for block in first]
    matrix = np.empty((height, sum(widths) + spare), dtype=np.float32)
    for blocks in chain([first], chunks):
        np.concatenate(blocks, axis=1, out=matrix[start : (start := start + len(blocks[0])), : sum(widths)])
    return matrix, widths


def _moments(raw: Vectors) -> tuple[Vectors, Vectors]:
    """Each column's mean and spread, where it is known."""
    unknown = np.isnan(raw)
    known = np.maximum(len(raw) - unknown.sum(axis=0, dtype=np.float32), 1)
    centred = np.where(unknown, 0, raw)
    mean = (centred.sum(axis=0, dtype=float) / known).astype(np.float32)
    centred -= mean
    centred[unknown] = 0
    return mean, np.sqrt(np.einsum("tf,tf->f", centred, centred) / known)
