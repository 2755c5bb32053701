"""How to read transcripts. Free of pandas, so that the command line can import it at start-up."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    label_column: str = "label"
    text_column: str | None = None
    speaker_column: str | None = None
    dialogue_column: str | None = None
    role_column: str | None = None
    roles: tuple[str, ...] = ()  # each as ROLE=PATTERN, such as "teacher=Ms*"
    codebook: Path | None = None
    unit: str | None = None  # "turn" or "sentence"; applies to the uncoded turns of raw transcripts
