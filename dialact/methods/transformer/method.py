"""The encoder fine-tuned end to end, for schemes with many thousands of codes."""

import json
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from dialact import progress
from dialact.data.table import Rows
from dialact.encoders.registry import TUNED_LAYOUT, TUNED_WEIGHTS, Encoder, Vectors, find_encoders
from dialact.encoders.runtimes import on_cpu
from dialact.errors import InputError
from dialact.features.blocks import EXCHANGE
from dialact.features.corpus import Corpus
from dialact.features.space import Features
from dialact.methods.calibration import Floats
from dialact.methods.protocol import Method, Settings, Task
from dialact.methods.transformer.curriculum import Curriculum
from dialact.methods.transformer.input import read_in_context
from dialact.methods.transformer.on_cpu import OnCpu, graph_of
from dialact.methods.transformer.settings import TransformerSettings

if TYPE_CHECKING:
    from dialact.methods.transformer.network import OnTorch

_GRAPH = "network.onnx"
_LEAN_POWER = 0.15
_SIGN_GAIN = 20  # only the head sees a sign, and its weights move little at this learning rate
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.08, 2000


class Transformer(Method):
    presets: ClassVar[dict[str, Any]] = {"default": TransformerSettings()}
    details: dict[str, Any] = {"derived_from_corpus": True}

    def __init__(self, encoder: Encoder, features: Features, weights: dict[str, Vectors]) -> None:
        self._encoder, self._features, self._weights = encoder, features, weights
        self._runners: dict[str, OnCpu | OnTorch] = {}

    @cached_property
    def _graph(self) -> bytes:
        return graph_of(self._encoder, self._weights)

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        return on_cpu(self._features.encoders[0]).look_up(texts)[0]

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return (self._encoder, *self._features.encoders)

    @classmethod
    def lean_power(cls, settings: Settings) -> float:
        return _LEAN_POWER

    @classmethod
    def fit(cls, task: Task, settings: TransformerSettings) -> Self:
        if len(find_encoders(settings.encoder)) > 1:
            raise _untunable(settings.encoder)
        held = _to_hold_out(task)
        rest = replace(task, rows=np.delete(task.rows, held), targets=np.delete(task.targets, held, 0))
        size = settings.examples_from(len(rest.rows))
        model = cls.taught(task, Curriculum.of_codes(rest, size), settings)
        if len(held):
            model.held_out = model.scores(task.corpus, task.rows[held]), task.targets[held]
        return model

    @classmethod
    def taught(cls, task: Task, shown: Curriculum, settings: TransformerSettings) -> Self:
        from dialact.methods.transformer.network import learn

        base = tunable(settings.encoder)
        features = Features.fit(task.corpus, shown.rows, settings.encoder, ("bag structure", *EXCHANGE))
        features.weight[len(features.weight) - len(features.signs) :] *= _SIGN_GAIN
        model = cls(replace(base, layers=settings.layers), features, {})
        model._weights = learn(task, shown, model._encoder, features, model._tokens, settings)
        return model

    def scores(self, corpus: Corpus, rows: Rows) -> Floats:
        inputs, structure = read_in_context(corpus, rows, self._tokens), self._features.transform(corpus, rows)
        with progress.bar("Coding turns", len(rows)) as advance:
            return self._runner(corpus.devices.exported).scores(inputs, structure, advance).astype(float)

    def _runner(self, device: str) -> "OnCpu | OnTorch":
        if device in self._runners:
            return self._runners[device]
        if device == "cpu":
            _, words = on_cpu(self._features.encoders[0]).look_up([])
            return self._runners.setdefault(device, OnCpu(self._graph, words, self._weights))
        from dialact.methods.transformer.network import OnTorch

        return self._runners.setdefault(device, OnTorch(self._encoder, self._weights, len(self._features.mean), device))

    def save(self, folder: Path) -> None:
        self._features.save(folder)
        save_file(self._weights, folder / TUNED_WEIGHTS)
        (folder / _GRAPH).write_bytes(self._graph)
        (folder / TUNED_LAYOUT).write_text(json.dumps({"encoder": asdict(self._encoder)}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, settings: TransformerSettings) -> Self:
        layout = json.loads((folder / TUNED_LAYOUT).read_bytes())
        model = cls(Encoder(**layout["encoder"]), Features.load(folder), load_file(folder / TUNED_WEIGHTS))
        if (folder / _GRAPH).exists():  # which 0.1.0 did not store
            model._graph = (folder / _GRAPH).read_bytes()
        return model


def tunable(name: str) -> Encoder:
    base = find_encoders(name)[0]
    if base.kind != "bert" or base.tuned:
        raise _untunable(name)
    return base


def _untunable(name: str) -> InputError:
    return InputError(f"The method transformer cannot tune {name}. Use --encoder fast or multilingual.")


def _to_hold_out(task: Task) -> Rows:
    """Examples to calibrate on, where there are some to spare, and never a code's first. Training makes it too sure."""
    if len(task.rows) <= Transformer.outdoes_reference_above:
        return np.arange(0)
    spare = np.delete(np.arange(len(task.rows)), task.targets.argmax(axis=0))
    return np.random.default_rng(task.seed).permutation(spare)[: min(int(_HELD_OUT_SHARE * len(spare)), _MOST_HELD_OUT)]
