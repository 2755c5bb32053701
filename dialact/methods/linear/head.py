"""The linear recipe on arrays: ridge, calibration, the codes' true shares, then self-training."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.features.space import thinned
from dialact.methods.calibration import (
    HALFWAY,
    Floats,
    Mask,
    Scaling,
    shares_of,
    telling,
    to_probabilities,
    to_scores,
)
from dialact.methods.linear.aims import Aims
from dialact.methods.linear.draw import guess_draw
from dialact.methods.linear.evidence import estimate_shares, fit_evidence
from dialact.methods.linear.ridge import apply, fit_ridge
from dialact.methods.protocol import AUTO, BY_CODE, HARD, LEAST_POOL, Probabilities
from dialact.stats.logistic import softmax

_MOST_CHECKED = 6000  # examples to calibrate on
_MOST_TO_SELF_TRAIN = 1000  # examples; with more, pseudo-labels add nothing
_MOST_PSEUDO_LABELS = 120  # of each code
_MULTI_LABEL_PENALTY = 1 / 3  # relative; the one-against-the-rest targets are weaker
_HARD_SLOPE = 1.15  # each was chosen where the others left doubt, so left out it understates the model


@dataclass(frozen=True)
class Head:
    coefficients: Floats  # for `ridge.apply`; they give log odds
    prior: Floats  # the part of the log odds that comes from the codes' shares
    left_out: Floats  # log odds of the examples (some, if there are over 6,000), each from the first ridge without it
    draw: str
    typical: Probabilities  # from the first ridge: of the uncoded turns or, where those are too few, of the examples
    shares: Floats  # those that were put in
    aims: Aims


def fit_head(
    features_of: Callable[[Rows], Vectors],
    targets: Mask,
    pool: Vectors,
    multi_label: bool,
    draw: str = AUTO,
    penalty: float = 1.5,
    rounds: int = 2,
) -> Head:
    """One rule for all draws of examples: divide their own shares out, and put those that hold in the corpus in."""
    counts, (checked, even) = targets.sum(axis=0), _to_check(targets)
    if multi_label:
        weights, penalty = np.ones(len(targets)), penalty * _MULTI_LABEL_PENALTY
    else:
        weights = targets @ (counts.mean() / counts)

    mappings = []

    def evidence(features_of: Callable[[Rows], Vectors], aimed: Floats, weights: Floats) -> tuple[Floats, Floats]:
        coefficients, left_out = fit_ridge(features_of, aimed, weights, penalty, checked)
        mapping = fit_evidence(left_out, targets[checked], multi_label)
        mappings.append(mapping)
        coefficients = coefficients @ mapping[:-1]
        coefficients[-1] += mapping[-1]
        return coefficients, apply(mapping, left_out)

    first, left_out = evidence(features_of, targets.astype(float), weights)
    uncoded = apply(first.astype(np.float32), pool).astype(float)
    if draw == AUTO:
        draw = guess_draw(left_out[even], uncoded, targets[checked[even]], multi_label)
    shares = estimate_shares(uncoded, targets, multi_label) if draw == BY_CODE else shares_of(targets)
    prior = to_scores(shares, multi_label)
    scaling = Scaling(np.array([_HARD_SLOPE if draw == HARD else 1.0]), np.zeros(len(counts)))
    if multi_label:
        scaling = _refit(left_out[even] + prior, targets[checked[even]], shares if draw == BY_CODE else None)
    left_out = scaling(left_out + prior)
    typical = to_probabilities(scaling(uncoded + prior) if len(pool) >= LEAST_POOL else left_out[even], multi_label)

    fits = [first]
    if not multi_label and draw != HARD and len(targets) <= _MOST_TO_SELF_TRAIN and len(pool) >= 2 * len(counts):
        coded = features_of(np.arange(len(targets)))
        for _ in range(rounds):
            picked, labels = _surer_half(softmax(apply(fits[-1].astype(np.float32), pool) + (1 - HALFWAY) * prior))
            # Together, a code's pseudo-labels never outweigh its real examples.
            pseudo_weights = np.minimum(1, counts.mean() / np.bincount(labels)[labels])
            fit, _ = evidence(
                np.vstack([coded, pool[picked]]).__getitem__,
                np.vstack([targets, np.eye(len(counts))[labels]]),
                np.append(weights, pseudo_weights),
            )
            fits.append(fit)
    # The first fit is too modest and the self-trained ones too sure.
    coefficients, mapping = (np.mean([*own, *own[1:]], axis=0) * scaling.slope for own in (fits, mappings))
    for matrix in (coefficients, mapping):
        matrix[-1] += scaling(prior)
    aims = Aims(mapping, weights[targets.argmax(axis=0)] / penalty, np.zeros(coefficients[:-1].shape))
    if len(fits) > 1:
        aims = replace(aims, pseudo_labelled=coefficients[:-1] - coded.T @ aims.duals(coded, targets, coefficients))
    return Head(coefficients, to_scores(typical.mean(axis=0), multi_label), left_out, draw, typical, shares, aims)


def _refit(left_out: Floats, targets: Mask, shares: Floats | None) -> Scaling:
    """Each multi-label code's own scaling. A code's shares say nothing of which turns lack it, so they are not enough.

    Given the `shares` of a corpus from which examples were picked by code, each is weighted against its chance.
    """
    weights = np.ones(len(targets)) if shares is None else 1 / (targets @ (targets.sum(axis=0) / shares))
    weights *= weights.sum() / (weights @ weights)  # they now sum to Kish's effective size
    return Scaling.fit(left_out, targets.astype(float), weights * telling(targets), multi_label=True)


def _to_check(targets: Mask) -> tuple[Rows, Rows]:
    """The examples to leave out, with enough of each code, and the places among them of an even sample of all."""
    everyone = np.arange(len(targets))
    if len(targets) <= _MOST_CHECKED:
        return everyone, everyone
    even, each = thinned(everyone, _MOST_CHECKED // 2), _MOST_CHECKED // targets.shape[1]
    checked = np.unique(np.concatenate([even, *(thinned(np.flatnonzero(has), each) for has in targets.T)]))
    return checked, np.searchsorted(checked, even)


def _surer_half(probabilities: Floats) -> tuple[Rows, Rows]:
    """The surer half of the turns predicted as each code, and those codes."""
    labels, picked = probabilities.argmax(axis=1), []
    order = np.argsort(-probabilities.max(axis=1), kind="stable")
    for code in range(probabilities.shape[1]):
        members = order[labels[order] == code]
        picked.append(thinned(members[: len(members) // 2], _MOST_PSEUDO_LABELS))
    rows = np.concatenate(picked)
    return rows, labels[rows]
