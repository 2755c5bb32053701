"""How like a turn is to each of some everyday acts, such as asking why, declining or giving a reason.

Most codes are made of such acts. A few dozen examples cannot find them among thousands of features, but can weigh them.
"""

from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from dialact.data.dataset import Dataset
from dialact.data.table import Mask, Rows
from dialact.encoders.device import Devices
from dialact.encoders.registry import Vectors
from dialact.features.corpus import Corpus
from dialact.stats.logistic import softmax

_PENALTY = 1.0  # of the ridge, against an example's squared length
_SHARPNESS = 12.0
_WEIGHT, _LEAST_LENGTH = 0.36, 0.1  # their length, beside 1 for all other features


class Exchanges(NamedTuple):
    corpus: Corpus
    rows: Rows  # their second turns
    acts: Mask  # rows × acts


@dataclass(frozen=True)
class Acts:
    coefficients: Vectors  # from the other features to each act's log odds
    usual: Vectors
    scale: Vectors

    @classmethod
    def fit(cls, examples: Vectors, acts: Mask, own_words: Mask, typical: Vectors) -> Self:
        """From the features of `everyday_acts` that tell of a turn's `own_words`. `typical` turns set the scale."""
        centred = (examples - examples.mean(axis=0)) * own_words
        gram = centred @ centred.T
        gram += (_PENALTY * gram.diagonal().mean() + 1e-6) * np.eye(len(gram), dtype=np.float32)
        duals = np.linalg.solve(gram, (acts - acts.mean(axis=0)).astype(np.float32))
        coefficients = _SHARPNESS * centred.T @ duals
        likeness = _likeness(typical @ coefficients)
        length = max(np.sqrt(likeness.var(axis=0).sum()), _LEAST_LENGTH)
        return cls(coefficients, likeness.mean(axis=0), np.array([_WEIGHT / length], dtype=np.float32))

    def features(self, log_odds: np.ndarray) -> np.ndarray:
        return (_likeness(log_odds) - self.usual) * self.scale


def _likeness(log_odds: np.ndarray) -> np.ndarray:
    """The root lets a turn's second and third acts show too."""
    return np.sqrt(softmax(log_odds))


@lru_cache(maxsize=1)
def everyday_acts(devices: Devices) -> Exchanges:
    """Kept, so that the folds of one job share their vectors."""
    _, *groups = files(__package__).joinpath("everyday_acts.txt").read_text("utf-8").split("\n\n")
    lines = [group.splitlines()[1:] for group in groups]
    texts = [text for own in lines for line in own for text in line.split(" | ")]
    rows = np.arange(len(texts))
    turns = pd.DataFrame({"dialogue": rows // 2, "turn": rows % 2, "speaker": rows % 2, "text": texts})
    corpus = Corpus(Dataset(turns.astype({"dialogue": str, "speaker": str})))
    corpus.devices = devices
    return Exchanges(corpus, rows[1::2], np.repeat(np.eye(len(lines), dtype=bool), [*map(len, lines)], axis=0))
