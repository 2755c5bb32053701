"""What an encoder reads for each turn, and which tokens' states make its vector."""

import numpy as np

from dialact.encoders.batches import Tokens
from dialact.encoders.registry import Vectors

_WORDS_BEFORE = 14
_OPENING_TOKENS = 4  # the same in every prompt
_OWN_PART = "\t"  # never in natural text


def in_context(before: str, text: str, new_speaker: bool) -> str:
    """A causal model reads the end of the turn before, so that it can see what this one does in answer."""
    lead = "Reply: " if new_speaker else ""
    return f'A conversation.\n"{" ".join(before.split()[-_WORDS_BEFORE:])}"\n{lead}"{_OWN_PART}{text}"'


def tokenise(tokens: Tokens, texts: list[str], kind: str) -> tuple[list[list[int]], np.ndarray]:
    """Each text's token ids, and how many of them, counted from the end, are the turn's own."""
    if kind != "causal":
        sequences = tokens(texts)
        return sequences, np.array([len(ids) for ids in sequences])
    contexts, own = (tokens(part) for part in zip(*(text.split(_OWN_PART) for text in texts), strict=True))
    return [context + ids for context, ids in zip(contexts, own, strict=True)], np.array([len(ids) for ids in own])


def pooling_weights(length: int, own: np.ndarray, kind: str) -> Vectors:
    """As turns × parts × tokens: the means of tokens' states that make a vector's parts.

    A causal model's are of the turn's own tokens, of its last, which alone saw the whole turn, and of the turn before.
    """
    from_end = np.arange(length, 0, -1)
    is_own = from_end <= own[:, None]
    parts = [is_own]
    if kind == "causal":
        parts += [is_own & (from_end == 1), ~is_own & (np.arange(length) >= _OPENING_TOKENS)]
    weights = np.stack(parts, axis=1).astype(np.float32)
    return weights / weights.sum(axis=2, keepdims=True)


def width_of(states: int, kind: str) -> int:
    return states * (3 if kind == "causal" else 1)
