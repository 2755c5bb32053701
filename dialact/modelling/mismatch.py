"""Telling the user of talk that a model cannot read, or that is unlike the talk that it learnt from."""

import numpy as np

from dialact import progress
from dialact.data.dataset import Dataset
from dialact.data.table import Rows
from dialact.display.text import count
from dialact.errors import InputError
from dialact.features.corpus import Corpus
from dialact.features.language import foreign_turns, plainly_not_english
from dialact.features.style import departures
from dialact.store.manifest import Manifest

_DIALOGUES_SHOWN = 3


def check_talk(dataset: Dataset, corpus: Corpus, rows: Rows, manifest: Manifest, model: str) -> None:
    """Before these turns are coded. Only a whole dialogue in a language that the model cannot read is refused."""
    if manifest.english_only:
        for dialogue in np.unique(dataset.dialogue[rows]).tolist():
            if plainly_not_english(dataset.texts[dataset.dialogues[dialogue]]):
                raise InputError(
                    f"{_named(dataset, [dialogue])} is not in English, the only language that the model {model} "
                    "reads. Train one with --encoder multilingual, best on turns in this language."
                )
        name_unread(dataset, corpus, rows)
    if style := manifest.details.get("style"):  # which 0.1.0 did not note
        for way, dialogues in departures(style, corpus, rows).items():
            progress.warn(
                f"The talk in {_named(dataset, dialogues)} is unlike what the model {model} learnt from: it has {way}. "
                "Expect more wrong codes. Transcribe it in the same way if you can, or check some of its codes by hand."
            )


def name_unread(dataset: Dataset, corpus: Corpus, rows: Rows) -> None:
    """For an encoder that reads only English."""
    if len(foreign := foreign_turns(corpus, rows)):
        progress.warn(
            f"The model reads only English, but found {count(len(foreign), 'turn')} that may be in another language: "
            f"{dataset.name(foreign)}. Check their codes, or train with --encoder multilingual."
        )


def _named(dataset: Dataset, dialogues: list[int]) -> str:
    names = [repr(dataset.turns["dialogue"].iat[dataset.dialogues[one][0]]) for one in dialogues[:_DIALOGUES_SHOWN]]
    return ", ".join(names) + (f" and {more:,} more" if (more := len(dialogues) - len(names)) else "")
