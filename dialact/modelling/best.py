"""`train --best`: the strongest recipe that the codes, the uncoded turns and the time allow.

The choice rests on counts and on this machine's pace, never on scores, so it cannot flatter them.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dialact import progress
from dialact.display.text import count, duration
from dialact.encoders.registry import find_encoder
from dialact.encoders.runtimes import runtime
from dialact.features.acts import everyday_acts
from dialact.features.space import thinned
from dialact.methods import method_settings
from dialact.methods.protocol import Task
from dialact.methods.transformer.curriculum import Curriculum
from dialact.methods.transformer.method import Transformer
from dialact.modelling.fitting import Recipe

_CODES_WITHOUT_TEACHER = 15_000
_LEAST_TAUGHT, _LEAST_SHOWN = 2000, 8000  # uncoded turns, and examples over all epochs
_TURNS_TO_TIME, _EXAMPLES_TO_TIME = 64, 256
_PLANNED, _OVERHEAD = 0.8, 10  # the share of the time that is planned for, and seconds for all that is not timed


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    reason: str
    seconds: float  # that it is expected to take, with its scoring


def plan_best(default: Recipe, task: Task, deadline: float, held_out: int, folds: int) -> Plan:
    """`default` is what plain `train` would do. Scoring takes `held_out` turns, or else one of `folds` at least."""
    plan = _Planner(default, task, deadline, held_out, folds).plan()
    progress.note(f"{plan.reason} This should take about {duration(plan.seconds + _OVERHEAD)}.")
    return plan


@dataclass(frozen=True)
class _Planner:
    default: Recipe
    task: Task
    deadline: float
    held_out: int
    folds: int

    def plan(self) -> Plan:
        codes, pool, fast = len(self.task.rows), len(self.task.pool), self.default.settings.encoder
        if codes >= _CODES_WITHOUT_TEACHER and (alone := self._network("transformer", fast, codes, 0, self._step())):
            return replace(alone, reason=f"--best chose the method transformer, as {codes:,} codes need no teacher.")
        if fast != "fast":
            return Plan(
                self.default, "--best kept the default model, as no slower encoder reads this language better.", 0
            )
        per_turn, teacher = self._reading(), self._recipe("linear", "accurate")
        coded = per_turn * (codes + self.held_out + len(everyday_acts(self.task.corpus.devices).rows))
        per_turn *= 1 + 0.25 * bool(self.folds)  # a fold reads others in place of those that it holds out
        reading = coded + per_turn * min(pool, teacher.settings.pool_size)
        if reading > self._left():
            why = self._too_little("the accurate encoder", reading)
            return Plan(self.default, f"--best kept the default model, as {why}.", 0)
        why = f"teaching a network takes {_LEAST_TAUGHT:,} uncoded turns, and there are {pool:,}"
        if pool >= _LEAST_TAUGHT:
            step, most = self._step(), method_settings("distilled", {}).taught_turns
            turns = min(pool, most, int((self._left() - coded) / 2 / per_turn))
            if turns >= _LEAST_TAUGHT and (
                both := self._network(
                    "distilled", "accurate", codes + turns, coded + per_turn * turns, step, taught_turns=turns
                )
            ):
                reason = (
                    f"--best chose the method distilled: the accurate encoder learns your {codes:,} codes, and teaches "
                    f"a quick network on {turns:,} uncoded turns."
                )
                return replace(both, reason=reason)
            # The teacher's reading takes half of the time, unless the pool runs out first.
            steps = _LEAST_SHOWN * step * (1 + bool(self.folds))
            least = max(2 * per_turn * _LEAST_TAUGHT, steps + min(steps, per_turn * min(pool, most)))
            why = self._too_little("teaching a network", coded + least)
        return Plan(teacher, f"--best chose the method linear with the accurate encoder, as {why}.", reading)

    def _network(
        self, method: str, encoder: str, turns: int, reading: float, step: float, **changes: Any
    ) -> Plan | None:
        """A method that trains a network on this many turns, after so many seconds of reading; if there is time."""
        usual, each_fit = method_settings(method, {}), (self._left() - reading) / (1 + bool(self.folds))
        shown = min(usual.examples_from(turns), int(each_fit / step))
        if shown < _LEAST_SHOWN:
            return None
        recipe = self._recipe(method, encoder, most_examples=shown, most_seconds=round(each_fit / _PLANNED), **changes)
        fits = min(1 + self.folds, (self._left() - reading) / _PLANNED // (shown * step))
        return Plan(recipe, "", reading + fits * shown * step)

    def _recipe(self, method: str, encoder: str, **changes: Any) -> Recipe:
        changes |= {"encoder": encoder, "examples": self.default.settings.examples}
        return replace(self.default, name=method, settings=method_settings(method, changes))

    def _left(self) -> float:
        return _PLANNED * (self.deadline - time.monotonic()) - _OVERHEAD

    def _too_little(self, work: str, seconds: float) -> str:
        more = count(max(math.ceil((seconds - self._left()) / _PLANNED / 60), 1), "minute")
        return f"on this machine {work} needs about {more} more than --max-minutes leaves"

    def _reading(self) -> float:
        """Seconds for the language model to read a turn. The cache is passed by, or it would hide the cost."""
        corpus, encoder = self.task.corpus, find_encoder("accurate")
        texts = corpus.texts_in_context(thinned(np.append(self.task.rows, self.task.pool), _TURNS_TO_TIME))
        encode = runtime(encoder, corpus.devices.heavy).encode
        return _pace(lambda size: encode(texts[:size], lambda steps: None), len(texts))

    def _step(self) -> float:
        """Seconds for the network to learn from an example."""
        settings = method_settings("transformer", {"encoder": self.default.settings.encoder})
        task = self.task.thinned(_EXAMPLES_TO_TIME)

        def learn(size: int) -> None:
            with progress.listening(progress.Listener()):
                Transformer.taught(task, Curriculum.of_codes(task, size), settings)

        return _pace(learn, _EXAMPLES_TO_TIME)


def _pace(work: Callable[[int], object], size: int) -> float:
    """Seconds for each of `size` items. A first run pays for loading, and a second shows what any run costs."""
    seconds, runs = [], (1, 1, size)
    with progress.bar("Timing this machine", len(runs)) as advance:
        for items in runs:
            start = time.monotonic()
            work(items)
            seconds.append(time.monotonic() - start)
            advance(1)
    return max(seconds[2] - seconds[1], seconds[2] / 2) / size
