"""The logistic function and its form for several outcomes, without the import of scipy."""

import numpy as np


def sigmoid(scores: np.ndarray) -> np.ndarray:
    """In the scores' own precision. Unlike `exp`, `tanh` cannot overflow."""
    return (1 + np.tanh(scores / 2)) / 2


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
