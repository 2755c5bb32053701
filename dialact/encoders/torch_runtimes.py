"""Encoders that run in torch: ours on a GPU, and any sentence-transformers model."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from dialact.encoders.batches import Tokens, equal_lengths
from dialact.encoders.precision import half_precision
from dialact.encoders.pretrained import load_transformer, locate
from dialact.encoders.prompts import pooling_weights, tokenise, width_of
from dialact.encoders.registry import Encoder, Vectors, tuned_weights


def load_bert(encoder: Encoder, **settings: Any) -> Any:
    folder, _ = locate(encoder.model, encoder.revision)
    model = load_transformer(folder, num_hidden_layers=encoder.layers, add_pooling_layer=False, **settings)
    model.load_state_dict(
        {name: torch.from_numpy(value) for name, value in tuned_weights(encoder).items()}, strict=False
    )
    return model


class TorchEncoder:
    def __init__(self, encoder: Encoder, device: str) -> None:
        folder, _ = locate(encoder.model, encoder.revision)
        if encoder.kind == "causal":
            self._model = load_transformer(folder, num_hidden_layers=encoder.layers, use_cache=False).to(device)
            self._model.norm = torch.nn.Identity()  # it belongs after the last layer of all
        else:
            self._model = load_bert(encoder).to(device)
        self._tokens, self._kind = Tokens(folder / "tokenizer.json"), encoder.kind

    def encode(self, texts: list[str], advance: Callable[[float], None]) -> Vectors:
        vectors = np.empty((len(texts), width_of(self._model.config.hidden_size, self._kind)), dtype=np.float32)
        sequences, own = tokenise(self._tokens, texts, self._kind)
        device = self._model.device
        with torch.inference_mode():
            for positions, ids in equal_lengths(sequences, 8192):
                with half_precision(device.type):
                    states = self._model(torch.from_numpy(ids).to(device)).last_hidden_state.float()
                weights = torch.from_numpy(pooling_weights(ids.shape[1], own[positions], self._kind)).to(device)
                vectors[positions] = (weights @ states).flatten(1).cpu().numpy()
                advance(len(positions))
        return vectors


class SentenceModel:
    def __init__(self, encoder: Encoder, device: str) -> None:
        import transformers
        from sentence_transformers import SentenceTransformer

        transformers.logging.disable_progress_bar()
        folder, _ = locate(encoder.model, encoder.revision)
        self._model = SentenceTransformer(str(folder), device=device, local_files_only=True, trust_remote_code=False)

    def encode(self, texts: list[str], advance: Callable[[float], None]) -> Vectors:
        vectors = np.empty((len(texts), self._model.get_embedding_dimension()), dtype=np.float32)
        for positions, _ in equal_lengths(self._model.tokenizer(texts, truncation=True)["input_ids"], 2048):
            batch = [texts[position] for position in positions]
            vectors[positions] = self._model.encode(batch, batch_size=len(batch), show_progress_bar=False)
            advance(len(positions))
        return vectors
