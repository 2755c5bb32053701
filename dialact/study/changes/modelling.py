"""Training each scheme's model, and labelling the dialogues on which its codes are stale."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dialact import progress
from dialact.data.scheme import Scheme
from dialact.display.text import count
from dialact.errors import InputError
from dialact.modelling.fitting import minutes_for
from dialact.modelling.labelling.files import ROWS_AT_ONCE
from dialact.modelling.labelling.label import label_coding
from dialact.modelling.model import Model, load
from dialact.modelling.prediction import codes_in
from dialact.modelling.train import fit
from dialact.store import models
from dialact.study.staleness import cast_state, current_model, examples_state, stale_dialogues, totals
from dialact.study.storage.database import Database
from dialact.study.storage.folder import Folder
from dialact.study.storage.snapshot import pack_labelling, take_snapshot
from dialact.study.storage.tallies import recount


def train(folder: Folder, asked: Sequence[str], name: str | None = None, **arguments: Any) -> dict[str, Model]:
    """`arguments` are those of `fit`. Unless schemes are asked for, one that has no codes yet is passed over."""
    codebook, schemes = folder.codebook, folder.schemes(asked)
    with folder.reading() as database:
        if not asked and (
            ready := [scheme for scheme in schemes if len(totals(database, scheme).get("examples", ())) > 1]
        ):
            for scheme in (scheme for scheme in schemes if scheme not in ready):
                progress.note(f"Passed over {scheme}, which has too few codes to learn from.")
            schemes = ready
        dataset = take_snapshot(database, codebook, schemes).dataset
        states = {scheme: examples_state(database, codebook.rules(scheme)) for scheme in schemes}
        withdrawals = _withdrawals(database)
    if name and len(schemes) > 1:
        raise InputError(
            f"--name names one model, but each scheme gets its own. Add --scheme {schemes[0]!r}, or leave it out."
        )
    if arguments.get("best"):  # the limit is for the whole command
        arguments["max_minutes"] = minutes_for(True, arguments.get("max_minutes"), {}) / len(schemes)
    trained = {
        scheme: fit(dataset, label_column=scheme, name=name or _model_name(scheme), **arguments) for scheme in schemes
    }
    with folder.change("train") as change, models.kept_in(folder.models):
        if _withdrawals(change.database) != withdrawals:
            raise InputError("A participant was withdrawn during training, so nothing was stored. Train again.")
        for scheme, model in trained.items():
            manifest = model.save().manifest
            made = (model.reference, manifest.fingerprint, states[scheme])
            examples, score = sum(manifest.data["examples"].values()), manifest.scores and manifest.scores["macro_f1"]
            # Rounds show what more coding gains, so one that gains by its method is not among them.
            change.add("models", [(scheme, *made, examples, None if arguments.get("best") else score)])
        change.summary = f"Trained {', '.join(model.reference for model in trained.values())}."
    return trained


def model_of(folder: Folder, scheme: str, name: str | None = None) -> Model:
    """The scheme's current model, or the one of that name: in the study, else among the user's own."""
    with folder.reading() as database:
        current = current_model(folder, database, scheme)
    if not name and not current:
        raise InputError(f"The scheme {scheme} has no model. Make one with `dialact train --scheme {scheme!r}`.")
    with models.kept_in(folder.models):
        if not name and current:
            return load(current["reference"])
        if name and models.matching(name):
            return load(name)
    return load(name)


def label(folder: Folder, asked: Sequence[str], name: str | None = None, device: str = "auto") -> dict[str, int]:
    """Returns how many dialogues were labelled for each scheme."""
    codebook, schemes = folder.codebook, [folder.scheme(next(iter(asked), None))] if name else folder.schemes(asked)
    with folder.reading() as database:
        current = {scheme: model for scheme in schemes if (model := current_model(folder, database, scheme))}
        outdated = [
            scheme
            for scheme, own in current.items()
            if own["state"] != examples_state(database, codebook.rules(scheme))
        ]
    if current and not asked and not name:
        for scheme in (scheme for scheme in schemes if scheme not in current):
            progress.note(f"Passed over {scheme}, which has no model yet.")
        schemes = list(current)
    for scheme in outdated if not name else ():
        progress.warn(
            f"The codes of {scheme} have changed since its model was trained. `dialact train` brings it up to date."
        )
    rows = {scheme: _labellings(folder, scheme, model_of(folder, scheme, name), device) for scheme in schemes}
    with folder.change("label") as change:
        for scheme, own in rows.items():
            change.retire_each("labellings", "scheme = ? AND dialogue = ?", [(scheme, row[0]) for row in own])
            change.add("labellings", own)
            change.touched.update(row[0] for row in own)
        recount(change, codebook)
        done = [f"{count(len(own), 'dialogue')} with {own[0][2]}" for own in rows.values() if own]
        change.summary = f"Labelled {'; '.join(done)}." if done else ""
    return {scheme: len(own) for scheme, own in rows.items()}


def _labellings(folder: Folder, scheme: str, model: Model, device: str) -> list[tuple[Any, ...]]:
    """A row of `labellings` for each stale dialogue, worked out a few dialogues at a time."""
    codebook, fingerprint = folder.codebook, model.manifest.fingerprint
    with folder.reading() as database:
        stale = stale_dialogues(database, codebook, scheme, fingerprint)
        sizes = dict(database.rows("SELECT id, turns FROM dialogues WHERE died IS NULL"))
    part_of = np.cumsum([sizes[dialogue] for dialogue in stale], dtype=int) // ROWS_AT_ONCE
    rows = []
    for part in np.unique(part_of):
        with folder.reading() as database:
            snapshot = take_snapshot(database, codebook, [scheme], np.array(stale)[part_of == part].tolist())
            wordings = dict(database.rows("SELECT id, wording FROM dialogues WHERE died IS NULL"))
        coding = snapshot.dataset.coding(scheme)
        table, codes = label_coding(coding, model, True, device), list(dict.fromkeys(codes_in(coding, model)))
        for own in snapshot.dataset.dialogues:
            dialogue = int(snapshot.owners[own[0]])
            made = (dialogue, scheme, model.reference, fingerprint, wordings[dialogue] + cast_state(codebook, scheme))
            rows.append((*made, *pack_labelling(snapshot.ids[own], table.iloc[own], Scheme(scheme), codes)))
    return rows


def _withdrawals(database: Database) -> int:
    return database.value("SELECT count(*) FROM withdrawals")


def _model_name(scheme: str) -> str:
    return re.sub(r"\W+", "-", scheme).strip("-")[:80] or "model"
