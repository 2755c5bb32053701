"""What a model's answers mean in this corpus: each code's probability, refitted on the audit.

scikit-learn's logistic regression is slow to import, and has no offset and no penalty for each feature.
"""

import numpy as np

from dialact.stats.inference.design import Labels
from dialact.stats.logistic import sigmoid
from dialact.stats.scores import Floats, Mask, ratio

UNSTATED = 0.7  # the confidence of a model that gives none
MOST_CODES = 12  # as features of other codes
_SUREST = 0.998
# Precisions of the normal priors, centred on what the model says: for the intercept, the code's being given, its own
# log-odds, its dialogue's, and any other feature.
_PRIORS, _OTHER_PRIOR = (0.25, 1.0, 8.0, 1.0), 6.0
_STEPS, _LONGEST_STEP = 20, 3


def stated_probabilities(predicted: Mask, confidence: Floats, stated: Floats, multi_label: bool) -> Floats:
    """Each code's probability, as `stated` where that is not NaN. Else the other codes share the doubt."""
    sure = np.nan_to_num(confidence, nan=UNSTATED).clip(0, 1)[:, None] * predicted.any(axis=1, keepdims=True)
    others = ~predicted * (predicted.sum(axis=0) + 1 + len(predicted) / 200)
    rest = (1 - sure) * np.nan_to_num(ratio(others, others.sum(axis=1, keepdims=True)))
    given = sure ** (1 / np.maximum(predicted.sum(axis=1, keepdims=True), 1)) if multi_label else sure
    return np.where(np.isnan(stated), np.where(predicted, given, rest), stated).clip(1 - _SUREST, _SUREST)


def surroundings(predicted: Mask, dialogue: Labels, words: Labels) -> Floats:
    """Features that all codes share: the answers for a turn and for its neighbours, and the turn's length."""
    own = predicted[:, np.argsort(-predicted.sum(axis=0), kind="stable")[:MOST_CODES]]
    near = [np.roll(own, step, axis=0) & (np.roll(dialogue, step) == dialogue)[:, None] for step in (1, -1)]
    features = np.hstack([own, *near, np.log1p(words)[:, None]], dtype=np.float32)
    return features - features.mean(axis=0)


def recalibrate(
    stated: Floats, predicted: Mask, shared: Floats, unit: Labels, truth: Mask, sample: Mask, multi_label: bool
) -> Floats:
    """A logistic regression for each code. A row of the sample gets the probabilities of a fit that left it out.

    So no row's error is hidden by its own answer, and an estimate built on these stays unbiased however poor they are.
    """
    rows, odds, sizes = np.flatnonzero(sample), np.empty_like(stated), np.bincount(unit)
    priors = np.array([*_PRIORS, *[_OTHER_PRIOR] * shared.shape[1]])
    for code, said in enumerate(stated.T):
        offset = logit(said)
        # A unit in which the model finds much of a code has more of it among the doubtful turns too.
        usual = logit((np.bincount(unit, said) + 20 * said.mean()) / (sizes + 20))[unit]
        own = np.column_stack([np.ones(len(said)), predicted[:, code], offset - offset.mean(), usual - usual.mean()])
        slopes, left_out = fit_logistic(np.hstack([own[rows], shared[rows]]), truth[rows, code], offset[rows], priors)
        odds[:, code] = offset + own @ slopes[: len(_PRIORS)] + shared @ slopes[len(_PRIORS) :].astype(np.float32)
        odds[rows, code] = left_out
    likely = expit(odds)
    return likely if multi_label else likely / likely.sum(axis=1, keepdims=True)


def fit_logistic(features: Floats, hits: Mask, offset: Floats, priors: Floats) -> tuple[Floats, Floats]:
    """The likeliest slopes under normal priors, and each row's log-odds one Newton step towards a fit without it."""
    slopes = np.zeros(features.shape[1])
    for _ in range(_STEPS):
        odds = offset + features @ slopes
        likely = expit(odds)
        spread = likely * (1 - likely)
        inverse = np.linalg.inv(features.T @ (features * spread[:, None]) + np.diag(priors))
        step = inverse @ ((hits - likely) @ features - priors * slopes)
        if (reach := np.abs(features @ step).max(initial=0)) < 1e-3:
            break
        slopes += step / max(reach / _LONGEST_STEP, 1)
    leverage = ((features @ inverse) * features).sum(axis=1)
    return slopes, odds - leverage * (hits - likely) / (1 - leverage * spread)


def logit(probability: Floats) -> Floats:
    return np.log(probability / (1 - probability))


def expit(odds: Floats) -> Floats:
    return sigmoid(odds.clip(-30, 30))
