from dataclasses import replace

from dialact.cli.options import Device, Ignore, Json, ModelName, Paths
from dialact.cli.reading import reads_transcripts
from dialact.transcripts.options import ReadOptions


@reads_transcripts
def command(
    paths: Paths,
    reading: ReadOptions,
    model_name: ModelName = None,
    ignore: Ignore = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Score a model against hand-coded turns that it did not learn from.

    \b
    Examples:
      dialact eval transcripts.csv
      dialact eval test.csv --model moves@2 --json
    """
    from dialact.transcripts.read import read
    from dialact.views.scores import confusion_table, score_tables
    from dialact.views.terminal import show, show_json
    from dialact.workflows.evaluate import LEFT_OUT, evaluate
    from dialact.workflows.model import load

    model = load(model_name)
    if reading.label_column == "label":
        reading = replace(reading, label_column=model.manifest.label_column)
    card = evaluate(read(paths, reading), model, label_column=reading.label_column, ignore=ignore or (), device=device)
    if as_json:
        show_json(card)
        return
    left_out = [f"Left out: {count:,} rows that {LEFT_OUT[why]}." for why, count in card["left_out"].items() if count]
    show(*score_tables(card), *left_out, "", confusion_table(card))
