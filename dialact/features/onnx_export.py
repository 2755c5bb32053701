"""Export the first layers of a BERT model as an int8 ONNX graph.

The graph is laid out straight from the transformers checkpoint: that takes under a second, needs no torch, and gives
fused attention and one scale per token, which the stock exporter and quantiser do not.
"""

import json
import shutil
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from dialact.features.encoders import Encoder, tuned_weights
from dialact.features.pretrained import locate

_FUSED = ("MatMulIntegerToFloat", "MultiHeadAttention", "SkipLayerNormalization", "BiasGelu")
_WEIGHT_STEPS = 63  # seven bits: with eight, sums of products saturate on AVX2


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._numbers = count()

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node; an input is another node's name or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{next(self._numbers)}"
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def quantise(self, tokens: str) -> tuple[str, str]:
        """Each token gets a scale of its own, so that its vector never depends on its batch mates."""
        largest = self.op("ReduceMax", self.op("Abs", tokens), axes=[-1])
        scale = self.op("Div", self.op("Max", largest, np.float32(1e-6)), np.float32(127))
        return self.op("QuantizeLinear", self.op("Div", tokens, scale), np.float32(1), np.uint8(128)), scale

    def project(self, quantised: tuple[str, str], weight: np.ndarray) -> str:
        tokens, scale = quantised
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_STEPS
        whole = np.round(weight.T / steps).astype(np.int8)
        return self.op(
            "Mul", self.op("MatMulIntegerToFloat", tokens, whole, np.float32(1), steps, np.uint8(128)), scale
        )

    def save(self, path: Path, output: str, width: int) -> None:
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("words", TensorProto.FLOAT, ["turns", "tokens", width])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["turns", "width"])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)

    def _constant(self, value: Any) -> str:
        name = f"constant{next(self._numbers)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def export_bert(encoder: Encoder, folder: Path) -> None:
    source, tuned = locate(encoder.model, encoder.revision)[0], tuned_weights(encoder)
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    epsilon, graph = config["layer_norm_eps"], Graph()
    with safe_open(source / "model.safetensors", framework="numpy") as checkpoint:

        def tensor(name: str) -> np.ndarray:
            return tuned[name] if name in tuned else checkpoint.get_tensor(name)

        def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
            return tensor(f"{name}.weight"), tensor(f"{name}.bias")

        def add_and_normalise(name: str, update: str, state: str) -> str:
            weight, bias = pair(f"{name}.dense")
            update = graph.project(graph.quantise(update), weight)
            return graph.op("SkipLayerNormalization", update, state, *pair(f"{name}.LayerNorm"), bias, epsilon=epsilon)

        # The word table stays outside the graph and is mapped from disk, so start-up reads only the words in use.
        words, positions, types = (
            tensor(f"embeddings.{name}_embeddings.weight") for name in ("word", "position", "token_type")
        )
        np.save(folder / "words.npy", words)
        length = graph.op("Shape", "words", start=1, end=2)
        state = graph.op("Add", "words", graph.op("Slice", positions + types[0], np.array([0]), length))
        state = graph.op("LayerNormalization", state, *pair("embeddings.LayerNorm"), epsilon=epsilon)
        for layer in (f"encoder.layer.{number}" for number in range(encoder.layers)):
            weights, biases = zip(
                *(pair(f"{layer}.attention.self.{n}") for n in ("query", "key", "value")), strict=True
            )
            quantised = graph.quantise(state)
            attended = graph.op(
                "MultiHeadAttention",
                *(graph.project(quantised, weight) for weight in weights),
                np.concatenate(biases),
                num_heads=config["num_attention_heads"],
            )
            state = add_and_normalise(f"{layer}.attention.output", attended, state)
            weight, bias = pair(f"{layer}.intermediate.dense")
            inner = graph.op("BiasGelu", graph.project(graph.quantise(state), weight), bias)
            state = add_and_normalise(f"{layer}.output", inner, state)
    graph.save(folder / "model.onnx", graph.op("ReduceMean", state, axes=[1], keepdims=0), config["hidden_size"])
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
