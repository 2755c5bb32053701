"""Code whole transcripts from a few hand-coded turns. The API is described in docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialact import telemetry

__version__ = "0.1.0"

telemetry.switch_off()  # here, since the command, the API and every worker pass this way first
# Torch's and XGBoost's threads would spin while they wait, which takes ten times as long when another job wants a core.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Numpy's would keep a core from the encoder. They now spin for 2**18 cycles.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

# Type checkers read these imports; at run time __getattr__ makes them on first use, to keep start-up fast.
if TYPE_CHECKING:
    from dialact.coding.agreement.agree import agree as agree
    from dialact.coding.asking.explain import explain as explain
    from dialact.coding.asking.find import find as find
    from dialact.coding.merging.merge import merge as merge
    from dialact.coding.sample import sample as sample
    from dialact.errors import InputError as InputError
    from dialact.formats.codebooks.file import load_codebook as load_codebook
    from dialact.formats.options import ReadOptions as ReadOptions
    from dialact.formats.pseudonyms.replace import pseudonymise as pseudonymise
    from dialact.formats.read import as_turn_table as as_turn_table
    from dialact.formats.read import read as read
    from dialact.formats.write import write as write
    from dialact.modelling.compare import compare as compare
    from dialact.modelling.evaluate import evaluate as evaluate
    from dialact.modelling.finetune import finetune as finetune
    from dialact.modelling.labelling.label import label as label
    from dialact.modelling.model import Model as Model
    from dialact.modelling.model import load as load
    from dialact.modelling.train import fit as fit
    from dialact.modelling.train import train as train
    from dialact.reporting.render.files import write_report as write_report
    from dialact.reporting.report import report as report
    from dialact.study.study import Study as Study

_HOMES = {
    "InputError": "errors",
    "load_codebook": "formats.codebooks.file",
    "ReadOptions": "formats.options",
    "pseudonymise": "formats.pseudonyms.replace",
    "as_turn_table": "formats.read",
    "read": "formats.read",
    "write": "formats.write",
    "write_report": "reporting.render.files",
    "agree": "coding.agreement.agree",
    "compare": "modelling.compare",
    "evaluate": "modelling.evaluate",
    "explain": "coding.asking.explain",
    "find": "coding.asking.find",
    "finetune": "modelling.finetune",
    "fit": "modelling.train",
    "label": "modelling.labelling.label",
    "merge": "coding.merging.merge",
    "Model": "modelling.model",
    "load": "modelling.model",
    "report": "reporting.report",
    "sample": "coding.sample",
    "Study": "study.study",
    "train": "modelling.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dialact' has no attribute {name!r}")
    return getattr(import_module(f"dialact.{_HOMES[name]}"), name)
