"""The quick model behind informative sampling and the review screen: the default method's ridge, uncorrected.

Correcting for the codes' shares moves the boundaries between codes, and turns near the moved ones teach less.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dialact.coding.pushes import Pushes
from dialact.data.codes.coding import Coding
from dialact.data.dataset import Dataset
from dialact.data.table import Mask, Rows
from dialact.encoders.registry import Vectors, find_encoders
from dialact.features.corpus import Corpus
from dialact.features.language import needs_multilingual
from dialact.features.space import Features
from dialact.methods.calibration import Floats, fit_inverse_temperature
from dialact.methods.linear.method import LinearSettings
from dialact.methods.linear.ridge import apply, fit_ridge
from dialact.stats.logistic import softmax


@dataclass(frozen=True)
class QuickRidge:
    coefficients: Floats
    duals: Floats  # the coefficients are the sum of the examples' features, each times its row of these
    left_out: Floats  # each example's scores from a fit without it
    inverse_temperature: float | None  # None where a turn may have several codes

    @classmethod
    def fit(cls, features: Vectors, targets: Mask, multi_label: bool, balance: float = 1.0) -> Self:
        """At a `balance` of 1 all codes weigh the same, and at 0 all examples."""
        counts, ones = targets.sum(axis=0), np.ones(len(targets))
        weights = ones if multi_label else targets @ counts**-balance
        weights, everyone = weights / weights.mean(), np.arange(len(targets))
        coefficients, left_out = fit_ridge(
            features.__getitem__, targets.astype(float), weights, LinearSettings().penalty, everyone
        )
        factor = None if multi_label else fit_inverse_temperature(left_out, targets.argmax(axis=1), ones)
        duals = weights[:, None] / LinearSettings().penalty * (targets - apply(coefficients, features))
        return cls(coefficients.astype(np.float32), duals, left_out, factor)

    def probabilities(self, scores: Floats) -> Floats:
        return scores.clip(0, 1) if self.inverse_temperature is None else softmax(scores * self.inverse_temperature)


class QuickModel:
    """Knows the turns in `rows`, which are sorted. Their features are computed once, so later fits cost little."""

    def __init__(self, coding: Coding, rows: Rows, encoder: str | None = None, device: str = "auto") -> None:
        self._corpus, self._rows, self.multi_label = Corpus(coding.dataset, device), rows, coding.multi_label
        self._name = encoder or ("multilingual" if needs_multilingual(self._corpus, rows) else "fast")
        self._encoder = find_encoders(self._name)[0]

    def turn_vectors(self) -> Vectors:
        return self._corpus.vectors(self._encoder, self._rows)

    def text_vectors(self, texts: Sequence[str]) -> Vectors:
        rows = np.arange(len(texts))
        turns = pd.DataFrame({"dialogue": "", "turn": rows, "text": texts})
        corpus = Corpus(Dataset(turns), self._corpus.devices.wanted)
        return corpus.vectors(self._encoder, rows)

    def fit(self, examples: Rows, targets: Mask, balance: float = 1.0) -> QuickRidge:
        return QuickRidge.fit(self._features[examples], targets, self.multi_label, balance)

    def guess(self, examples: Rows, targets: Mask) -> tuple[Floats, Floats]:
        ridge = self.fit(examples, targets)
        scores = apply(ridge.coefficients, self._features)
        return scores, ridge.probabilities(scores)

    def pushes(self, place: int, examples: Rows, targets: Mask, pair: list[int]) -> Pushes:
        ridge, own = self.fit(examples, targets), self._features[place]
        kinds = self._space.kinds(self._corpus, self._rows)
        return Pushes.of(own, kinds, self._features[examples] @ own, ridge.duals, ridge.coefficients, pair)

    @cached_property
    def _space(self) -> Features:
        return Features.fit(self._corpus, self._rows, self._name)

    @cached_property
    def _features(self) -> Vectors:
        return self._space.transform(self._corpus, self._rows)
