"""Telling examples that were chosen for being hard, as informative sampling chooses them, from typical ones.

Estimating shares by EM supposes that a code's examples are like its uncoded turns. Chosen examples are not. But they
were chosen by their words, not by their codes, so the odds learnt from them hold in the corpus as they stand.
"""

import numpy as np

from dialact.methods.calibration import Floats

_LEAST_POOL = 100
_MOST_MARGIN = 0.8  # relative to uncoded turns: random and balanced draws come near 1, chosen ones near 0.5
_LEAST_STANDARD_ERRORS = 3.5


def are_hard(left_out: Floats, pool: Floats) -> bool:
    """Whether examples, each scored without itself, are much closer calls than uncoded turns given the same code."""
    if len(pool) < _LEAST_POOL:
        return False
    given, codes = pool.argmax(axis=1), pool.shape[1]
    usual = np.bincount(given, _margins(pool), codes) / np.bincount(given, minlength=codes).clip(1)
    found, expected = _margins(left_out), usual[left_out.argmax(axis=1)]
    shortfall = expected - found
    clear = shortfall.mean() > _LEAST_STANDARD_ERRORS * shortfall.std() / len(found) ** 0.5
    return bool(clear and found.mean() < _MOST_MARGIN * expected.mean())


def _margins(scores: Floats) -> Floats:
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - ranked[:, -2]
