"""From scores to probabilities that mean what they say, in a corpus whose shares differ from the examples'."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_SHARPNESS = np.geomspace(0.05, 60, 60)


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def fit_sharpness(scores: Floats, labels: NDArray[np.intp], weights: Floats) -> float:
    """The factor on held-out scores under which their softmax best predicts the labels (an inverse temperature)."""
    # Smoothed labels keep a handful of easy examples from making every later answer certain.
    smoothing = 1 / (len(labels) + 2)
    aimed = (1 - smoothing) * scores[np.arange(len(labels)), labels] + smoothing * scores.mean(axis=1)
    top = scores.max(axis=1)
    below = scores - top[:, None]
    losses = [weights @ (factor * (top - aimed) + np.log(np.exp(factor * below).sum(axis=1))) for factor in _SHARPNESS]
    return float(_SHARPNESS[np.argmin(losses)])


def estimate_shares(likelihoods: Floats, start: Floats, strength: float = 20) -> Floats:
    """The codes' shares among uncoded turns, by EM (Saerens et al., 2002).

    `likelihoods` are probabilities under equal shares. `start` counts as `strength` turns, and is the answer if there
    are no others.
    """
    shares = start
    for _ in range(50):
        expected = shares * (likelihoods / (likelihoods @ shares)[:, None]).sum(axis=0)
        shares = (expected + strength * start) / (len(likelihoods) + strength)
    return shares
