"""A small transformer, taught on the uncoded turns by the slow linear head, which it still asks when in doubt."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from safetensors.numpy import load_file, save_file

from dialact.data.table import Rows
from dialact.encoders.registry import Encoder
from dialact.features.corpus import Corpus
from dialact.features.space import Features, thinned
from dialact.methods.calibration import Floats, lean_for
from dialact.methods.doubt import Doubt
from dialact.methods.linear.method import Linear, LinearSettings
from dialact.methods.protocol import Method, Reference, Task
from dialact.methods.transformer.curriculum import Curriculum
from dialact.methods.transformer.method import Transformer, tunable
from dialact.methods.transformer.settings import TransformerSettings

_TEACHER = "teacher"
_TURNS_FOR_DOUBT = 2000


@dataclass(frozen=True)
class DistilledSettings(TransformerSettings):
    encoder: str = "accurate"
    taught_turns: int = 20_000
    doubted_share: float = 0.15


@dataclass(frozen=True)
class Distilled(Method):
    presets: ClassVar[dict[str, Any]] = {"default": DistilledSettings()}

    student: Transformer
    teacher: Linear
    doubt: Doubt
    reference: Reference | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return tuple(dict.fromkeys([*self.student.encoders, *self.teacher.encoders]))

    @classmethod
    def fit(cls, task: Task, settings: DistilledSettings) -> Self:
        tunable(settings.encoder)
        task = replace(task, pool=task.sample_pool(settings.taught_turns))
        teacher = Linear.fit(
            task, LinearSettings(settings.encoder, settings.examples, settings.pool_size, first_pass=False)
        )
        assert teacher.reference
        lean = lean_for(teacher.reference.probabilities, task.multi_label)
        size = settings.examples_from(len(task.rows) + len(task.pool))
        shown = Curriculum.from_teacher(task, teacher.scores(task.corpus, task.pool), lean, size)
        student = Transformer.taught(task, shown, settings)
        typical = student.scores(task.corpus, thinned(task.pool if len(task.pool) else task.rows, _TURNS_FOR_DOUBT))
        doubt = Doubt.about(settings.doubted_share, typical, lean, task.multi_label)
        details = student.details | {"taught_turns": len(task.pool)}
        return cls(student, teacher, doubt, replace(teacher.reference, own_scores=None), details)

    def scores(self, corpus: Corpus, rows: Rows) -> Floats:
        scores = self.student.scores(corpus, rows)
        in_doubt = self.doubt(scores)
        scores[in_doubt] = (scores[in_doubt] + self.teacher.scores(corpus, rows[in_doubt])) / 2
        return scores

    def save(self, folder: Path) -> None:
        self.student.save(folder)
        self.doubt.save(folder)
        self.teacher.features.save(folder, f"{_TEACHER}_features")
        save_file({"coefficients": self.teacher.coefficients}, folder / f"{_TEACHER}.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: DistilledSettings) -> Self:
        features = Features.load(folder, f"{_TEACHER}_features")
        teacher = Linear(features, load_file(folder / f"{_TEACHER}.safetensors")["coefficients"])
        return cls(Transformer.load(folder, settings), teacher, Doubt.load(folder))
