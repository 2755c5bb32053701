"""Encoders by name, pinned to a revision."""

import hashlib
import json
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from dialact.encoders.pretrained import lasting_name, revision_of
from dialact.errors import InputError
from dialact.store import models
from dialact.store.manifest import checksum, reference

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENGLISH_ONLY = ("fast", "accurate")

TUNED_LAYOUT, TUNED_WEIGHTS = "tuned.json", "tuned.safetensors"

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Encoder:
    model: str
    revision: str
    kind: str  # the mean state of a "bert" or "causal" model's layer, or a "sentence" model's own embedding
    layers: int = 0
    tuned: str = ""  # the checksum of a stored transformer model's weights, which replace the pretrained ones

    def key(self, device: str) -> str:
        """Names this encoder's vectors in caches. The runtimes differ slightly, so each has its own."""
        return hashlib.sha256(repr((astuple(self), device, _RECIPES.get(self.kind, 1))).encode()).hexdigest()[:16]


_RECIPES = {"causal": 3}  # raise a kind's whenever its vectors change, so that no stale vector is read
# The last layers encode what a turn is about; what it does is clearer lower down, and cheaper to reach.
NAMED = {
    "fast": [(MINILM, "bert", 2)],
    "accurate": [(MINILM, "bert", 5), (SMOLLM, "causal", 15)],
    "multilingual": [(MULTILINGUAL, "bert", 4)],
}


def find_encoders(name: str) -> tuple[Encoder, ...]:
    """What --encoder NAME means. The first encoder reads every turn; any others add their view of the turn to code."""
    if name not in NAMED and models.matching(name):
        return (_tuned_encoder(models.find(name)),)
    parts = NAMED.get(name) or [(lasting_name(name), "sentence", 0)]
    return tuple(Encoder(model, revision_of(model), kind, layers) for model, kind, layers in parts)


def find_encoder(name: str) -> Encoder:
    """For methods that take one vector a turn: the last of `find_encoders`, which is the richest."""
    return find_encoders(name)[-1]


def tuned_weights(encoder: Encoder) -> dict[str, np.ndarray]:
    """The weights that replace pretrained ones, by their names in transformers."""
    if not encoder.tuned:
        return {}
    for folder in models.stored():
        if (folder / TUNED_WEIGHTS).exists() and checksum(folder / TUNED_WEIGHTS) == encoder.tuned:
            return {name.removeprefix("bert."): value for name, value in load_file(folder / TUNED_WEIGHTS).items()}
    raise InputError(
        "This model's encoder is a transformer model that is not stored here (`dialact models show` names it). "
        "Add it with `dialact models import`, or train again with another --encoder."
    )


def _tuned_encoder(folder: Path) -> Encoder:
    if not (folder / TUNED_LAYOUT).exists():
        raise InputError(f"{reference(folder)} cannot be an --encoder: only models of --method transformer can.")
    base = Encoder(**json.loads((folder / TUNED_LAYOUT).read_bytes())["encoder"])
    return replace(base, tuned=checksum(folder / TUNED_WEIGHTS))
