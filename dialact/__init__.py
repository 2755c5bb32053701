"""Code whole transcripts from a few hand-coded turns. The API is described in docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Type checkers read these imports; at run time __getattr__ makes them on first use, to keep start-up fast.
if TYPE_CHECKING:
    from dialact.errors import InputError as InputError
    from dialact.transcripts.codebook import load_codebook as load_codebook
    from dialact.transcripts.options import ReadOptions as ReadOptions
    from dialact.transcripts.pseudonyms import pseudonymise as pseudonymise
    from dialact.transcripts.read import as_turn_table as as_turn_table
    from dialact.transcripts.read import read as read
    from dialact.transcripts.write import write as write
    from dialact.views.report.files import write_report as write_report
    from dialact.workflows.agree import agree as agree
    from dialact.workflows.compare import compare as compare
    from dialact.workflows.evaluate import evaluate as evaluate
    from dialact.workflows.finetune import finetune as finetune
    from dialact.workflows.label import label as label
    from dialact.workflows.merge import merge as merge
    from dialact.workflows.model import Model as Model
    from dialact.workflows.model import load as load
    from dialact.workflows.report import report as report
    from dialact.workflows.sample import sample as sample
    from dialact.workflows.train import train as train

_HOMES = {
    "InputError": "errors",
    "load_codebook": "transcripts.codebook",
    "ReadOptions": "transcripts.options",
    "pseudonymise": "transcripts.pseudonyms",
    "as_turn_table": "transcripts.read",
    "read": "transcripts.read",
    "write": "transcripts.write",
    "write_report": "views.report.files",
    "agree": "workflows.agree",
    "compare": "workflows.compare",
    "evaluate": "workflows.evaluate",
    "finetune": "workflows.finetune",
    "label": "workflows.label",
    "merge": "workflows.merge",
    "Model": "workflows.model",
    "load": "workflows.model",
    "report": "workflows.report",
    "sample": "workflows.sample",
    "train": "workflows.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dialact' has no attribute {name!r}")
    return getattr(import_module(f"dialact.{_HOMES[name]}"), name)
