"""Where to compute."""

import ctypes
import os
import platform
import sys
from functools import cached_property

from dialact import progress
from dialact.errors import InputError

_GPUS = {"cuda": "a CUDA GPU", "mps": "Apple's GPU (mps)"}


class Devices:
    """What --device means for one job. `auto` looks for a GPU only when some work would repay importing torch."""

    def __init__(self, wanted: str, labelling: bool = False) -> None:
        if wanted not in ("auto", "cpu", *_GPUS):
            raise InputError(f"--device got {wanted!r}, but expects auto, cpu, cuda or mps.")
        if wanted in _GPUS and not _has(wanted):
            raise InputError(f"--device {wanted} needs {_GPUS[wanted]}, but torch finds none here. Use --device cpu.")
        self.wanted, self._labelling = wanted, labelling

    @property
    def light(self) -> str:
        """For a few small layers, which the CPU has run before torch would have started."""
        return self.heavy if self.wanted in _GPUS else "cpu"

    @property
    def exported(self) -> str:
        """For deeper networks that have an int8 export. The CPU labels thousands of turns before a GPU has started."""
        return self.light if self._labelling else self.heavy

    @cached_property
    def heavy(self) -> str:
        """For language models, whole sentence models and the training of networks."""
        device = next(filter(_has, _GPUS), "cpu") if self.wanted == "auto" else self.wanted
        if self.wanted != "cpu":
            progress.note(f"Computing on {_GPUS.get(device, 'the CPU, as no GPU was found')}.")
        return device


def thread_count() -> int:
    """The cores that this process may use; OMP_NUM_THREADS limits them, as it does for numpy and torch."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _has(gpu: str) -> bool:
    if not _may_have(gpu):
        return False
    import torch

    return bool((torch.cuda if gpu == "cuda" else torch.backends.mps).is_available())


def _may_have(gpu: str) -> bool:
    """Importing torch takes seconds, so it is asked only where there is a driver or an Apple chip."""
    if gpu == "mps":
        return (platform.system(), platform.machine()) == ("Darwin", "arm64")
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
