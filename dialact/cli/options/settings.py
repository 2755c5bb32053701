"""The options that change a method's settings."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dialact.cli.options.common import option_group


def _changes(
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="fast, accurate, multilingual, a transformer model of yours, or a sentence-transformers model. "
            "Default: fast for English, else multilingual.",
        ),
    ] = None,
    examples: Annotated[
        str | None,
        Option(metavar="HOW", help="How the coded turns were drawn: random, hard or by-code. Default: guessed."),
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME", help="paper: the paper's own settings. quick: no slow teacher for sscon and its baselines."
        ),
    ] = None,
    lm: Annotated[
        str | None, Option(metavar="NAME", help="sscon: add this language model's view of each turn.")
    ] = None,
    neighbours: Annotated[bool, Option("--neighbours", help="crf: add the neighbouring turns' embeddings.")] = False,
    chain: Annotated[
        str | None, Option(metavar="role|dialogue", help="crf: what a chain of turns stays within. Default: guessed.")
    ] = None,
    sentence_encoder: Annotated[
        str | None, Option(metavar="KIND", help="lstm-crf: pretrained, co-trained or combined.")
    ] = None,
    word_vectors: Annotated[
        Path | None, Option(metavar="FILE", help="lstm-crf: word vectors in GloVe format, to co-train from.")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, metavar="N", help="lstm-crf, transformer: the most epochs.")] = None,
) -> dict[str, Any]:
    given = {name: value for name, value in locals().items() if value}
    return {name: str(value) if isinstance(value, Path) else value for name, value in given.items()}


takes_settings = option_group("settings", _changes)
