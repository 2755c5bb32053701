"""Every turn in a few bytes: its features along their main directions. No code plays a part, so they last.

They are kept with the embeddings, a dialogue at a time, and go wherever those are wiped.
"""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dialact import __version__, progress
from dialact.coding.asking.collection import Collection
from dialact.data.dataset import Dataset
from dialact.data.table import Rows
from dialact.encoders.device import Devices
from dialact.encoders.registry import Vectors, find_encoders
from dialact.encoders.vector_cache import cached_arrays, cached_bytes
from dialact.features.blocks import BLOCKS, STRUCTURE, blocks_for
from dialact.features.corpus import Corpus
from dialact.features.language import needs_multilingual
from dialact.features.space import Features, thinned

WIDTH = 192
_SCALE = 127
_SAMPLE_TURNS, _SAMPLE_DIALOGUES, _ROWS_TO_FIT = 4000, 30, 3000
_ROWS_AT_ONCE = 2048


class Sketches:
    """Unit vectors, by position."""

    def __init__(self, collection: Collection, encoder: str | None = None, device: str = "auto") -> None:
        self._collection, self._device = collection, Devices(device).wanted
        # The dialogues with the lowest hashes: a sample that a few more dialogues seldom change.
        ranked = np.argsort(collection.wordings, kind="stable")
        enough = int(np.searchsorted(np.cumsum(collection.sizes[ranked]), _SAMPLE_TURNS)) + 1
        sample = ranked[: max(enough, _SAMPLE_DIALOGUES)]
        weights = {name: block.weight for name, block in BLOCKS.items()}
        recipe = (__version__, WIDTH, weights, self._device, encoder and find_encoders(encoder))
        name = repr((recipe, [collection.wordings[place] for place in sample]))
        self._basis = cached_arrays(f"directions {name}", lambda: self._fit(sample, encoder))
        space = hashlib.sha256(name.encode() + self._basis["directions"].tobytes()).hexdigest()
        blocks = cached_bytes(space, collection.wordings, self._sketch)
        self._all: NDArray[np.int8] = np.frombuffer(b"".join(blocks), np.int8).reshape(-1, WIDTH)

    def __getitem__(self, positions: Rows | slice | int) -> Vectors:
        return self._all[positions] * np.float32(1 / _SCALE)

    def times(self, matrix: np.ndarray) -> Vectors:
        """Every sketch's product with a vector or a matrix."""
        scaled, starts = (matrix / _SCALE).astype(np.float32), range(0, len(self._all), _ROWS_AT_ONCE)
        return np.concatenate([self._all[at : at + _ROWS_AT_ONCE].astype(np.float32) @ scaled for at in starts])

    def near_text(self, text: str) -> Vectors:
        """How like each turn is to a text that stands alone."""
        corpus = Corpus(Dataset(pd.DataFrame({"dialogue": "", "turn": [1], "text": text})), self._device)
        features, rows = self._features(), np.zeros(1, dtype=np.intp)
        own = features.transform(corpus, rows)[0] * (features.kinds(corpus, rows) != STRUCTURE)
        return self.times(own @ self._basis["directions"])

    def _features(self) -> Features:
        basis = self._basis
        encoders = find_encoders(_text(basis["encoder"]))
        return Features.of(encoders, blocks_for(encoders), _text(basis["signs"]), basis)

    def _fit(self, sample: Rows, encoder: str | None) -> dict[str, np.ndarray]:
        positions = thinned(np.flatnonzero(np.isin(self._collection.dialogue, sample)), _ROWS_TO_FIT)
        excerpt = self._collection.around(positions)
        corpus, rows = Corpus(excerpt.dataset, self._device), excerpt.rows(positions)
        encoder = encoder or ("multilingual" if needs_multilingual(corpus, rows) else "fast")
        features = Features.fit(corpus, rows, encoder)
        matrix = features.transform(corpus, rows)
        # Subspace iteration (Halko et al., 2011): a tenth of the time of a whole decomposition.
        directions = np.random.default_rng(0).standard_normal((matrix.shape[1], WIDTH), dtype=np.float32)
        for _ in range(3):
            directions = np.linalg.qr(matrix.T @ (matrix @ directions))[0]
        return features.arrays() | {
            "directions": directions,
            "encoder": _array(encoder),
            "signs": _array(features.signs),
        }

    def _sketch(self, wordings: list[str]) -> Iterator[bytes]:
        collection, basis, features = self._collection, self._basis, self._features()
        place_of = {wording: place for place, wording in enumerate(collection.wordings)}
        positions = np.flatnonzero(np.isin(collection.dialogue, [place_of[wording] for wording in wordings]))
        if len(positions) > _SAMPLE_TURNS:
            progress.note(f"Encoding {len(positions):,} turns for searching. This is done once.")
        done: dict[str, bytes] = {}
        with progress.bar("Preparing the search", len(positions)) as advance:
            for excerpt, rows in collection.in_parts(positions):
                chunks = features.chunks(Corpus(excerpt.dataset, self._device), rows)
                vectors = np.vstack([chunk @ basis["directions"] for chunk in chunks])
                vectors *= _SCALE / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
                places, starts = np.unique(collection.dialogue[excerpt.positions[rows]], return_index=True)
                for place, own in zip(places, np.split(np.rint(vectors).astype(np.int8), starts[1:]), strict=True):
                    done[collection.wordings[place]] = own.tobytes()
                advance(len(rows))
        return map(done.__getitem__, wordings)


def _array(text: str) -> np.ndarray:
    return np.array(list(map(ord, text)), dtype=np.int32)


def _text(array: np.ndarray) -> str:
    return "".join(map(chr, array))
