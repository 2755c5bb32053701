"""A Dataset as methods see it: who follows whom, and each text's vectors, computed when first needed."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dialact import progress
from dialact.data.dataset import Dataset
from dialact.data.table import Rows
from dialact.encoders.device import Devices
from dialact.encoders.prompts import in_context
from dialact.encoders.registry import Encoder, Vectors
from dialact.encoders.runtimes import runtime
from dialact.encoders.vector_cache import cached_vectors
from dialact.features.text import natural

NO_TURN = -1
_TEXTS_AT_ONCE = 16_384


class Corpus:
    """Arrays have one entry per row of the table. None of them holds a code, so methods cannot peek."""

    def __init__(self, dataset: Dataset, device: str = "auto", connected: bool = True, labelling: bool = False) -> None:
        """Unless `connected`, the rows are separate examples, and none is another's neighbour."""
        self.connected = connected
        self.devices = Devices(device, labelling)
        self._dataset, self.dialogue, turns = dataset, dataset.dialogue, dataset.turns
        self.text_id, distinct = pd.factorize(turns["text"])
        self._texts = np.array(distinct, dtype=object)
        self._is_natural = np.zeros(len(distinct), dtype=bool)
        self._vectors: dict[Encoder, NDArray[np.float16]] = {}
        self._slots: dict[Encoder, Rows] = {}  # where each input's vector is; 0, which holds zeros, until it has one

        order = dataset.order
        joined = connected & (self.dialogue[order[1:]] == self.dialogue[order[:-1]])
        self.before: Rows = np.full(len(turns), NO_TURN)
        self.after: Rows = np.full(len(turns), NO_TURN)
        self.before[order[1:][joined]] = order[:-1][joined]
        self.after[order[:-1][joined]] = order[1:][joined]

        self.speaker = _speaker_numbers(dataset.speakers, self.dialogue) if connected else np.full(len(turns), -1)
        self.speaker_changed = (self.before == NO_TURN) | (self.speaker != self.speaker[self.before])
        run_start = np.maximum.accumulate(np.where(self.speaker_changed[order], np.arange(len(turns)), 0))
        self.last_by_other: Rows = np.empty(len(turns), dtype=np.intp)
        self.last_by_other[order] = self.before[order[run_start]]
        self.turns_since_other: Rows = np.empty(len(turns), dtype=np.intp)
        self.turns_since_other[order] = np.arange(len(turns)) - run_start + 1
        self.run_length: Rows = np.empty(len(turns), dtype=np.intp)  # the turns in a row that its speaker has there
        self.run_length[order] = np.bincount(run_start)[run_start]

    def __len__(self) -> int:
        return len(self._dataset)

    @property
    def dialogues(self) -> list[Rows]:
        """Each dialogue's rows in spoken order; `dialogue` holds positions in this list."""
        return self._dataset.dialogues

    @cached_property
    def roles(self) -> NDArray[np.object_]:
        """Each turn's role, empty where it is unknown."""
        return self._dataset.roles.to_numpy(dtype=object)

    @cached_property
    def speaker_share(self) -> NDArray[np.float64]:
        """The share of its dialogue's turns that each turn's speaker has."""
        # A dialogue's unnamed turns count as one speaker's.
        own = np.where(self.speaker < 0, len(self) + self.dialogue, self.speaker)
        return np.bincount(own)[own] / np.bincount(self.dialogue)[self.dialogue]

    @cached_property
    def largest_share(self) -> NDArray[np.float64]:
        """For each dialogue, the share of the speaker who has most turns."""
        largest = np.zeros(len(self.dialogues))
        np.maximum.at(largest, self.dialogue, self.speaker_share)
        return largest

    @property
    def written(self) -> NDArray[np.object_]:
        """Each turn's text as the user has it."""
        return self._dataset.texts

    def rewritten(self, rows: Rows, texts: list[str]) -> "Corpus":
        """The same talk, with other words in these turns."""
        written = self.written.copy()
        written[rows] = texts
        corpus = Corpus(
            replace(self._dataset, turns=self._dataset.turns.assign(text=written)), connected=self.connected
        )
        corpus.devices, corpus.roles = self.devices, self.roles  # roles can be told by who asks most
        return corpus

    def texts(self, rows: Rows) -> list[str]:
        """What these turns say, with natural spacing."""
        return self.distinct_texts(self.text_id[rows])

    def distinct_texts(self, ids: Rows) -> list[str]:
        fresh = np.unique(ids[~self._is_natural[ids]])
        self._texts[fresh] = [natural(text) for text in self._texts[fresh]]
        self._is_natural[fresh] = True
        return self._texts[ids].tolist()

    def encode(self, encoder: Encoder, rows: Rows) -> None:
        """Have these turns' vectors ready. One call for many rows is much quicker than many calls."""
        if encoder not in self._slots:
            self._slots[encoder] = np.zeros(len(self), dtype=np.intp)
        inputs, slots = self._inputs(encoder), self._slots[encoder]
        rows = rows[(slots[inputs[rows]] == 0) & (rows != NO_TURN)]
        wanted = rows[np.unique(inputs[rows], return_index=True)[1]]
        if not len(wanted):
            return
        parts = [self._vectors[encoder]] if encoder in self._vectors else []
        with progress.bar("Encoding turns", len(wanted)) as advance:
            for start in range(0, len(wanted), _TEXTS_AT_ONCE):
                some = wanted[start : start + _TEXTS_AT_ONCE]
                texts = self.texts_in_context(some) if encoder.kind == "causal" else self.texts(some)
                vectors = self.text_vectors(encoder, texts, advance)
                parts += [vectors] if parts else [np.zeros_like(vectors[:1]), vectors]
        self._vectors[encoder] = np.concatenate(parts)
        slots[inputs[wanted]] = np.arange(len(self._vectors[encoder]))[-len(wanted) :]

    def vectors(self, encoder: Encoder, rows: Rows) -> Vectors:
        """A vector for each row; zeros for NO_TURN."""
        self.encode(encoder, rows)
        slots = self._slots[encoder][self._inputs(encoder)[rows]] * (rows != NO_TURN)
        return self._vectors[encoder][slots].astype(np.float32)

    def text_vectors(
        self, encoder: Encoder, texts: list[str], advance: progress.Advance = lambda steps: None
    ) -> NDArray[np.float16]:
        """Of any texts, exactly as they are given."""
        devices, kind = self.devices, encoder.kind
        device = devices.light if kind == "bert" else devices.exported if kind == "causal" else devices.heavy
        return cached_vectors(encoder.key(device), texts, lambda new: runtime(encoder, device).encode(new, advance))

    def _inputs(self, encoder: Encoder) -> Rows:
        """A number for each row, shared by rows for which this encoder reads the same."""
        return self._places if encoder.kind == "causal" else self.text_id

    @cached_property
    def _places(self) -> Rows:
        return np.arange(len(self))

    def texts_in_context(self, rows: Rows) -> list[str]:
        before = np.where(self.before[rows] == NO_TURN, "", np.array(self.texts(self.before[rows]), dtype=object))
        return list(map(in_context, before, self.texts(rows), self.speaker_changed[rows]))


def _speaker_numbers(speakers: pd.Series, dialogue: Rows) -> Rows:
    """A number for each speaker of each dialogue, and -1 where the speaker is unknown."""
    spelling, names = pd.factorize(speakers)
    plain = np.array([name.strip(" :").casefold() for name in names], dtype=object)
    numbers = pd.factorize(dialogue * len(names) + pd.factorize(plain)[0][spelling])[0]
    return np.where((plain == "")[spelling], -1, numbers)
