"""A line about each stored model."""

from pathlib import Path
from typing import Any

from dialact.errors import InputError
from dialact.store import lms, models
from dialact.store.manifest import read_manifest, reference


def summaries() -> list[dict[str, Any]]:
    adapted = [{"model": reference(folder), "method": "finetune (--lm)"} for folder in lms.stored()]
    return adapted + [{"model": reference(folder), **_summary(folder)} for folder in models.stored()]


def _summary(folder: Path) -> dict[str, Any]:
    try:
        manifest = read_manifest(folder)
    except InputError:
        return {"method": "unreadable"}
    return {
        "method": manifest.method,
        "label_column": manifest.label_column,
        "created": manifest.created,
        "codes": len(manifest.codes),
        "examples": sum(manifest.data["examples"].values()),
        "macro_f1": manifest.scores and manifest.scores["macro_f1"],
    }
