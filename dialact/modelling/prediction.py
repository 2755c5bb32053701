"""What a model says about a Dataset, once it is shown to fit it: its roles, its language and its codes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dialact import progress
from dialact.data.codes.coding import Coding
from dialact.data.dataset import Dataset
from dialact.data.roles import role_option
from dialact.data.scheme import code_matrix, fold, join_codes
from dialact.data.table import Mask, Rows
from dialact.errors import InputError
from dialact.features.corpus import Corpus
from dialact.formats.frames import folded_turn_table
from dialact.formats.opening import as_dataset, reading_for, with_index
from dialact.formats.options import ReadOptions
from dialact.methods.protocol import Probabilities, decide
from dialact.modelling.mismatch import check_talk
from dialact.store.manifest import reference
from dialact.store.models import readable

if TYPE_CHECKING:
    from dialact.modelling.model import Model

_CODES_TO_JUDGE_BY, _CODES_SHOWN = 3, 6


@dataclass(frozen=True)
class Prediction:
    """Arrays have an entry for every turn, and are empty or NaN where the model gives no code."""

    codes: list[str]
    probabilities: Probabilities
    chosen: Mask
    confidence: np.ndarray

    @cached_property
    def cells(self) -> np.ndarray:
        return join_codes(self.chosen, self.codes)


def reading_with(model: "Model", reading: ReadOptions) -> ReadOptions:
    """The column of codes is the model's own, unless the user names another."""
    if not hasattr(model, "manifest"):  # every function that takes a model comes here first
        raise InputError(
            f"Got a {type(model).__name__} as the model. Give the turns first, and then a model from dialact.fit or "
            "dialact.load(NAME)."
        )
    manifest = model.manifest
    return replace(
        reading, label_column=reading.label_column or manifest.label_column, model_codes=tuple(manifest.codes)
    )


def for_model(coding: Coding, model: "Model") -> Coding:
    """The same scheme, with the model's own roles recognised in speakers' names."""
    return replace(coding, dataset=replace(coding.dataset, named_roles=model.coverage.roles))


def rows_to_code(dataset: Dataset, model: "Model") -> Rows:
    """The turns with speech whose speakers the model's scheme covers."""
    coverage, spoken = model.coverage, dataset.has_speech
    if not coverage.roles and not model.manifest.data.get("withheld"):
        return np.flatnonzero(spoken)
    coverage.check(dataset.turns[spoken], dataset.roles[spoken], f"The model {model.reference} codes")
    if coverage.strict and (unknown := spoken & (dataset.roles == "").to_numpy()).any():
        name = next(filter(None, dataset.speakers[unknown]), "")
        why = f"no role is known for their speakers. Give one as in {role_option(coverage.roles[0], name)}"
        progress.warn(
            f"{unknown.sum():,} turns get no code, because {why if name else 'they name no speaker and no role'}."
        )
    progress.note(f"{dataset.describe_roles()} The model codes {coverage} turns.".strip())
    return np.flatnonzero(spoken & coverage.applies(dataset.roles))


def codes_in(coding: Coding, model: "Model") -> list[str]:
    """Each of the model's codes as this scheme now has it. Refuses a model that gives retired codes."""
    manifest = model.manifest
    codes = [coding.rules.code_for(code) or "" for code in manifest.codes]
    if retired := [code for code, now in zip(manifest.codes, codes, strict=True) if not now]:
        raise InputError(
            f"The model {model.reference} gives {_some(retired)}, which the codebook's {coding.rules.name!r} does "
            "not have. If a code was renamed or merged, say so there with `aliases` or `merges`; else train again."
        )
    return codes


def check_scheme(coding: Coding, model: "Model", remedy: str) -> None:
    """Refuse a model whose codes are plainly not those that people gave in this column."""
    name, codes = coding.scheme.name, codes_in(coding, model)
    if not coding.has_human.any():
        return
    known, human = set(map(fold, [*codes, *model.manifest.ignored])), code_matrix(coding.human[coding.has_human])[0]
    earlier = code_matrix(coding.predicted[coding.labelled])[0]
    is_evidence = len(human) > 1 or coding.has_human.sum() >= _CODES_TO_JUDGE_BY  # one odd code may be a new one
    if is_evidence and not _same_scheme(known, human) and not (earlier and _same_scheme(known, earlier)):
        fitting = _stored_with(human)
        remedy = f"Use the model that gives these, with --model {quote(fitting)}. {remedy}" if fitting else remedy
        raise InputError(
            f"The column {name!r} holds {_some(human)}, but the model {model.reference} gives {_some(codes)}: they "
            f"seem to be two schemes. {remedy}"
        )


def warn_of_other_scheme(coding: Coding, model: "Model", remedy: str) -> None:
    """Where an earlier model's codes, which this one replaces, are plainly of another scheme."""
    earlier = code_matrix(coding.predicted[coding.labelled])[0] if coding.labelled.any() else []
    if len(earlier) > 1 and not _same_scheme(set(map(fold, codes_in(coding, model))), earlier):
        progress.warn(
            f"The model {model.reference} replaces another scheme's codes in {coding.scheme.name!r}: "
            f"{_some(earlier)}. {remedy}"
        )


def predict(coding: Coding, model: "Model", rows: Rows, device: str = "auto") -> Prediction:
    """Codes that the codebook has merged since training are one code."""
    each_code, multi_label, dataset = codes_in(coding, model), model.manifest.multi_label, coding.dataset
    codes = list(dict.fromkeys(each_code))
    probabilities = np.full((len(dataset), len(codes)), np.nan)
    chosen, confidence = np.zeros(probabilities.shape, dtype=bool), np.full(len(dataset), np.nan)
    if len(rows):
        corpus = Corpus(dataset, device, labelling=True)
        check_talk(dataset, corpus, rows, model.manifest, model.reference)
        own, lean = model.fitted.probabilities(corpus, rows), np.empty(len(codes))
        for place, code in enumerate(codes):
            merged = [now == code for now in each_code]
            parts, lean[place] = own[:, merged], model.method.lean[merged].min()
            probabilities[rows, place] = 1 - (1 - parts).prod(axis=1) if multi_label else parts.sum(axis=1)
        chosen[rows], confidence[rows] = decide(probabilities[rows], multi_label, lean)
    return Prediction(codes, probabilities, chosen, confidence)


def predict_frame(
    frame: pd.DataFrame, model: "Model", codebook: str | Path | None, device: str
) -> tuple[Prediction, Rows]:
    """The prediction, and the place in it of each of the frame's rows. The frame's own codes play no part."""
    reading = reading_with(model, reading_for(None, codebook)).for_labelling()
    turns, places = folded_turn_table(with_index(frame), reading)
    bare = turns.filter(["dialogue", "turn", "speaker", "role", "text"])
    coding = for_model(as_dataset(bare, reading).coding(reading.scheme), model)
    return predict(coding, model, rows_to_code(coding.dataset, model), device), places


def _same_scheme(known: set[str], codes: list[str]) -> bool:
    """Two schemes often share a code such as `none`, but not most of their codes."""
    shared, fewer = len(known & set(map(fold, codes))), min(len(known), len(codes))
    return shared > 0 and (fewer < _CODES_TO_JUDGE_BY or shared >= fewer / 2)


def _stored_with(codes: list[str]) -> str | None:
    """The newest stored model of these codes."""
    fits = (folder for folder, manifest in readable() if _same_scheme(set(map(fold, manifest.codes)), codes))
    return next(map(reference, fits), None)


def _some(codes: list[str]) -> str:
    return ", ".join(map(repr, codes[:_CODES_SHOWN])) + ", ..." * (len(codes) > _CODES_SHOWN)
