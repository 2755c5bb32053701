"""What the home folder holds, and the part of it that can always be computed again."""

import shutil

from dialact.store import lms
from dialact.store.home import home

PARTS = {
    "models": ("models", "trained models"),
    "language_models": ("lms", "language models from finetune"),
    "checkpoints": ("unfinished", "checkpoints of interrupted finetune runs"),
    "encoders": ("cache/encoders", "encoders, exported for the CPU"),
    "embeddings": ("cache/embeddings.sqlite", "embeddings of turns"),
}


def sizes() -> dict[str, int]:
    """Bytes in each part."""
    paths = {name: home() / place for name, (place, _) in PARTS.items()}
    return {
        name: sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        for name, path in paths.items()
    }


def clear() -> int:
    """Delete the embeddings, exported encoders and checkpoints, never a model. Returns the bytes freed."""
    before = sum(sizes().values())
    for path in [*(home() / "cache").glob("*"), *lms.unfinished()]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return before - sum(sizes().values())
