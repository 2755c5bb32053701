"""SSCon (Kumaran et al., 2023): self-training in which a contrastive encoder stands between two classifiers."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact.data.table import Rows
from dialact.encoders.registry import Encoder, Vectors
from dialact.features.corpus import Corpus
from dialact.features.language_model import LanguageModel
from dialact.methods.calibration import HALFWAY, Floats, lean_for
from dialact.methods.protocol import LEAST_POOL, Method, Reference, Task
from dialact.methods.sscon.rounds import best_round
from dialact.methods.sscon.settings import SSConSettings, StageOneSettings, presets_of
from dialact.methods.sscon.stage_input import StageFeatures, slices
from dialact.methods.sscon.stages import Stages, ThreeStages
from dialact.methods.sscon.teacher import has_teacher

_CALIBRATION = "calibration.safetensors"
_POOL_TOKENS = 64_000  # for a language model to read; a turn costs it a whole window, however few others there are used


@dataclass(frozen=True)
class Staged(Method):
    """A method that learns in rounds of some kind of stages."""

    kind: ClassVar[type[Stages]]
    keeps_answers: ClassVar[bool] = True

    features: StageFeatures
    stages: Stages
    inverse_temperature: Floats
    bias: Floats
    reference: Reference | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return self.features.encoders

    @classmethod
    def lean_power(cls, settings: StageOneSettings) -> float:
        return HALFWAY if settings.tuned else 0

    @classmethod
    def suited(cls, settings: StageOneSettings, task: Task) -> StageOneSettings:
        return settings if has_teacher(task, settings) else replace(settings, teacher_encoder=None)

    @classmethod
    def fit(cls, task: Task, settings: StageOneSettings) -> Self:
        lm, pool = LanguageModel.find(settings.lm) if settings.lm else None, task.sample_pool(settings.pool_size)
        if lm and settings.tuned:
            pool = lm.affordable(task.corpus, pool, _POOL_TOKENS, LEAST_POOL, task.seed)
        task = replace(task, pool=pool)
        outcome = best_round(cls.kind, task, StageFeatures.fit(task, settings, lm), settings)
        run, details = outcome.run, outcome.details
        details["input_width"] = run.coded.inputs.values.shape[1]
        if lm:
            details |= {"lm": lm.name, "lm_revision": lm.revision, "derived_from_corpus": lm.adapted}
        if teacher := run.features.teacher:
            details["taught_by"] = [asdict(encoder) for encoder in teacher.features.encoders]
        bias, reference = run.bias, None
        if run.head:  # the stages learn from answers that lean, but their scores must not
            bias = bias - lean_for(run.head.typical, task.multi_label)
            reference = Reference(run.head.draw, task.pool, run.head.typical, run.head.shares)
        return cls(
            replace(run.features, teacher=None),
            outcome.stages,
            np.array([outcome.inverse_temperature]),
            bias,
            reference,
            details,
        )

    def scores(self, corpus: Corpus, rows: Rows) -> Floats:
        scores = np.vstack([self.stages.scores(self.features.transform(corpus, some)) for some in slices(rows)])
        return scores * self.inverse_temperature + self.bias

    def save(self, folder: Path) -> None:
        self.features.save(folder)
        self.stages.save(folder)
        save_file({"sharpness": self.inverse_temperature, "bias": self.bias}, folder / _CALIBRATION)

    @classmethod
    def load(cls, folder: Path, settings: StageOneSettings) -> Self:
        features, stored = StageFeatures.load(folder), load_file(folder / _CALIBRATION)
        return cls(features, cls.kind.load(folder, settings, features.multi_label), stored["sharpness"], stored["bias"])


class SSCon(Staged):
    kind = ThreeStages
    presets: ClassVar[dict[str, Any]] = presets_of(SSConSettings(), hidden=384, pairs=6_000_000)

    def around_stage_two(self, corpus: Corpus, rows: Rows) -> tuple[Vectors, Vectors]:
        """These turns as the contrastive encoder gets them, and as it gives them."""
        assert isinstance(self.stages, ThreeStages)
        inputs = self.features.transform(corpus, rows)
        return inputs.values, self.stages.embed(inputs)
