"""From scores to probabilities that mean what they say, and from those to answers that lean towards rare codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dialact.stats.logistic import sigmoid, softmax
from dialact.stats.minimising import minimise

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Answering by the true shares starves rare codes, and answering by equal shares floods them.
HALFWAY = 0.5

_FACTORS = np.geomspace(0.05, 60, 60)
_SLOPE_PENALTY, _OFFSET_PENALTY, _LEAST_SLOPE = 10.0, 2.0, 0.05


def to_probabilities(scores: Floats, multi_label: bool) -> Floats:
    return sigmoid(scores) if multi_label else softmax(scores)


def to_scores(probabilities: Floats, multi_label: bool) -> Floats:
    """Log odds. Where a turn has one code they are known only up to a constant, so plain logs will do."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities) - (np.log1p(-probabilities.clip(max=1)) if multi_label else 0)


def log_loss(scores: Floats, targets: Floats, multi_label: bool) -> Floats:
    """Of each row. `targets` may be probabilities."""
    normaliser = np.logaddexp(0, scores).sum(axis=1) if multi_label else np.logaddexp.reduce(scores, axis=1)
    return normaliser - (scores * targets).sum(axis=1)


def shares_of(targets: Mask) -> Floats:
    """Each code's share of these examples, kept away from 0 and 1."""
    return (targets.sum(axis=0) + 0.5) / (len(targets) + 1)


def telling(targets: Mask) -> Mask:
    """The examples that say something when they are left out. A code's only one has no other to be recognised by."""
    return np.any(targets[:, targets.sum(axis=0) > 1], axis=1)


def fit_inverse_temperature(scores: Floats, labels: NDArray[np.intp], weights: Floats) -> float:
    """The factor on held-out scores under which their softmax best predicts the labels."""
    # Smoothed labels keep a handful of easy examples from making every later answer certain.
    smoothing = 1 / (len(labels) + 2)
    aimed = (1 - smoothing) * scores[np.arange(len(labels)), labels] + smoothing * scores.mean(axis=1)
    top = scores.max(axis=1)
    below = scores - top[:, None]
    losses = [weights @ (factor * (top - aimed) + np.log(np.exp(factor * below).sum(axis=1))) for factor in _FACTORS]
    return float(_FACTORS[np.argmin(losses)])


@dataclass(frozen=True)
class Scaling:
    """Platt's scaling: a slope on the scores and an offset for each code. Multi-label codes have a slope each too."""

    slope: Floats
    offset: Floats

    def __call__(self, scores: Floats) -> Floats:
        return scores * self.slope + self.offset

    @classmethod
    def none(cls, codes: int) -> Self:
        return cls(np.ones(1), np.zeros(codes))

    @classmethod
    def fit(cls, scores: Floats, targets: Floats, weights: Floats, multi_label: bool) -> Self:
        """To targets that the scores did not learn from. With little weight, it leaves the scores nearly alone."""
        codes = scores.shape[1]
        slopes = codes if multi_label else 1
        penalties = np.repeat([_SLOPE_PENALTY, _OFFSET_PENALTY], [slopes, codes])
        # Steps in proportion to the loss's curvature let rare and common codes settle together.
        variance = weights[:, None] * targets.mean(axis=0) * (1 - targets.mean(axis=0)) if len(scores) else scores
        by_slope = (variance * scores**2).reshape(-1, slopes).sum(axis=0)
        step = (np.append(by_slope, variance.sum(axis=0)) + penalties) ** -0.5

        def loss(steps: Floats) -> tuple[float, Floats]:
            change = steps * step
            scaled = scores * (1 + change[:slopes]) + change[slopes:]
            errors = (to_probabilities(scaled, multi_label) - targets) * weights[:, None]
            gradient = np.append((errors * scores).reshape(-1, slopes).sum(axis=0), errors.sum(axis=0))
            value = weights @ log_loss(scaled, targets, multi_label) + penalties @ change**2 / 2
            return value, (gradient + penalties * change) * step

        best = step * minimise(loss, np.append((_LEAST_SLOPE - 1) / step[:slopes], np.full(codes, -np.inf)), 300)
        return cls(1 + best[:slopes], best[slopes:])


def lean_for(typical: Floats, multi_label: bool, power: float = HALFWAY) -> Floats:
    """What to add to log odds so that the best answers give a good F1 for rare and common codes alike.

    `typical` are the probabilities of typical turns. With one code a turn, each is divided by this `power` of its
    share. Where each code is a yes or a no, its best threshold is half the F1 that it can reach (Lipton et al., 2014),
    and that F1 can be estimated from the probabilities themselves.
    """
    if not multi_label:
        return -power * np.log(typical.mean(axis=0))
    ranked = np.sort(typical, axis=0)[::-1]
    expected_f1 = 2 * ranked.cumsum(axis=0) / (np.arange(1, len(ranked) + 1)[:, None] + ranked.sum(axis=0))
    return -to_scores(np.clip(expected_f1.max(axis=0) / 2, 0.05, 0.5), multi_label)
