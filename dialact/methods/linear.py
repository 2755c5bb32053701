"""The default method: ridge regression on the tuned features."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact.features.corpus import Corpus
from dialact.features.encoders import Encoder
from dialact.features.space import Features
from dialact.methods.calibration import estimate_shares, fit_sharpness, softmax
from dialact.methods.protocol import Probabilities, Task
from dialact.transcripts.table import Rows


@dataclass(frozen=True)
class LinearSettings:
    encoder: str = "fast"
    penalty: float = 0.5
    pool_size: int = 2500


@dataclass(frozen=True)
class Linear:
    presets: ClassVar[dict[str, Any]] = {"default": LinearSettings()}
    takes_multi_label: ClassVar[bool] = True

    features: Features
    head: dict[str, np.ndarray]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return self.features.encoders

    @classmethod
    def fit(cls, task: Task, settings: LinearSettings) -> Self:
        pool = task.sample_pool(settings.pool_size)
        features = Features.fit(task.corpus, np.concatenate([task.rows, pool]), settings.encoder)
        coded, uncoded = (features.transform(task.corpus, rows).astype(float) for rows in (task.rows, pool))
        counts = task.targets.sum(axis=0)
        labels = task.targets.argmax(axis=1)
        weights = (counts.mean() / counts)[labels]
        centre = weights @ coded / weights.sum()
        coded -= centre
        inverse = np.linalg.inv(coded @ coded.T + np.diag(settings.penalty / weights))
        targets = task.targets - 1 / len(counts)
        dual = inverse @ targets
        sharpness = fit_sharpness(targets - dual / np.diag(inverse)[:, None], labels, weights)
        weight = sharpness * coded.T @ dual
        shares = estimate_shares(softmax((uncoded - centre) @ weight), counts / counts.sum())
        return cls(features, {"weight": weight, "bias": np.log(shares) / 2 - centre @ weight})

    def probabilities(self, corpus: Corpus, rows: Rows) -> Probabilities:
        scores = np.vstack([chunk @ self.head["weight"] for chunk in self.features.chunks(corpus, rows)])
        return softmax(scores + self.head["bias"])

    def save(self, folder: Path) -> None:
        self.features.save(folder)
        save_file(self.head, folder / "head.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: LinearSettings) -> Self:
        return cls(Features.load(folder), load_file(folder / "head.safetensors"))
