"""What a scheme offers to learn from: its human codes, and the uncoded pool among the roles that it covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dialact import progress
from dialact.data.codes.coding import Coding
from dialact.data.codes.coverage import Coverage
from dialact.data.dataset import Dataset
from dialact.data.identity.copies import disputed, is_pasted_twice
from dialact.data.scheme import code_matrix, fold
from dialact.data.splits import assign_blocks, assign_folds, draw_shots
from dialact.data.table import Mask, Rows
from dialact.errors import InputError, choices
from dialact.features.corpus import Corpus
from dialact.formats.opening import listed
from dialact.methods.protocol import Task

TALK, EXAMPLES = "talk", "examples"
_MOST_SKIPPED = 30  # turns in a row; more than that have not been reached yet


@dataclass(frozen=True)
class Examples:
    coding: Coding
    corpus: Corpus
    codes: tuple[str, ...]
    indicators: Mask  # every turn × codes; all false unless the turn is one of `rows`
    rows: Rows  # coded by a person, and not set aside
    pool: Rows  # uncoded, and of a role that the scheme covers
    ignored: tuple[str, ...]
    coverage: Coverage
    set_aside: dict[str, int]  # how many codes are not learnt from, by reason

    @property
    def dataset(self) -> Dataset:
        return self.coding.dataset

    @property
    def multi_label(self) -> bool:
        return bool((self.indicators[self.rows].sum(axis=1) > 1).any())

    @cached_property
    def groups(self) -> Rows:
        """A number for each turn's dialogue, shared by dialogues that duplicate each other: what splits keep whole."""
        if not self.corpus.connected and self.corpus.dialogue.max() == 0:
            return self.corpus.text_id
        return pd.factorize(self.dataset.groups)[0]

    def folds(self, count: int, seed: int) -> tuple[Rows, str]:
        """Each turn's fold, and what the folds are made of."""
        fold = assign_folds(self.groups, self.rows, count, seed)
        if fold.max() > 0:
            return fold, "whole dialogues" if np.ptp(self.corpus.dialogue[self.rows]) else "single examples"
        first = self.rows
        dialogues = self.dataset.dialogue[self.rows]
        if np.ptp(dialogues) or is_pasted_twice(self.dataset, dialogues[0]):  # a turn goes with its first copy
            _, places, copy_of = np.unique(self.corpus.text_id[self.rows], return_index=True, return_inverse=True)
            first = self.rows[places[copy_of]]
        fold = assign_blocks(self.dataset.order, np.unique(first), count)
        fold[self.rows] = fold[first]
        return fold, "blocks of one dialogue"

    @cached_property
    def unvisited(self) -> Rows:
        """The pool, less the gaps in dialogues that are mostly coded. What a coder skips is unlike the rest."""
        dialogue, place = self.corpus.dialogue, self.dataset.place
        coded, uncoded = (np.bincount(dialogue[some], minlength=len(dialogue)) for some in (self.rows, self.pool))
        gap = np.searchsorted(np.sort(place[self.rows]), place[self.pool]) + dialogue[self.pool] * len(dialogue)
        _, gap, lengths = np.unique(gap, return_inverse=True, return_counts=True)
        skipped = (coded > uncoded)[dialogue[self.pool]] & (lengths[gap] <= _MOST_SKIPPED) & self.corpus.connected
        return self.pool[~skipped]

    def task(self, shots: int | None = None, seed: int = 0, held_out: Mask | None = None) -> Task:
        """What a method may learn from. Its codes are those with an example left, in the order of `codes`."""
        rows, pool = (some if held_out is None else some[~held_out[some]] for some in (self.rows, self.unvisited))
        if shots is not None:
            drawn = rows[draw_shots(self.indicators[rows], shots, seed)]
            rows, pool = drawn, np.sort(np.concatenate([pool, np.setdiff1d(rows, drawn, assume_unique=True)]))
        present = np.any(self.indicators[rows], axis=0)
        codes = tuple(code for code, there in zip(self.codes, present, strict=True) if there)
        return Task(self.corpus, codes, rows, self.indicators[rows][:, present], pool, self.multi_label, seed)


def find_examples(
    coding: Coding, ignore: Sequence[str] = (), device: str = "auto", rows: str | None = None
) -> Examples:
    """`rows` says whether the table is running talk or separate examples, where that is not to be guessed."""
    if rows not in (None, TALK, EXAMPLES):
        raise InputError(f"--rows got {rows!r}. {choices(rows, (TALK, EXAMPLES))}")
    coding.require_human_codes()
    dataset = coding.dataset
    # A codebook's codes stay apart even if they differ only in case.
    codes, indicators = code_matrix(coding.human, list(coding.rules.definitions))
    dropped = ignored_codes(codes, listed(ignore) or coding.rules.ignore)
    names = [code for code, drop in zip(codes, dropped, strict=True) if drop]
    ignored = coding.has_human & ~coding.audit & ~indicators[:, ~dropped].any(axis=1)
    usable = coding.has_human & ~coding.audit & ~ignored
    coverage = coding.coverage_by(usable)
    if usable.any() and coverage.excludes(dataset.roles)[usable].all():
        raise InputError(
            f"The scheme covers {str(coverage)!r} turns, but none of those has a code. {dataset.describe_roles()} "
            "Correct --only-role or the codebook's roles, or say who is who with --role."
        )
    strays, clashes = coding.warn_of_strays(coverage, usable), disputed(dataset, coding.human.where(usable, ""))
    if clashes.any():
        progress.warn(
            f"A dialogue is present twice, with conflicting codes on {dataset.name(clashes, 10)}. Those turns are left "
            "out. Correct them, or keep one of the two."
        )
    usable &= ~strays & ~clashes
    indicators[~usable] = False
    kept = ~dropped & indicators.any(axis=0)
    covered = coverage.applies(dataset.roles) | (dataset.roles == "").all()
    return Examples(
        coding,
        Corpus(dataset, device, connected=rows == TALK if rows else not are_separate_examples(coding)),
        tuple(code for code, keep in zip(codes, kept, strict=True) if keep),
        indicators[:, kept],
        np.flatnonzero(usable),
        np.flatnonzero(~coding.has_human & ~coding.audit & covered),
        tuple(names),
        coverage,
        {
            "audit rows, which are kept for checking the model": int(coding.audit.sum()),
            "codes that a model gave": int(((coding.cells != coding.human) & ~coding.audit).sum()),
            f"turns with an ignored code ({', '.join(names)})": int(ignored.sum()),
        },
    )


def ignored_codes(codes: Sequence[str], ignore: Iterable[str]) -> Mask:
    dropped = np.zeros(len(codes), dtype=bool)
    for name in ignore:
        matches = [code == name if name in codes else fold(code) == fold(name) for code in codes]
        if not any(matches):
            raise InputError(f"--ignore got {name!r}, but no turn has that code. {choices(name, codes)}")
        dropped |= matches
    return dropped


def are_separate_examples(coding: Coding) -> bool:
    """A coding sheet, or examples listed code by code: neighbours there would teach what no real talk shows."""
    steps = coding.turns.groupby("dialogue", sort=False)["turn"].diff().dropna()
    if (coding.drawn != "").all() and (steps != 1).any():
        return True
    cell, cells = pd.factorize(coding.cells)
    return len(cell) >= 3 * len(cells) and bool((np.diff(cell) >= 0).all() and (steps > 0).all())
