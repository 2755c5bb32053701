"""The tuned CPU path: a model's first layers in ONNX Runtime, with no import of torch."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime

from dialact.encoders.batches import Tokens, equal_lengths
from dialact.encoders.device import thread_count
from dialact.encoders.onnx.files import GRAPH, TOKENIZER, DamageError, WordTable
from dialact.encoders.prompts import pooling_weights, tokenise, width_of
from dialact.encoders.registry import Encoder, Vectors
from dialact.store.atomic import drafting, flush
from dialact.store.cache import exporting
from dialact.store.home import private_folder

Result = TypeVar("Result")

_BATCH_TOKENS = 768  # larger batches are no quicker, and leave a core idle at the end


class Session:
    def __init__(self, graph: Path | bytes) -> None:
        onnxruntime.disable_telemetry_events()  # for Windows' own tracing, which the environment does not switch off
        options = onnxruntime.SessionOptions()
        # Whole batches side by side keep cores busier than sharing each small operation between them.
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def states(self, words: Vectors) -> Vectors:
        """From word vectors as turns × tokens × width."""
        return self._session.run(None, {"words": words})[0]


def in_batches(
    sequences: list[list[int]], run: Callable[[list[int], np.ndarray], None], advance: Callable[[float], None]
) -> None:
    """Call `run` on every core, with the positions and the ids of sequences of one length."""
    batches = list(equal_lengths(sequences, _BATCH_TOKENS))
    with ThreadPoolExecutor(thread_count()) as pool:
        for (positions, _), _ in zip(batches, pool.map(lambda batch: run(*batch), batches), strict=True):
            advance(len(positions))


class OnnxEncoder:
    """Exports the encoder on first use, and again whenever the export is found damaged."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._key = encoder, encoder.key("cpu")
        self._opened: _Export | None = None

    def encode(self, texts: list[str], advance: Callable[[float], None]) -> Vectors:
        return self._using(lambda export: export.encode(texts, advance))

    def look_up(self, texts: list[str]) -> tuple[list[list[int]], Vectors]:
        """Each text's token ids, and the word table that they index."""
        return self._using(lambda export: (export.tokenise(texts)[0], export.words.rows))

    def _using(self, use: "Callable[[_Export], Result]") -> Result:
        with suppress(DamageError):
            self._opened = self._opened or _Export(self._folder(), self._encoder.kind)
            return use(self._opened)
        self._opened = None  # Windows cannot replace a file that is mapped
        _rebuild(self._encoder, self._folder())
        self._opened = _Export(self._folder(), self._encoder.kind)
        return use(self._opened)

    def _folder(self) -> Path:
        return private_folder("cache", "encoders") / self._key


class _Export:
    def __init__(self, folder: Path, kind: str) -> None:
        self.words, self._kind = WordTable(folder), kind
        self._session = Session(folder / GRAPH)
        self._tokens = Tokens(folder / TOKENIZER, by_word=kind == "bert")

    def tokenise(self, texts: list[str]) -> tuple[list[list[int]], np.ndarray]:
        sequences, own = tokenise(self._tokens, texts, self._kind)
        self.words.check(list(set(chain.from_iterable(sequences))))
        return sequences, own

    def encode(self, texts: list[str], advance: Callable[[float], None]) -> Vectors:
        words = self.words.rows
        vectors = np.empty((len(texts), width_of(words.shape[1], self._kind)), dtype=np.float32)
        sequences, own = self.tokenise(texts)

        def run(positions: list[int], ids: np.ndarray) -> None:
            weights = pooling_weights(ids.shape[1], own[positions], self._kind)
            vectors[positions] = (weights @ self._session.states(words[ids])).reshape(len(ids), -1)

        in_batches(sequences, run, advance)
        return vectors


def _rebuild(encoder: Encoder, folder: Path) -> None:
    from dialact.encoders.onnx.export import export

    with exporting():
        with suppress(DamageError):  # unless another job has mended it meanwhile
            WordTable(folder).check()
            return
        with drafting(folder, folder.parent, private=True) as draft:
            export(encoder, draft)
            folder.mkdir(mode=0o700, exist_ok=True)
            for path in draft.iterdir():  # one by one, so that a job that is opening them never misses one
                flush(path)
                path.replace(folder / path.name)
