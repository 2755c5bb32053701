"""A slow encoder's head, which the quick features learn to imitate on the uncoded turns. Labelling never needs it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dialact import progress
from dialact.data.table import Rows
from dialact.encoders.registry import Vectors
from dialact.errors import InputError
from dialact.features.space import Features
from dialact.methods.linear.head import Head, fit_head
from dialact.methods.linear.ridge import apply, imitate
from dialact.methods.protocol import Task
from dialact.methods.sscon.settings import StageOneSettings

# A small pool can pass on little, and beside many examples it adds little.
_LEAST_POOL, _MOST_EXAMPLES = 1000, 1000
_PENALTY = 0.1
_WAY_OUT = "--preset quick leaves that out."


def has_teacher(task: Task, settings: StageOneSettings) -> bool:
    """Only the quick English encoder has a better one to learn from."""
    pays = min(len(task.pool), settings.pool_size) >= _LEAST_POOL and len(task.rows) <= _MOST_EXAMPLES
    return pays and settings.tuned and settings.encoder == "fast" and not settings.lm


@dataclass(frozen=True)
class Teacher:
    features: Features
    examples: Rows
    coded: Vectors
    pool: Vectors

    @classmethod
    def fit(cls, task: Task, settings: StageOneSettings) -> Self | None:
        """All that needs no codes."""
        if not (name := settings.teacher_encoder) or not has_teacher(task, settings):
            return None
        progress.note(f"The {name} encoder reads {len(task.pool):,} uncoded turns, to teach the quick one. {_WAY_OUT}")
        rows = np.concatenate([task.rows, task.pool])
        try:
            features, matrix = Features.fit_transform(task.corpus, rows, rows, name)
        except InputError as error:
            raise InputError(f"{error} It is part of the {name} encoder, which teaches. {_WAY_OUT}") from error
        return cls(features, task.rows, *np.split(matrix, [len(task.rows)]))

    def teach(self, pupil: Head, pool: Vectors, task: Task, draw: str) -> Head:
        """The teacher's head for the task's examples, with coefficients for the `pool` features of the pupil's."""
        coded = self.coded[np.isin(self.examples, task.rows)]
        own = fit_head(coded.__getitem__, task.targets, self.pool, task.multi_label, draw, rounds=0)
        missed = apply(own.coefficients.astype(np.float32), self.pool) - apply(
            pupil.coefficients.astype(np.float32), pool
        )
        return replace(own, coefficients=pupil.coefficients + imitate(pool, missed, _PENALTY))
