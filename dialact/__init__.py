"""Code whole transcripts from a few hand-coded turns. The API is described in docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Type checkers read these imports; at run time __getattr__ makes them on first use, to keep start-up fast.
if TYPE_CHECKING:
    from dialact.errors import InputError as InputError
    from dialact.transcripts.options import ReadOptions as ReadOptions
    from dialact.transcripts.read import as_turn_table as as_turn_table
    from dialact.transcripts.read import read as read
    from dialact.transcripts.write import write as write
    from dialact.workflows.evaluate import evaluate as evaluate
    from dialact.workflows.label import label as label
    from dialact.workflows.model import Model as Model
    from dialact.workflows.model import load as load
    from dialact.workflows.train import train as train

_HOMES = {
    "InputError": "errors",
    "ReadOptions": "transcripts.options",
    "as_turn_table": "transcripts.read",
    "read": "transcripts.read",
    "write": "transcripts.write",
    "evaluate": "workflows.evaluate",
    "label": "workflows.label",
    "Model": "workflows.model",
    "load": "workflows.model",
    "train": "workflows.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dialact' has no attribute {name!r}")
    return getattr(import_module(f"dialact.{_HOMES[name]}"), name)
