"""Encoders by name, pinned to a revision, and the runtime that each one gets."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import lru_cache
from importlib import import_module
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dialact.features.pretrained import lasting_name, locate

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ONLY = ("fast", "accurate")

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Encoder:
    model: str
    revision: str
    kind: str  # "bert": the mean of an early layer; "sentence": the model's own sentence embedding
    layers: int = 0

    def key(self, device: str) -> str:
        """Names this encoder's vectors in caches. The runtimes differ slightly, so each has its own."""
        return hashlib.sha256(repr((astuple(self), device, _RECIPE)).encode()).hexdigest()[:16]


class Runtime(Protocol):
    def encode(self, texts: list[str], advance: Callable[[float], None]) -> Vectors:
        """A vector for each text, which depends on that text alone."""


_RECIPE = 1  # raise it whenever a runtime's output changes, so that no stale vector is read
# The last layers encode what a turn is about; what it does is clearer lower down, and cheaper to reach.
_NAMED = {"fast": (MINILM, "bert", 2), "multilingual": (MULTILINGUAL, "bert", 4)}
_RUNTIMES = {
    ("bert", "cpu"): "onnx_bert:OnnxBert",
    ("bert", "cuda"): "torch_runtimes:TorchBert",
    ("sentence", "cpu"): "torch_runtimes:SentenceModel",
    ("sentence", "cuda"): "torch_runtimes:SentenceModel",
}


def find_encoder(name: str) -> Encoder:
    """One of our own, or any sentence-transformers model by its name or folder."""
    model, kind, layers = _NAMED.get(name) or (lasting_name(name), "sentence", 0)
    return Encoder(model, locate(model)[1], kind, layers)


@lru_cache(maxsize=4)
def runtime(encoder: Encoder, device: str) -> Runtime:
    module, name = _RUNTIMES[encoder.kind, device].split(":")
    return getattr(import_module(f"dialact.features.{module}"), name)(encoder, device)
