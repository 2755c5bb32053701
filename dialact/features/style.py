"""How talk is written down, in four figures that hold no speech, and where a transcript departs from them."""

import re
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dialact.data.table import Rows
from dialact.features.corpus import NO_TURN, Corpus
from dialact.features.space import thinned

Style = dict[str, float]

_FIGURES = ("punctuated", "questions", "log_words", "replies")
_MARK = re.compile(r"[?!。！，、،।]|[.,](?!\d)")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}")
_SAMPLE, _SAMPLE_OF_DIALOGUE = 2000, 400  # turns
_CHANCE = 1e-9  # of so few marks if turns were independent. They are far from it, since each writer has habits
_BARE_BY_CHANCE = 0.01  # laxer, since marks put into talk that needed none do little harm
_USUAL, _RARE = 0.85, 0.05  # shares of turns with a mark
_LEAST_TURNS, _TIMES_LONGER = 30, 3
_LEAST_TURNS_IF_SHORTER = 100  # a few dozen curt answers in a row are ordinary


def style_of(corpus: Corpus, rows: Rows) -> Style:
    means = _measure(corpus, thinned(rows, _SAMPLE)).mean(axis=0)
    return dict(zip(_FIGURES, means.round(3).tolist(), strict=True))


def departures(learnt: Style, corpus: Corpus, rows: Rows) -> dict[str, list[int]]:
    """Each way in which these turns are unlike those learnt, with the dialogues that show it."""
    rows = rows[np.argsort(corpus.dialogue[rows], kind="stable")]
    dialogues, starts = np.unique(corpus.dialogue[rows], return_index=True)
    measured = [_measure(corpus, thinned(own, _SAMPLE_OF_DIALOGUE)) for own in np.split(rows, starts[1:])]
    if way := _departure(learnt, np.vstack(measured)):  # short dialogues say little one by one
        return {way: dialogues.tolist()}
    found: dict[str, list[int]] = {}
    for dialogue, own in zip(dialogues.tolist(), measured, strict=True):
        if way := _departure(learnt, own):
            found.setdefault(way, []).append(dialogue)
    return found


def bare_dialogues(corpus: Corpus, dialogues: Rows, usual: float) -> list[int]:
    """Those with next to no punctuation, where this share of turns usually has some."""

    def is_bare(rows: Rows) -> bool:
        marked = filter(None, map(_MARK.search, corpus.written[rows]))
        allowed = int(len(rows) * usual / 20)
        return (1 - usual) ** len(rows) < _BARE_BY_CHANCE and next(islice(marked, allowed, None), None) is None

    return [dialogue for dialogue in dialogues.tolist() if is_bare(corpus.dialogues[dialogue])]


def _measure(corpus: Corpus, rows: Rows) -> NDArray[np.float64]:
    figures = [
        (bool(_MARK.search(text)), "?" in text, (text if text.isascii() else _UNSPACED.sub(" ", text)).count(" ") + 1)
        for text in corpus.texts(rows)
    ]
    measured = np.column_stack([figures, corpus.speaker_changed[rows] & (corpus.before[rows] != NO_TURN)]).astype(float)
    measured[:, 2] = np.log(measured[:, 2])
    return measured


def _departure(learnt: Style, measured: NDArray[np.float64]) -> str:
    turns, (marks, questions, length, replies) = len(measured), measured.mean(axis=0)

    def lacks(found: float, usual: float) -> bool:
        return found <= usual / 20 and (1 - min(usual, 0.95)) ** turns < _CHANCE

    if lacks(marks, learnt["punctuated"]) and learnt["punctuated"] > 2 * _RARE:
        return f"next to no punctuation, where {learnt['punctuated']:.0%} of the turns learnt had some"
    if lacks(questions, learnt["questions"]) and not questions and learnt["questions"] > 2 * _RARE:
        return f"no question marks, where {learnt['questions']:.0%} of the turns learnt had one"
    if lacks(replies, usual := learnt.get("replies", 0)) and usual > 2 * _RARE:
        return f"next to no change of speaker, where {usual:.0%} of the turns learnt followed someone else's"
    if turns < _LEAST_TURNS:
        return ""
    if marks > _USUAL and learnt["punctuated"] < _RARE:
        return "punctuation, where the turns learnt had next to none"
    longer = length - learnt["log_words"]
    doubt = 2 * measured[:, 2].std() / turns**0.5
    if abs(longer) - doubt > np.log(_TIMES_LONGER) and (longer > 0 or turns >= _LEAST_TURNS_IF_SHORTER):
        return f"turns over {_TIMES_LONGER} times {'longer' if longer > 0 else 'shorter'} than those learnt"
    return ""
