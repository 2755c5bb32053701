"""A head's scores without its costliest features. Where they leave no doubt, those are never computed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact.data.table import Mask, Rows
from dialact.encoders.registry import Vectors
from dialact.features.blocks import READ, costliest
from dialact.features.corpus import Corpus
from dialact.features.space import Features, thinned
from dialact.methods.calibration import Floats
from dialact.methods.doubt import Doubt
from dialact.methods.linear.ridge import apply, imitate

_FILE = "first_pass.safetensors"
_LEAST_TURNS, _MOST_TURNS = 300, 1300
_PENALTY = 0.3
# Of the turns, passed on. The language model changes more answers than the encoder's layers do, and most where a turn
# may have several codes.
_TO_ENCODE, _TO_READ, _TO_READ_MULTI_LABEL = 0.25, 0.35, 0.5


@dataclass(frozen=True)
class FirstPass:
    """The head's own coefficients for the cheap features, plus a regression for what the costly ones would add."""

    features: Features
    coefficients: Floats
    doubt: Doubt

    @classmethod
    def fit(
        cls, features: Features, costly: Mask, typical: Vectors, head: Floats, lean: Floats, multi_label: bool
    ) -> Self | None:
        """From the features of typical turns, coded or not."""
        if not costliest(features.blocks) or len(typical) < _LEAST_TURNS:
            return None
        typical = thinned(typical, _MOST_TURNS)
        cheap = np.compress(~costly, typical, axis=1)
        added = np.compress(costly, typical, axis=1) @ head[:-1][costly].astype(np.float32)
        coefficients = head[np.append(~costly, True)] + imitate(cheap, added, _PENALTY)
        to_read = _TO_READ_MULTI_LABEL if multi_label else _TO_READ
        share = to_read if costliest(features.blocks) == READ else _TO_ENCODE
        doubt = Doubt.about(share, apply(coefficients.astype(np.float32), cheap), lean, multi_label)
        return cls(features.without_costliest(costly), coefficients, doubt)

    def scores(self, corpus: Corpus, rows: Rows) -> tuple[Floats, Mask]:
        """With the turns that they leave in doubt."""
        scores = self.features.times(corpus, rows, self.coefficients)
        return scores, self.doubt(scores)

    def save(self, folder: Path) -> None:
        self.features.save(folder, "first_features")
        self.doubt.save(folder)
        save_file({"coefficients": self.coefficients}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / _FILE).exists():
            return None
        return cls(
            Features.load(folder, "first_features"), load_file(folder / _FILE)["coefficients"], Doubt.load(folder)
        )
