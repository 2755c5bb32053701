"""Fit a model, score it on turns that it did not learn from, and store it."""

import math
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from dialact import __version__, progress
from dialact.data import splits
from dialact.data.codes.coding import Scope
from dialact.data.identity.learnt import Learnt
from dialact.data.table import Mask, content_hash
from dialact.data.terms import DEFAULT_SCHEME
from dialact.data.units import infer_unit
from dialact.encoders.registry import ENGLISH_ONLY
from dialact.errors import InputError
from dialact.features.language import is_english
from dialact.features.style import style_of
from dialact.formats.opening import Source, listed, open_coding, reading_for
from dialact.methods.protocol import Task
from dialact.modelling import fitting
from dialact.modelling.examples import Examples, find_examples
from dialact.modelling.fitted import Fitted
from dialact.modelling.fitting import Recipe
from dialact.modelling.mismatch import name_unread
from dialact.modelling.model import Model
from dialact.modelling.survey import Survey, survey
from dialact.stats.scorecard import Scorecard
from dialact.store import models
from dialact.store.manifest import Manifest

_FOLDS, _SLOWER_FOLD = 5, 1.3  # how much longer than the last one a fold may take
_ENOUGH_SCORED = 1500  # turns; further folds would cost more time than they add in precision
_LIBRARIES = ("numpy", "pandas", "onnxruntime", "tokenizers", "torch", "transformers", "sentence-transformers")


def train(turns: Source, **arguments: Any) -> Model:
    """`fit`, with the same arguments, and store the model as the next version of `name`."""
    return fit(turns, **arguments).save()


def _note(found: Survey) -> None:
    for note in found.notes:
        progress.note(note)


def fit(
    turns: Source,
    *,
    method: str | None = None,
    best: bool = False,
    max_minutes: float | None = None,
    shots: int | None = None,
    name: str = "default",
    seed: int = 0,
    label_column: str = DEFAULT_SCHEME,
    codebook: str | Path | None = None,
    ignore: Sequence[str] = (),
    only_roles: Sequence[str] = (),
    role_limits: bool = True,
    rows: str | None = None,
    unit: str | None = None,
    settings: Mapping[str, Any] | None = None,
    validation: Source | None = None,
    score: bool = True,
    device: str = "auto",
    on_survey: Callable[[Survey], None] = _note,
) -> Model:
    """Learn the human codes of `turns`. Nothing is stored until the model's `save` is called.

    `settings` change the method's own, as in `{"encoder": "accurate"}` or `{"preset": "paper"}`. With
    `best`, the method and its settings are chosen to be the strongest that `max_minutes` (20) allow.
    """
    for_methods = {"method": method, "validation": validation, **(settings or {})}
    deadline = time.monotonic() + 60 * fitting.minutes_for(best, max_minutes, for_methods)
    models.check_name(name)
    if shots is not None and shots < 1:
        raise InputError(f"--shots got {shots}, but expects 1 or more.")
    reading, scope = replace(reading_for(label_column, codebook), unit=unit), Scope(only_roles=listed(only_roles))
    examples = find_examples(open_coding(turns, reading, scope), ignore, device, rows)
    stop_on = None if validation is None else find_examples(open_coding(validation, reading, scope), (), device, rows)
    if best:  # the codebook's method and encoder give way to an option, as ever
        method, settings = "linear", {**(settings or {}), "encoder": fitting.encoder_for(examples)}
    method = method or fitting.method_for(examples.coding)
    recipe = fitting.choose_recipe(examples, method, settings or {}, stop_on, role_limits)
    unit = unit or infer_unit(examples.dataset, examples.rows)

    held_out = np.zeros(len(examples.dataset), dtype=bool)
    if shots is not None:
        groups = examples.groups
        held_out = np.isin(
            groups, splits.hold_out(groups[examples.rows], examples.indicators[examples.rows], shots, seed)
        )
    task = examples.task(shots, seed, held_out)
    on_survey(survey(examples, task, shots, recipe.withheld(task), unit))
    if recipe.settings.encoder in ENGLISH_ONLY:
        name_unread(examples.dataset, examples.corpus, task.rows)
    choice = {}
    if best:
        from dialact.modelling.best import plan_best

        folds = min(_FOLDS, math.ceil(_FOLDS * _ENOUGH_SCORED / len(examples.rows))) * (score and not held_out.any())
        plan = plan_best(recipe, task, deadline, held_out[examples.rows].sum() * score, folds)
        recipe, choice = plan.recipe, {"best": plan.reason}
    recipe = recipe.suited(task)
    fitted = recipe.fit(task)
    fitted.method.details.update(choice)
    scores = None
    if score and held_out.any():
        scores = _score_held_out(examples, fitted, held_out)
    elif score:
        scores = _cross_validate(examples, recipe, shots, seed, deadline)

    seen = [(examples, task.rows), *([(stop_on, stop_on.rows)] if stop_on else [])]
    learnt = Learnt.of([(part.dataset, own, part.corpus.connected) for part, own in seen])
    return Model.unsaved(name, _manifest(examples, task, recipe, fitted, shots, unit, scores), fitted.method, learnt)


def _score_held_out(examples: Examples, fitted: Fitted, held_out: Mask) -> Scorecard:
    rows, corpus = examples.rows[held_out[examples.rows]], examples.corpus
    card = fitting.score(examples, rows, *fitted.answers(corpus, rows))
    dialogues = len(np.unique(corpus.dialogue[rows]))
    whole = f"coded turns of {dialogues:,} held-out dialogues" if corpus.dialogue.any() else "held-out examples"
    return card | _basis(examples, f"{len(rows):,} {whole}")


def _cross_validate(examples: Examples, recipe: Recipe, shots: int | None, seed: int, deadline: float) -> Scorecard:
    fold, unit = examples.folds(_FOLDS, seed)
    count = fold.max() + 1
    results: list[tuple[np.ndarray, ...]] = []
    with progress.bar("Cross-validating", count) as advance:
        while len(results) < count and sum(len(rows) for rows, *_ in results) < _ENOUGH_SCORED:
            start = time.monotonic()
            with progress.listening(progress.Silence()):
                results.append(recipe.predict_held_out(examples, fold == len(results), shots, seed))
            advance(1)
            if time.monotonic() + _SLOWER_FOLD * (time.monotonic() - start) > deadline:
                break
    rows, predicted, confidence = (np.concatenate(parts) for parts in zip(*results, strict=True))
    folds = f"{count} folds" if len(results) == count else f"{len(results)} of {count} folds"
    return fitting.score(examples, rows, predicted, confidence, len(results) / max(count - 1, 1)) | _basis(
        examples, f"{len(rows):,} coded turns, by cross-validation over {unit} ({folds})"
    )


def _basis(examples: Examples, scored_on: str) -> Scorecard:
    """Which turns were scored, and whether their shares may differ from the corpus's."""
    dialogue = examples.corpus.dialogue
    among_coded = np.isin(dialogue[examples.pool], dialogue[examples.rows]).sum()
    is_balanced = np.ptp(examples.indicators.sum(axis=0)) == 0
    chosen = among_coded > len(examples.rows) / 10 or is_balanced or not examples.corpus.connected
    return {"scored_on": scored_on, "chosen_examples": bool(chosen)}


def _manifest(
    examples: Examples,
    task: Task,
    recipe: Recipe,
    fitted: Fitted,
    shots: int | None,
    unit: str,
    scores: Scorecard | None,
) -> Manifest:
    details, dataset, coverage = dict(fitted.method.details), examples.dataset, examples.coverage
    beside = task.pool[np.isin(dataset.dialogue[task.pool], dataset.dialogue[task.rows])]
    return Manifest(
        id=uuid.uuid4().hex,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        method=recipe.name,
        settings=asdict(recipe.settings),
        seed=task.seed,
        shots=shots,
        label_column=examples.coding.scheme.name,
        codes=list(task.codes),
        ignored=list(examples.ignored),
        multi_label=task.multi_label,
        roles=list(coverage.roles),
        needs_roles=coverage.strict,
        unit=unit,
        english_only=recipe.settings.encoder in ENGLISH_ONLY and is_english(examples.corpus, examples.rows),
        encoders=[asdict(encoder) for encoder in fitted.method.scorer.encoders],
        derived_from_corpus=details.pop("derived_from_corpus", False),
        data={
            "fingerprint": content_hash([*dataset.texts, *examples.coding.cells.tolist()]),
            "dialogues": len(dataset.dialogues),
            "turns": len(dataset),
            "examples": dict(zip(task.codes, task.targets.sum(axis=0).tolist(), strict=True)),
            "rows": "talk" if examples.corpus.connected else "examples",
            "other_roles": list(coverage.others or ()),
            "withheld": fitted.withheld,
        },
        libraries={"dialact": __version__} | _library_versions(),
        scores=scores,
        details=details | {"style": style_of(examples.corpus, np.union1d(task.rows, beside))},
    )


def _library_versions() -> dict[str, str]:
    names = (*_LIBRARIES, "xgboost", "xgboost-cpu", "sklearn-crfsuite", "pytorch-crf")
    return {name: found.version for name in names for found in metadata.distributions(name=name)}
