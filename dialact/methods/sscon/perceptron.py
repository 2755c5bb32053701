"""A small multi-layer perceptron and its two losses.

It is in numpy because importing torch takes longer than training it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.methods.calibration import Floats, Mask
from dialact.stats.logistic import sigmoid

Gradient = Callable[[Vectors, Rows], Vectors]  # of a batch's loss by its outputs, given those and its rows


@dataclass(frozen=True)
class Perceptron:
    layers: list[Vectors]  # the last row of each is its bias

    @classmethod
    def start(cls, widths: Sequence[int], random: np.random.Generator) -> Self:
        layers = [random.normal(0, np.sqrt(2 / above), (above + 1, below)) for above, below in pairwise(widths)]
        for layer in layers:
            layer[-1] = 0
        return cls([layer.astype(np.float32) for layer in layers])

    def __call__(self, inputs: Vectors) -> Vectors:
        # Summed in double precision, so that the size of a batch cannot tip a turn over a tree's threshold.
        values = inputs.astype(float)
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
        return values.astype(np.float32)

    def learn(
        self,
        inputs: Vectors,
        batches: Sequence[Rows],
        gradient: Gradient,
        dropout: float,
        random: np.random.Generator,
        top_rate: float = 1e-3,
    ) -> None:
        """Adam (Kingma and Ba, 2015), with a rate that falls to zero."""
        means, squares = ([np.zeros_like(layer) for layer in self.layers] for _ in range(2))
        for step, batch in enumerate(batches, 1):
            rate = top_rate * (1 - (step - 1) / len(batches)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            slopes = self.slopes(inputs, batch, gradient, dropout, random)
            for layer, slope, mean, square in zip(self.layers, slopes, means, squares, strict=True):
                mean += 0.1 * (slope - mean)
                square += 0.001 * (slope * slope - square)
                layer -= rate * mean / (np.sqrt(square) + 1e-8)

    def slopes(
        self, inputs: Vectors, batch: Rows, gradient: Gradient, dropout: float, random: np.random.Generator
    ) -> list[Vectors]:
        """The gradient of one batch's loss, by each layer."""
        fed = [inputs[batch]]
        for layer in self.layers[:-1]:
            hidden = np.maximum(fed[-1] @ layer[:-1] + layer[-1], 0)
            fed.append(hidden * (random.random(hidden.shape, dtype=np.float32) >= dropout) / (1 - dropout))
        back: np.ndarray = gradient(fed[-1] @ self.layers[-1][:-1] + self.layers[-1][-1], batch)
        slopes = []
        for layer, values in zip(self.layers[::-1], fed[::-1], strict=True):
            slopes.append(np.vstack([values.T @ back, back.sum(axis=0)]))
            if values is not fed[0]:
                back = back @ layer[:-1].T * (values > 0) / (1 - dropout)
        return slopes[::-1]

    def save(self, path: Path) -> None:
        save_file({str(depth): layer for depth, layer in enumerate(self.layers)}, path.with_suffix(".safetensors"))

    @classmethod
    def load(cls, path: Path) -> Self:
        layers = load_file(path.with_suffix(".safetensors"))
        return cls([layers[str(depth)] for depth in range(len(layers))])


def twin_gradient(outputs: Vectors, batch: Rows, indicators: Mask, multi_label: bool) -> Vectors:
    """Of the mean squared error between the cosine of every pair in a batch and its target.

    The target is 1 for the same code and -1 for another; with several codes a turn, the cosine of the two sets.
    """
    codes = unit(indicators[batch].astype(np.float32))
    targets = codes @ codes.T if multi_label else 2 * codes @ codes.T - 1
    directions = unit(outputs)
    pull = (directions @ directions.T - targets) @ directions * (4 / len(outputs) ** 2)
    return (pull - directions * (pull * directions).sum(axis=1, keepdims=True)) / _lengths(outputs)


def logistic_gradient(outputs: Vectors, batch: Rows, indicators: Mask, start: Floats) -> Vectors:
    """Of the binary cross-entropy, summed over codes, of outputs that are added to `start`."""
    return ((sigmoid(outputs + start[batch]) - indicators[batch]) / len(outputs)).astype(np.float32)


def unit(vectors: Vectors) -> Vectors:
    return vectors / _lengths(vectors)


def _lengths(vectors: Vectors) -> Vectors:
    return np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
