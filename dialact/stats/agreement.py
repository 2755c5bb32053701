"""Agreement between coders on nominal codes, with 95% intervals.

Ratings are a matrix of rows by coders, holding category numbers, or MISSING where a coder left the row alone.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

MISSING = -1
Ratings = NDArray[np.intp]
Floats = NDArray[np.float64]

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Coefficients:
    """`cohen_kappa` is Conger's generalisation when there are more than two coders. `reason` explains any NaN."""

    n: int
    percent_agreement: Estimate
    cohen_kappa: Estimate
    fleiss_kappa: Estimate
    krippendorff_alpha: Estimate
    gwet_ac1: Estimate
    reason: str = ""


def shared_rows(ratings: Ratings) -> NDArray[np.bool_]:
    """The rows that two or more coders coded: the only ones that say anything about agreement."""
    return (ratings != MISSING).sum(axis=1) >= 2


def coefficients(ratings: Ratings) -> Coefficients:
    ratings = ratings[shared_rows(ratings)]
    if not len(ratings):
        unknown = Estimate(np.nan, np.nan, np.nan)
        return Coefficients(0, unknown, unknown, unknown, unknown, unknown, "no turn was coded by two coders")
    # Rows that were coded alike count alike, so the work grows with the distinct patterns only.
    patterns, repeats = np.unique(ratings[:, (ratings != MISSING).any(axis=0)], axis=0, return_counts=True)
    categories = np.unique(patterns[patterns != MISSING])
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = [_estimate(*pair, repeats) for pair in _observed_and_chance(patterns, categories, repeats)]
    reason = "" if len(categories) > 1 else "only one code was used, so chance alone would give full agreement"
    percent, cohen, fleiss, alpha, ac1 = estimates
    return Coefficients(len(ratings), percent, cohen, fleiss, alpha, ac1, reason)


def confusion(first: Ratings, second: Ratings, categories: int) -> NDArray[np.intp]:
    """How often the first coder chose each category (rows) where the second chose each (columns)."""
    both = (first != MISSING) & (second != MISSING)
    return np.bincount(first[both] * categories + second[both], minlength=categories**2).reshape(categories, -1)


def _observed_and_chance(patterns: Ratings, categories: Ratings, repeats: Ratings) -> list[tuple[Floats, Floats]]:
    """Each coefficient's observed and chance agreement: on all rows, then with one row of each pattern left out."""

    def total(values: NDArray) -> Floats:
        whole = np.tensordot(repeats, values.astype(float), axes=1)
        return np.concatenate([whole[None], whole - values])

    chose = patterns[:, :, None] == categories
    votes = chose.sum(axis=1)
    coders = votes.sum(axis=1)
    alike = (votes * (votes - 1)).sum(axis=1) / (coders * (coders - 1))
    rows, codings = total(np.ones(len(patterns))), total(coders)

    observed = total(alike) / rows
    shares = total(votes / coders[:, None]) / rows[:, None]
    own = total(chose)
    own /= np.maximum(own.sum(axis=2, keepdims=True), 1)
    active = own.any(axis=2).sum(axis=1)
    between_coders = ((own.sum(axis=1) ** 2).sum(axis=1) - (own**2).sum(axis=(1, 2))) / (active * (active - 1))
    pooled = total(votes)
    return [
        (observed, np.zeros_like(observed)),
        (observed, between_coders),
        (observed, (shares**2).sum(axis=1)),
        (total(alike * coders) / codings, (pooled * (pooled - 1)).sum(axis=1) / (codings * (codings - 1))),
        (observed, (shares * (1 - shares)).sum(axis=1) / max(len(categories) - 1, 1)),
    ]


def _estimate(observed: Floats, chance: Floats, repeats: Ratings) -> Estimate:
    """The coefficient, with a Wilson interval at the sample size that its jackknife variance implies.

    The usual value ± 1.96 standard errors has no width when ten rows all agree, and can pass 1.
    """
    values = np.where(np.isclose(chance, 1, rtol=0, atol=1e-12), np.nan, (observed - chance) / (1 - chance))
    rows, left_out = repeats.sum(), values[1:]
    agreed, room = observed[0], 1 - chance[0]
    variance = (rows - 1) / rows * (repeats @ (left_out - repeats @ left_out / rows) ** 2) * room**2
    size = agreed * (1 - agreed) / variance if variance > 1e-15 and 0 < agreed < 1 and room < 1 else rows
    centre = (agreed + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    reach = _Z * np.sqrt(agreed * (1 - agreed) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    low, high = values[0] + (centre - agreed + np.array([-reach, reach])) / room
    return Estimate(float(values[0]), float(np.clip(low, -1, values[0])), float(np.clip(high, values[0], 1)))
