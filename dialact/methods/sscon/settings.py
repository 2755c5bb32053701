"""The settings of SSCon and of the baselines that are made of its parts."""

from dataclasses import dataclass, replace
from typing import Any

from dialact.encoders.registry import MINILM
from dialact.features.language_model import DEFAULT_LM
from dialact.methods.protocol import Settings


@dataclass(frozen=True)
class StageOneSettings(Settings):
    lm: str | None = None
    teacher_encoder: str | None = "accurate"  # which the quick one learns from, in training alone
    tuned: bool = True  # our input, weights and prior correction, in place of the paper's
    pool_size: int = 4000
    rounds: int = 3  # at most
    threshold: float = 0.85  # the confidence that makes a pseudo-label
    least_share: float = 0.8  # of each predicted code: its surest turns are taken whatever their confidence
    trees: int = 20
    depth: int = 3


@dataclass(frozen=True)
class SSConSettings(StageOneSettings):
    hidden: int = 128
    embedding: int = 384
    dropout: float = 0.2
    pairs: int = 1_200_000  # in a round, at most


_PAPER: dict[str, Any] = {
    "encoder": MINILM,
    "lm": DEFAULT_LM,
    "teacher_encoder": None,
    "tuned": False,
    "pool_size": 20_000,
    "rounds": 10,
    "least_share": 0.0,
    "trees": 100,
    "depth": 6,
}


def presets_of(default: StageOneSettings, **paper: Any) -> dict[str, Any]:
    return {
        "default": default,
        "quick": replace(default, teacher_encoder=None),
        "paper": replace(default, **_PAPER, **paper),
    }
