"""Fitting a method and scoring it on turns that it did not learn from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dialact import progress
from dialact.data.codes.coding import Coding
from dialact.data.scheme import fold
from dialact.data.table import Mask, Rows
from dialact.errors import InputError
from dialact.features.language import needs_multilingual
from dialact.methods import METHODS, method_class, method_settings
from dialact.methods.calibrated import Calibrated
from dialact.methods.calibration import Floats
from dialact.methods.protocol import Task
from dialact.modelling.examples import Examples
from dialact.modelling.fitted import Fitted, Withheld, find_withheld
from dialact.stats.scorecard import Scorecard, scorecard

BEST_MINUTES = 20.0


@dataclass(frozen=True)
class Recipe:
    """A method with its settings, checked against the data."""

    name: str
    settings: Any
    validation: Examples | None = None
    role_limits: bool = True

    def withheld(self, task: Task) -> Withheld:
        return find_withheld(task) if self.role_limits else {}

    def suited(self, task: Task) -> "Recipe":
        return replace(self, settings=method_class(self.name).suited(self.settings, task))

    def fit(self, task: Task) -> Fitted:
        if self.validation:
            task = replace(task, validation=_in_codes_of(task, self.validation))
        return Fitted(Calibrated.fit(self.name, task, self.settings), task.codes, task.multi_label, self.withheld(task))

    def predict_held_out(
        self, examples: Examples, held_out: Mask, shots: int | None, seed: int
    ) -> tuple[Rows, Mask, Floats]:
        """Learn from the rest; give the held-out coded rows, their answers among all the codes, and the confidence."""
        task, rows = examples.task(shots, seed, held_out), examples.rows[held_out[examples.rows]]
        predicted = np.zeros((len(rows), len(examples.codes)), dtype=bool)
        learnt = [examples.codes.index(code) for code in task.codes]
        if len(learnt) > 1:
            predicted[:, learnt], confidence = self.fit(task).answers(examples.corpus, rows)
        else:
            predicted[:, learnt], confidence = True, np.ones(len(rows))
        return rows, predicted, confidence


def method_for(coding: Coding) -> str:
    """Where the user names none."""
    return coding.rules.method or "linear"


def encoder_for(examples: Examples) -> str:
    """Where nobody names one."""
    if any(needs_multilingual(examples.corpus, rows) for rows in (examples.rows, examples.pool)):
        progress.note("This talk is not all in English, so the multilingual encoder is used. --encoder picks another.")
        return "multilingual"
    return "fast"


def minutes_for(best: bool, max_minutes: float | None, others: Mapping[str, Any]) -> float:
    """`others` are the options for methods, of which `--best` takes only one."""
    if not best and max_minutes is not None:
        raise InputError("--max-minutes applies to --best only. Add --best, or leave it out.")
    if not best:
        return math.inf
    if chosen := [name for name, value in others.items() if value is not None and name != "examples"]:
        option = f"--{chosen[0].replace('_', '-')}"
        raise InputError(f"--best chooses the method and its settings itself. Leave out either --best or {option}.")
    if max_minutes is not None and not 0 < max_minutes < math.inf:
        raise InputError(f"--max-minutes got {max_minutes}, but expects a number above 0, such as 60.")
    return max_minutes or BEST_MINUTES


def choose_recipe(
    examples: Examples,
    method: str,
    changes: Mapping[str, Any],
    validation: Examples | None = None,
    role_limits: bool = True,
) -> Recipe:
    """`changes` alter the method's default settings. An encoder is theirs, the codebook's, or the language's."""
    if encoder := examples.coding.rules.encoder:
        changes = {"encoder": encoder, **changes}
    settings = method_settings(method, changes)
    check_codes(examples)
    if examples.multi_label and not method_class(method).takes_multi_label:
        able = ", ".join(name for name in METHODS if method_class(name).takes_multi_label)
        raise InputError(
            f"Some turns have several codes (joined by |), but the method {method} gives each turn one. "
            f"Use a --method that takes multi-label schemes: {able}."
        )
    if "encoder" not in changes and encoder_for(examples) != "fast":
        settings = replace(settings, encoder="multilingual")
    return Recipe(method, settings, validation, role_limits)


def check_codes(examples: Examples) -> None:
    if len(examples.codes) == 1:
        raise InputError(
            f"Only one code, {examples.codes[0]!r}, is there to learn from, but a model needs at least two to choose "
            "between. Give some turns another code, such as 'none' for those where it does not apply."
        )
    if not examples.codes:
        raise InputError(
            f"The column {examples.coding.scheme.name!r} has no codes to learn from (a model's codes, audit rows and "
            "ignored codes do not count). Name another with --label-column, or draw turns with `dialact sample`."
        )


def score(examples: Examples, rows: Rows, predicted: Mask, confidence: Floats, overlap: float = 0) -> Scorecard:
    truth, groups = examples.indicators[rows], examples.groups[rows]
    return scorecard(examples.codes, truth, predicted, confidence, groups, examples.multi_label, overlap=overlap)


def _in_codes_of(task: Task, other: Examples) -> Task:
    targets = np.zeros((len(other.rows), len(task.codes)), dtype=bool)
    theirs = {fold(code): place for place, code in enumerate(other.codes)} | {
        code: place for place, code in enumerate(other.codes)
    }
    for place, code in enumerate(task.codes):
        if (found := theirs.get(code, theirs.get(fold(code)))) is not None:
            targets[:, place] = other.indicators[other.rows, found]
    usable = targets.any(axis=1)
    if not usable.any():
        raise InputError(f"The --validation file has none of the codes being learnt: {', '.join(task.codes)}.")
    return Task(other.corpus, task.codes, other.rows[usable], targets[usable], other.pool, task.multi_label, task.seed)
