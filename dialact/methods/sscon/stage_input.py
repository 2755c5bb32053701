"""What SSCon's stages are given for each turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact import progress
from dialact.data.table import Rows
from dialact.encoders.registry import Encoder, Vectors
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.language_model import LanguageModel
from dialact.features.space import Features, thinned
from dialact.methods.calibration import Floats, lean_for, to_probabilities
from dialact.methods.linear.head import Head, fit_head
from dialact.methods.protocol import Task
from dialact.methods.sscon.settings import StageOneSettings
from dialact.methods.sscon.teacher import Teacher

_FILE = "input.safetensors"
_COMPONENTS = 128
_ROWS_FOR_COMPONENTS = 2500
_ROWS_AT_ONCE = 8192
_STATE_WEIGHT = 0.5  # the length of the language model's state, beside our features
# Lengths in the encoder's input: of the features, and of the linear view of the turn and of each neighbour.
_FEATURES, _OWN_VIEW, _NEAR_VIEW = 6, 4, 10


@dataclass(frozen=True)
class StageInput:
    """What the stages are given for some turns."""

    values: Vectors
    start: Floats  # the scores that stage 1 starts from

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, places: Rows) -> "StageInput":
        return StageInput(self.values[places], self.start[places])

    @staticmethod
    def join(*parts: "StageInput") -> "StageInput":
        return StageInput(np.vstack([part.values for part in parts]), np.vstack([part.start for part in parts]))


@dataclass(frozen=True)
class StageFeatures:
    """The paper's is [H; S]: a language model's state and a sentence embedding.

    Ours is the main components of the tuned features, with a linear head's view of the turn and its two neighbours.
    Trees learn little from a few dozen examples in thousands of dimensions, and much from such a summary.
    """

    features: Features
    lm: LanguageModel | None
    arrays: dict[str, np.ndarray]
    codes: int
    multi_label: bool
    teacher: Teacher | None = None  # which is not stored

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return self.features.encoders + (self.lm.encoders if self.lm else ())

    @property
    def prior(self) -> Floats:
        """What the codes' shares and the lean add to scores that take all codes as equally common."""
        return self.arrays.get("prior", np.zeros(self.codes))

    @classmethod
    def fit(cls, task: Task, settings: StageOneSettings, lm: LanguageModel | None) -> Self:
        """All that needs no codes."""
        teacher = Teacher.fit(task, settings)  # first, as its encoder may be missing
        corpus, rows = task.corpus, np.concatenate([task.rows, task.pool])
        features = Features.fit(corpus, rows, settings.encoder, *([] if settings.tuned else [("turn",)]))
        every, rows = rows, thinned(rows, _ROWS_FOR_COMPONENTS)
        arrays = {}
        if lm:
            progress.note(f"Using the language model {lm.name}{'' if lm.adapted else ', which is not adapted'}.")
            near = [corpus.before[every], corpus.after[every]] if settings.tuned else []
            lm.read_ahead(corpus, np.setdiff1d([every, *near], NO_TURN))
            states = lm.states(corpus, rows)
            length = _STATE_WEIGHT if settings.tuned else 1
            scale = length / np.sqrt(states.shape[1]) / np.maximum(states.std(axis=0), 1e-2)
            arrays = {"state_mean": states.mean(axis=0), "state_scale": scale.astype(np.float32)}
        plain = cls(features, lm, arrays, len(task.codes), task.multi_label)
        if not settings.tuned:
            return plain
        basis = _main_components(plain._wide(corpus, rows), task.seed)
        return replace(plain, arrays=arrays | {"basis": basis}, teacher=teacher)

    def with_head(self, task: Task, draw: str) -> tuple[Self, StageInput, Head | None]:
        """These features with the linear view learnt from a task's codes, the coded turns' input, and that head.

        The view takes each turn as if that one's code were unknown, or the stages would learn to trust it alone.
        Thousands of examples are taken as they are, since one among so many hardly moves the head.
        """
        if "basis" not in self.arrays:
            return self, self.transform(task.corpus, task.rows), None
        pool = self._wide(task.corpus, task.pool)
        head = fit_head(
            lambda some: self._wide(task.corpus, task.rows[some]), task.targets, pool, task.multi_label, draw, rounds=0
        )
        if self.teacher:
            head = self.teacher.teach(head, pool, task, draw)
        lean, coefficients = lean_for(head.typical, task.multi_label), head.coefficients.copy()
        coefficients[-1] += lean
        whole = replace(self, arrays=self.arrays | {"head": coefficients, "prior": head.prior + lean})
        left_out = head.left_out + lean if len(head.left_out) == len(task.rows) else None
        return whole, whole._summarise(task.corpus, task.rows, left_out), head

    def transform(self, corpus: Corpus, rows: Rows) -> StageInput:
        if "basis" in self.arrays:
            return self._summarise(corpus, rows)
        return StageInput(_FEATURES * self._wide(corpus, rows), np.zeros((len(rows), self.codes)))

    def _summarise(self, corpus: Corpus, rows: Rows, left_out: Floats | None = None) -> StageInput:
        near = np.stack([rows, corpus.before[rows], corpus.after[rows]])
        needed, places = np.unique(np.where(near == NO_TURN, rows, near), return_inverse=True)
        # In double precision, so that the size of a batch cannot tip a turn over a tree's threshold.
        onto = np.hstack([self.arrays["head"][:-1], self.arrays["basis"]], dtype=float)
        projected = np.vstack([chunk @ onto for chunk in self._chunks(corpus, needed)])
        scores = projected[:, : self.codes] + self.arrays["head"][-1]
        if left_out is not None:
            scores[places[0]] = left_out
        views = (to_probabilities(scores, self.multi_label)[places] - 1 / self.codes) * (near != NO_TURN)[..., None]
        parts = [_FEATURES * projected[places[0], self.codes :], _OWN_VIEW * views[0], *(_NEAR_VIEW * views[1:])]
        return StageInput(np.hstack(parts, dtype=np.float32), scores[places[0]] - self.prior)

    def _wide(self, corpus: Corpus, rows: Rows) -> Vectors:
        width = self.features.width + len(self.arrays.get("state_mean", ()))
        return np.vstack([np.empty((0, width), dtype=np.float32), *(self._chunks(corpus, rows) if len(rows) else ())])

    def _chunks(self, corpus: Corpus, rows: Rows) -> Iterator[Vectors]:
        if not self.lm:
            yield from self.features.chunks(corpus, rows)
            return
        for some in slices(rows):
            states = (self.lm.states(corpus, some) - self.arrays["state_mean"]) * self.arrays["state_scale"]
            yield np.hstack([states, self.features.transform(corpus, some)])

    def save(self, folder: Path) -> None:
        self.features.save(folder)
        if self.lm:
            self.lm.save(folder)
        arrays = self.arrays | {"scheme": np.array([self.codes, self.multi_label])}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / _FILE)
        codes, multi_label = arrays.pop("scheme").tolist()
        lm = LanguageModel.load(folder) if "state_mean" in arrays else None
        return cls(Features.load(folder), lm, arrays, codes, bool(multi_label))


def slices(rows: Rows) -> list[Rows]:
    """Few enough rows at a time to keep memory small, and enough to encode them quickly."""
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def _main_components(centred: Vectors, seed: int) -> Vectors:
    """By subspace iteration (Halko et al., 2011), which takes a tenth of the time of a full decomposition."""
    basis = np.random.default_rng(seed).standard_normal((centred.shape[1], _COMPONENTS), dtype=np.float32)
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2].T
