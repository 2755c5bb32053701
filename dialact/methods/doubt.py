"""Which turns a cheap first pass leaves to a costly second one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from dialact.methods.calibration import Floats, Mask

_FILE = "doubt.json"


@dataclass(frozen=True)
class Doubt:
    """The margin is fixed in training, so whether a turn is passed on never depends on other turns."""

    margin: float
    lean: Floats
    multi_label: bool

    @classmethod
    def about(cls, share: float, typical: Floats, lean: Floats, multi_label: bool) -> Self:
        """For this share of turns, given the first pass's scores of typical ones."""
        return cls(float(np.quantile(margins(typical + lean, multi_label), share)), lean, multi_label)

    def __call__(self, scores: Floats) -> Mask:
        # Turns with the same words share a margin, which must not be the very one where rounding decides.
        return margins(scores + self.lean, self.multi_label) < self.margin + 1e-3

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(vars(self) | {"lean": self.lean.tolist()}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / _FILE).read_bytes())
        return cls(**stored | {"lean": np.array(stored["lean"])})


def margins(scores: Floats, multi_label: bool = False) -> Floats:
    """How far a score would have to move to change each turn's answer, as `decide` gives it."""
    ranked = np.sort(scores, axis=1)
    lead = ranked[:, -1] - ranked[:, -2]
    if not multi_label:
        return lead
    return np.where(ranked[:, -2] > 0, np.abs(ranked[:, :-1]).min(axis=1), np.minimum(lead, -ranked[:, -2]))
