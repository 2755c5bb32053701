"""The error that users can mend themselves."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input or the options are at fault. The message says what was found, what was expected, and the remedy."""


def choices(found: str, known: Iterable[str], most: int = 20) -> str:
    """The end of a message about an unknown name: the nearest known one, then the known ones."""
    names = list(known)
    nearest = get_close_matches(found, names, n=1)
    listed = ", ".join(names[:most]) + (", ..." if len(names) > most else "")
    return (f"Did you mean {nearest[0]!r}? " if nearest else "") + f"Known: {listed or 'none'}."
