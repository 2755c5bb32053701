"""The JSON of Whisper, WhisperX and whisper.cpp."""

from typing import Any

from dialact.transcripts.cells import as_text, seconds
from dialact.transcripts.headers import USUAL, Headers, plain
from dialact.transcripts.readers.speech import Speech, rejoin, speech_sheet
from dialact.transcripts.sheet import Sheet


def segments(document: Any, headers: Headers) -> list[dict[str, Any]]:
    """A recogniser's segments; none if this is other JSON, or if a person has coded them."""
    found = document.get("segments", document.get("transcription")) if isinstance(document, dict) else None
    if not isinstance(found, list) or not all(isinstance(segment, dict) and "text" in segment for segment in found):
        return []
    keys = {plain(key) for segment in found for key in segment}
    is_coded = keys & {*USUAL["label"], *map(plain, headers.schemes)}
    return found if keys & {"start", "timestamps"} and not is_coded else []


def sheet(found: list[dict[str, Any]]) -> Sheet:
    fragments = []
    for number, segment in enumerate(found, start=1):
        times = segment["timestamps"] if isinstance(segment.get("timestamps"), dict) else {}
        start = seconds(as_text(segment.get("start", times.get("from"))))
        end = seconds(as_text(segment.get("end", times.get("to"))))
        text = as_text(segment["text"]).encode("utf-8", "replace").decode().strip()
        fragments.append(Speech(number, as_text(segment.get("speaker")), text, start, end))
    joined = speech_sheet("Whisper JSON", rejoin(fragments))
    joined.row_word = "segment"
    return joined
