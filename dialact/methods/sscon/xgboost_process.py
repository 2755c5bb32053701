"""XGBoost, in a process of its own.

On macOS it loads Homebrew's OpenMP and torch brings another, and a process that has both crashes, whichever came first
(dmlc/xgboost#7518 and #11500). A notebook may have torch loaded already, so only a process apart is safe. It is not
started by multiprocessing, which would run the user's script again.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any

_ONE_AT_A_TIME = threading.Lock()


def train(options: dict[str, Any], trees: int, data: dict[str, Any]) -> bytes:
    """A model, in XGBoost's own binary JSON. `data` are the arguments of a QuantileDMatrix."""
    import xgboost

    return bytes(xgboost.train(options, xgboost.QuantileDMatrix(**data), trees).save_raw("ubj"))


def margins(model: bytes, values: Any, start: Any, threads: int) -> Any:
    import xgboost

    booster = xgboost.Booster({"nthread": threads}, model_file=bytearray(model))
    return booster.inplace_predict(values, predict_type="margin", base_margin=start)


def call(function: str, *arguments: Any) -> Any:
    """What `train` or `margins` gives in that process. ImportError if XGBoost cannot be loaded there."""
    with _ONE_AT_A_TIME:
        process = _process(os.getpid())
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except BaseException as error:  # after Ctrl-C, the next call must not get this one's answer
            _stop(process)
            _process.cache_clear()
            if isinstance(error, EOFError | OSError):
                raise RuntimeError("XGBoost's process ended early. It may have run out of memory.") from error
            raise
    if isinstance(answer, Exception):
        raise answer
    return answer


def start() -> None:
    """So that XGBoost is imported there while turns are encoded here."""
    with _ONE_AT_A_TIME:
        _process(os.getpid())


@cache
def _process(owner: int) -> Any:
    """One for each owner, so that a forked process does not share its parent's."""
    process = subprocess.Popen([sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(_stop, process)
    return process


def _stop(process: Any) -> None:
    with suppress(OSError), process:
        process.kill()


def _answer(function: str, arguments: tuple[Any, ...]) -> Any:
    # Errors go back as built-in ones, since to unpickle XGBoost's own would import it.
    try:
        import xgboost  # noqa: F401
    except (ImportError, ValueError) as error:  # the second is for a library that does not load
        return ImportError(str(error))
    try:
        return globals()[function](*arguments)
    except Exception as error:
        return RuntimeError(f"XGBoost failed: {error}")


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # XGBoost imports these if it can, which is slow and brings scikit-learn's OpenMP too.
    sys.modules.update(dict.fromkeys(["sklearn", "pandas"]))  # type: ignore[arg-type]
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(ImportError, ValueError):  # the first call tells of it
        import xgboost  # noqa: F401
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the owner has gone
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
