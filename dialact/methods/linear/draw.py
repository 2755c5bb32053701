"""Telling how the examples were drawn, which decides whether their shares say anything of the corpus's.

Random examples, and hard ones such as informative sampling chooses, were taken with no regard to their codes, so the
odds learnt from them hold in the corpus as they stand. Examples picked by code are like their code's uncoded turns, so
EM can estimate the true shares. It would misread hard ones.
"""

import numpy as np

from dialact.methods.calibration import Floats, Mask, shares_of, to_probabilities, to_scores
from dialact.methods.doubt import margins
from dialact.methods.protocol import BY_CODE, HARD, LEAST_POOL, RANDOM

# The examples' margin, relative to uncoded turns' (about 1 if they are typical, 0.5 if chosen), and the standard errors
# by which it must fall short. Taking a random draw for chosen costs nothing, but taking a balanced draw for it does.
_IF_UNEVEN, _IF_BALANCED = (0.9, 2.0), (0.7, 3.5)
# The commonest code's examples, against the median code's.
_UNEVEN, _TOO_EVEN_FOR_CHANCE = 1.5, 1.15
# A code's mean probability among the examples must differ from the uncoded turns' by this factor and standard errors.
_SHIFT, _SHIFT_ERRORS = 1.2, 3.0
_OUTNUMBERING = 4000  # examples are counted up to this, as the pool is only a sample


def guess_draw(left_out: Floats, pool: Floats, targets: Mask, multi_label: bool) -> str:
    """From the evidence of the examples, each scored without itself, and that of the uncoded turns."""
    counts = targets.sum(axis=0)
    if len(pool) < LEAST_POOL:
        return RANDOM
    if not multi_label and are_hard(left_out, pool, counts):
        return HARD
    if counts.max() <= _TOO_EVEN_FOR_CHANCE * np.median(counts) or (counts == counts.max()).sum() > 2:
        return BY_CODE
    if 2 * len(pool) < min(len(targets), _OUTNUMBERING):
        return RANDOM  # the examples are most of the corpus, and a lesson or two may well differ from it
    prior = to_scores(shares_of(targets), multi_label)
    return BY_CODE if _differ(*(to_probabilities(some + prior, multi_label) for some in (left_out, pool))) else RANDOM


def are_hard(left_out: Floats, pool: Floats, counts: Floats) -> bool:
    """Whether examples are much closer calls than uncoded turns given the same code."""
    given, codes = pool.argmax(axis=1), pool.shape[1]
    usual = np.bincount(given, margins(pool), codes) / np.bincount(given, minlength=codes).clip(1)
    found, expected = margins(left_out), usual[left_out.argmax(axis=1)]
    most_margin, errors = _IF_UNEVEN if counts.max() > _UNEVEN * np.median(counts) else _IF_BALANCED
    shortfall = expected - found
    clear = shortfall.mean() > errors * shortfall.std() / len(found) ** 0.5
    return bool(clear and found.mean() < most_margin * expected.mean())


def _differ(examples: Floats, pool: Floats) -> bool:
    error = np.sqrt(np.maximum(examples.var(axis=0), pool.var(axis=0)) / len(examples) + pool.var(axis=0) / len(pool))
    low, high = np.sort([examples.mean(axis=0), pool.mean(axis=0)], axis=0)
    return bool(((high > _SHIFT * low) & (high - low > _SHIFT_ERRORS * error)).any())
