"""Notes and progress from deep inside a job. They go to the `dialact` logger unless a listener is set."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]


class Listener:
    def note(self, message: str) -> None:
        logging.getLogger("dialact").info(message)

    def warn(self, message: str) -> None:
        logging.getLogger("dialact").warning(message)

    @contextmanager
    def bar(self, title: str, total: float) -> Iterator[Advance]:
        yield lambda steps: None


class Silence(Listener):
    """For work that repeats what the user has just been told, such as the folds of a cross-validation."""

    def __init__(self) -> None:
        self._outer = _listener.get()

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        self._outer.warn(message)

    @contextmanager
    def bar(self, title: str, total: float) -> Iterator[Advance]:
        with self._outer.bar(title, total) as advance:
            yield advance


_LOGGER = Listener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_LOGGER)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def note(message: str) -> None:
    _listener.get().note(message)


def warn(message: str) -> None:
    _listener.get().warn(message)


def bar(title: str, total: float) -> AbstractContextManager[Advance]:
    """A progress bar; call what it yields with the number of steps just done."""
    return _listener.get().bar(title, total)
