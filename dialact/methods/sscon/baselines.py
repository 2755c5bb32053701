"""The SSCon paper's baselines: its first stage alone, that stage self-trained, and the nearest prototype."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import MINILM
from dialact.features.corpus import Corpus
from dialact.features.space import Features
from dialact.methods.calibration import Floats, Mask, fit_inverse_temperature, shares_of, telling, to_scores
from dialact.methods.linear.evidence import fit_evidence
from dialact.methods.linear.method import Linear
from dialact.methods.linear.ridge import apply
from dialact.methods.protocol import Settings, Task
from dialact.methods.sscon.method import Staged
from dialact.methods.sscon.perceptron import unit
from dialact.methods.sscon.settings import StageOneSettings, presets_of
from dialact.methods.sscon.stages import OneStage


class SelfTraining(Staged):
    kind = OneStage
    presets: ClassVar[dict[str, Any]] = presets_of(StageOneSettings())


class XGBoost(Staged):
    kind = OneStage
    presets: ClassVar[dict[str, Any]] = {name: replace(it, rounds=1) for name, it in SelfTraining.presets.items()}


class Prototype(Linear):
    """A turn's score for a code is the cosine of its embedding with the mean of that code's examples."""

    presets: ClassVar[dict[str, Any]] = {"default": Settings(), "paper": Settings(MINILM)}
    keeps_answers: ClassVar[bool] = True

    @classmethod
    def lean_power(cls, settings: Settings) -> float:
        """The nearest prototype always wins."""
        return 0

    @classmethod
    def fit(cls, task: Task, settings: Any) -> Self:
        corpus, pool = task.corpus, task.sample_pool(settings.pool_size)
        features = Features.fit(corpus, np.concatenate([task.rows, pool]), settings.encoder, ("turn",))
        coded = unit(features.transform(corpus, task.rows))
        prototypes, left_out = find_prototypes(coded.astype(float), task.targets)
        if task.multi_label:
            mapping = fit_evidence(left_out, task.targets, multi_label=True)
            mapping[-1] += to_scores(shares_of(task.targets), multi_label=True)
        else:
            factor = fit_inverse_temperature(left_out, task.targets.argmax(axis=1), np.ones(len(coded)))
            mapping = factor * np.eye(len(task.codes) + 1, len(task.codes))
        coefficients, used = np.vstack([prototypes @ mapping[:-1], mapping[-1]]), telling(task.targets)
        return cls(features, coefficients, held_out=(apply(mapping, left_out[used]), task.targets[used]))

    def scores(self, corpus: Corpus, rows: Rows) -> Floats:
        return np.vstack([apply(self.coefficients, unit(chunk)) for chunk in self.features.chunks(corpus, rows)])


def find_prototypes(vectors: Floats, indicators: Mask) -> tuple[Floats, Floats]:
    """Each code's mean direction, as a column, and every example's cosines with the means of the other examples."""
    sums = vectors.T @ indicators
    squares, own, dots = (sums**2).sum(axis=0), indicators * (vectors**2).sum(axis=1, keepdims=True), vectors @ sums
    lengths = np.sqrt(np.maximum(squares - 2 * indicators * dots + own, 1e-9))
    return sums / np.sqrt(np.maximum(squares, 1e-9)), (dots - own) / lengths
