"""A lesson that is present twice: counted twice if nobody notices, and perhaps coded in two ways."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from dialact import progress
from dialact.data.dataset import Dataset
from dialact.data.identity.alignment import NOWHERE, lines, match
from dialact.data.identity.wording import TELLING, plain
from dialact.data.scheme import canonical
from dialact.data.table import Mask, Rows, each_array
from dialact.errors import InputError

# What file managers and a second reading add to a name.
_COPY_MARKS = re.compile(
    r"^(.*/)?(copy of )?|\.[a-z]\w{1,3}$|[\s_-]*(copy|kopie|copie|copia)( ?\(?\d+\)?)?$|\s*\(\d+\)$|\+$"
)
_SHOWN = 3
_FEWEST_REPEATS, _REPEATED = 8, 0.5  # of a dialogue's telling turns, to show that it was pasted twice
_VERBATIM = 0.1  # fewer exact repeats than this share rule that out, at little cost
_A_LESSON, _NEGLIGIBLE = 20, 0.01  # turns, and share of all: a copy below both is not worth a refusal
_DRIFT = 0.2  # of a copy's length, by which inserted and removed lines may shift a turn


def check_copies(dataset: Dataset) -> None:
    """Refuse dialogues that say the same under the same name: a table among its sources, or a lesson pasted twice.

    Those with unlike names may be two records of one exchange that both belong, so they are only named.
    """
    names = pd.Series(dataset.turns["dialogue"].unique())
    stems = pd.Series([_COPY_MARKS.sub("", name.casefold()) for name in names])
    groups = pd.Series([dataset.groups[rows[0]] for rows in dataset.dialogues])
    if listed := _listed(names, [stems, groups]):
        raise InputError(
            f"Some dialogues are copies of each other, so their turns would count twice: {listed}. Keep one of each; "
            "if a table lies among the files that it was made from, name only one or the other. If they do belong, "
            "add --keep-copies."
        )
    if again := [copy for rows in dataset.dialogues for copy in _copies_in(rows, dataset.texts)[1:]]:
        found = f"A dialogue starts over at {dataset.name(np.array([copy[0] for copy in again]))}, as if pasted twice"
        if max(map(len, again)) >= _A_LESSON or sum(map(len, again)) >= _NEGLIGIBLE * len(dataset):
            raise InputError(
                f"{found}, so its turns would count twice. Delete one of the copies. If it was really said twice, "
                "add --keep-copies."
            )
        progress.warn(f"{found}, and both copies count.")
    if listed := _listed(names, [groups]):
        progress.warn(f"Some dialogues largely repeat each other, and each of them counts: {listed}.")


def _listed(names: pd.Series, keys: list[pd.Series]) -> str:
    """The first sets of names that share their keys."""
    alike = pd.concat(keys, axis=1).duplicated(keep=False)
    sets = [" and ".join(map(repr, own[:_SHOWN])) for _, own in names[alike].groupby([key[alike] for key in keys])]
    return "; ".join(sets[:_SHOWN]) + f"; and {len(sets) - _SHOWN:,} more" * (len(sets) > _SHOWN)


def disputed(dataset: Dataset, cells: pd.Series) -> Mask:
    """The turns that have one code in a dialogue and another in its duplicate."""
    found = np.zeros(len(dataset), dtype=bool)
    codes = each_array(canonical, cells)
    members: defaultdict[int, list[Rows]] = defaultdict(list)
    for at in np.unique(dataset.dialogue[codes != ""]):
        members[dataset.groups[dataset.dialogues[at][0]]] += _copies_in(dataset.dialogues[at], dataset.texts)
    for first, *others in (sorted(own, key=len, reverse=True) for own in members.values()):
        for other in others:
            places = match(lines(dataset, other), lines(dataset, first)).places
            rows, twins = other[places != NOWHERE], first[places[places != NOWHERE]]
            clash = (codes[rows] != codes[twins]) & (codes[rows] != "") & (codes[twins] != "")
            found[rows[clash]] = found[twins[clash]] = True
    return found


def is_pasted_twice(dataset: Dataset, dialogue: int) -> bool:
    return len(_copies_in(dataset.dialogues[dialogue], dataset.texts)) > 1


def _copies_in(rows: Rows, texts: np.ndarray) -> list[Rows]:
    """A dialogue, cut where it starts over: most of its telling turns come back, in order, after all of them."""
    if len(rows) < 2 * _FEWEST_REPEATS:
        return [rows]
    long = [text for text in texts[rows].tolist() if len(text) >= TELLING]
    if len(long) - len(set(long)) < max(_FEWEST_REPEATS / 2, _VERBATIM * len(long)):
        return [rows]
    places = defaultdict(list)
    for place, said in enumerate(map(plain, texts[rows].tolist())):
        if len(said) >= TELLING:
            places[said].append(place)
    repeats = np.array([own[:2] for own in places.values() if own[1:]]).reshape(-1, 2)
    if len(repeats) < _FEWEST_REPEATS:
        return [rows]
    # A drill or a chant repeats each line at once, and a scripted call goes round a few of them.
    length = int(np.median(repeats[:, 1] - repeats[:, 0]))
    in_step = np.abs(repeats[:, 1] - repeats[:, 0] - length) <= _DRIFT * length
    if min(in_step.sum(), length) < max(_FEWEST_REPEATS, _REPEATED * len(places)):
        return [rows]
    first, again = repeats[in_step][0]
    return [rows[: again - first], *_copies_in(rows[again - first :], texts)]
