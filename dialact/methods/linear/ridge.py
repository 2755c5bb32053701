"""Weighted ridge regression, with its leave-one-out predictions in closed form."""

from collections.abc import Callable

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.methods.calibration import Floats

_CONSTANT = 3**0.5  # an extra feature of this size is an intercept that is hardly penalised
_MOST_IN_DUAL = 4000  # examples; with more, solving over features is cheaper than solving over examples
_ROWS_AT_ONCE = 8192


def fit_ridge(
    features_of: Callable[[Rows], Vectors], targets: Floats, weights: Floats, penalty: float, checked: Rows
) -> tuple[Floats, Floats]:
    """The coefficients, with the intercept as their last row, and what each `checked` example gets when left out.

    `features_of` gives the features of some examples, so that a large corpus is never in memory at once.
    """

    def design(examples: Rows) -> Vectors:
        return np.pad(features_of(examples), ((0, 0), (0, 1)), constant_values=_CONSTANT)

    everyone = np.arange(len(targets))
    if len(targets) <= min(_MOST_IN_DUAL, 2 * design(everyone[:1]).shape[1]):
        features = design(everyone)
        inverse = np.linalg.inv(features @ features.T + np.diag(penalty / weights))
        dual = inverse @ targets
        coefficients = (features.T @ dual.astype(np.float32)).astype(float)
        errors = (dual / np.diag(inverse)[:, None])[checked]
    else:
        features = design(checked)
        gram, moment = penalty * np.eye(features.shape[1]), np.zeros((features.shape[1], targets.shape[1]))
        for some in np.array_split(everyone, -(-len(targets) // _ROWS_AT_ONCE)):
            root = np.sqrt(weights[some, None]).astype(np.float32)
            weighted = design(some) * root
            gram += weighted.T @ weighted
            moment += weighted.T @ (targets[some] * root).astype(np.float32)
        inverse = np.linalg.inv(gram)
        coefficients = inverse @ moment
        leverage = weights[checked] * (features @ inverse.astype(np.float32) * features).sum(axis=1)
        errors = (targets[checked] - features @ coefficients) / (1 - leverage[:, None])
    coefficients[-1] *= _CONSTANT
    return coefficients, targets[checked] - errors


def imitate(features: Vectors, scores: np.ndarray, penalty: float) -> Floats:
    """Coefficients that give these turns about these scores. The features are centred, and outnumber the turns."""
    gram = features @ features.T + penalty * np.eye(len(features), dtype=np.float32)
    usual = scores.mean(axis=0)
    return np.vstack([features.T @ np.linalg.solve(gram, (scores - usual).astype(np.float32)), usual])


def apply(coefficients: Floats, features: np.ndarray) -> Floats:
    return features @ coefficients[:-1] + coefficients[-1]
