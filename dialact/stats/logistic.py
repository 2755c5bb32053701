"""The logistic function, without the import of scipy."""

import numpy as np


def sigmoid(scores: np.ndarray) -> np.ndarray:
    """In the scores' own precision. Unlike `exp`, `tanh` cannot overflow."""
    return (1 + np.tanh(scores / 2)) / 2
