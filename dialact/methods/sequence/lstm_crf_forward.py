"""The trained LSTM-CRF's scores in numpy, since importing torch takes longer than coding a lesson.

Weights have the names that `LstmCrfNetwork` gives them, and tests hold the two to the same output.
"""

import numpy as np
from numpy.typing import NDArray

from dialact.encoders.batches import equal_lengths
from dialact.encoders.registry import Vectors
from dialact.features.word_tables import WordTable
from dialact.methods.sequence.lstm_crf_inputs import TurnInputs
from dialact.stats.logistic import sigmoid

Weights = dict[str, Vectors]

_WORDS_AT_ONCE = 8192


def emissions(weights: Weights, table: WordTable | None, turns: TurnInputs, length: int) -> Vectors:
    """Scores as sequences × turns × codes, for sequences of one length laid end to end."""
    vectors = np.hstack([turns.vectors, _pooled_words(weights, table, turns.words)]) if table else turns.vectors
    vectors = vectors.reshape(-1, length, vectors.shape[1])
    onward = _lstm(weights, "context.{}_l0", vectors)
    back = _lstm(weights, "context.{}_l0_reverse", vectors[:, ::-1])[:, ::-1]
    parts = [onward, back, turns.changed.reshape(-1, length, 1)]
    has_shortcut = weights["head.0.weight"].shape[1] > 2 * onward.shape[2] + 1
    values = np.concatenate([*parts, *[vectors] * has_shortcut], axis=2, dtype=np.float32)
    for depth in sorted({int(name.split(".")[1]) for name in weights if name.startswith("head.")}):
        values = _linear(np.maximum(values, 0) if depth else values, weights, f"head.{depth}.{{}}")
    return values


def _pooled_words(weights: Weights, table: WordTable, turns: NDArray[np.object_]) -> Vectors:
    pooled = np.empty((len(turns), 2 * weights["words.directions.0.weight_hh_l0"].shape[1]), dtype=np.float32)
    for places, ids in equal_lengths(turns.tolist(), _WORDS_AT_ONCE):
        words = table.vectors[ids].astype(np.float32)
        words = (words - words.mean(axis=2, keepdims=True)) / np.sqrt(words.var(axis=2, keepdims=True) + 1e-5)
        if "words.project.weight" in weights:
            words = _linear(words, weights, "words.project.{}")
        ways = enumerate((words, words[:, ::-1]))
        pooled[places] = np.hstack(
            [_lstm(weights, f"words.directions.{n}.{{}}_l0", way).max(axis=1) for n, way in ways]
        )
    return pooled


def _lstm(weights: Weights, names: str, inputs: Vectors) -> Vectors:
    """One direction, over sequences × steps × width."""
    recurrent = weights[names.format("weight_hh")].T
    fed = _linear(inputs, weights, names.format("{}_ih")) + weights[names.format("bias_hh")]
    states = np.empty((*inputs.shape[:2], len(recurrent)), dtype=np.float32)
    state, cell = np.zeros((2, len(inputs), len(recurrent)), dtype=np.float32)
    for step in range(inputs.shape[1]):
        take, keep, new, show = np.split(fed[:, step] + state @ recurrent, 4, axis=1)
        cell = sigmoid(keep) * cell + sigmoid(take) * np.tanh(new)
        states[:, step] = state = sigmoid(show) * np.tanh(cell)
    return states


def _linear(values: Vectors, weights: Weights, names: str) -> Vectors:
    flat = values.reshape(-1, values.shape[-1]) @ weights[names.format("weight")].T + weights[names.format("bias")]
    return flat.reshape(*values.shape[:-1], -1)
