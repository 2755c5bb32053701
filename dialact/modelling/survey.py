"""What training is about to learn from, and each guess that it makes about how."""

from dataclasses import dataclass

import numpy as np

from dialact.data.roles import TEACHER, leader, role_option
from dialact.data.scheme import spellings
from dialact.data.terms import SENTENCE, TURN
from dialact.methods.protocol import Task
from dialact.modelling.examples import Examples
from dialact.modelling.fitted import Withheld

THIN = 10


@dataclass(frozen=True)
class Survey:
    scheme: str
    dialogues: int
    turns: int
    coded: dict[str, int]
    used: dict[str, int]
    notes: list[str]


def survey(examples: Examples, task: Task, shots: int | None, withheld: Withheld, unit: str) -> Survey:
    dataset = examples.dataset
    counts = dict(zip(examples.codes, examples.indicators.sum(axis=0).tolist(), strict=True))
    notes = [dataset.describe_roles() or _uncoded_leader(examples)]
    if examples.coverage.roles:
        why = "are asked for" if examples.coding.asked_roles else "have codes"
        notes.append(f"Only {examples.coverage} turns {why}, so the model will code only those.")
    notes += [
        f"No {role} turn has {', '.join(codes)}, so no {role} will be given these; --no-role-limits allows it."
        for role, codes in withheld.items()
    ]
    if unit == SENTENCE:
        notes.append(
            f"The coded rows are sentences, so `label` will split raw transcripts; --unit {TURN} keeps them whole."
        )
    if not examples.corpus.connected:
        notes.append(
            "These rows are separate examples, not running talk, so each is learnt without its neighbours; "
            "--rows talk uses them."
        )
    if examples.multi_label:
        notes.append("Some turns have several codes, so the model may give several too.")
    merged = {typed: code for typed, code in spellings(examples.coding.human, examples.codes).items() if typed != code}
    if merged:
        pairs = ", ".join(f"{typed!r} as {code!r}" for typed, code in merged.items())
        notes.append(
            f"Codes that differ only in case or spacing are read as one: {pairs}. A codebook keeps them apart."
        )
    least = max(THIN, shots or 0)
    if thin := [f"{code} ({count})" for code, count in counts.items() if count < least]:
        notes.append(f"Thin codes, with fewer than {least} examples: {', '.join(thin)}. `dialact sample` finds more.")
    notes += [f"Not learnt from: {count:,} {what}." for what, count in examples.set_aside.items() if count]
    if skipped := len(examples.pool) - len(examples.unvisited):
        notes.append(f"Taken as skipped, and not as typical: {skipped:,} uncoded in dialogues that are mostly coded.")
    used = dict(zip(task.codes, task.targets.sum(axis=0).tolist(), strict=True))
    return Survey(
        examples.coding.scheme.name, len(dataset.dialogues), len(dataset), counts, used, list(filter(None, notes))
    )


def _uncoded_leader(examples: Examples) -> str:
    """Where names show no roles, a teacher whose turns were passed over would be given students' codes."""
    dataset = examples.dataset
    rows = dataset.dialogues[np.bincount(dataset.dialogue[examples.rows]).argmax()]
    speakers = dataset.speakers.to_numpy(dtype=object)
    name = leader(speakers[rows], dataset.texts[rows])
    if not name or len(examples.rows) < THIN or name in speakers[examples.rows]:
        return ""
    return (
        f"{name} leads the talk and has no codes, but no role is known, so the model will code everyone. "
        f"If that is the teacher, add {role_option(TEACHER, name)}."
    )
