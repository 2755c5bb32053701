from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dialact.cli.options.common import Force, Json
from dialact.cli.options.study import (
    models_at_hand,
)
from dialact.errors import InputError

app = typer.Typer()

Name = Annotated[str, Argument(metavar="NAME", help="NAME or NAME@VERSION.")]


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List, show, remove, export and import trained models.

    \b
    Examples:
      dialact models list
      dialact models export moves -o moves.dialact
    """
    if context.invoked_subcommand is None:
        list_models()


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """List every version of every model, oldest first.

    \b
    Examples:
      dialact models list
    """
    from dialact.cli.views.models import show_list
    from dialact.display.terminal import show_json
    from dialact.store.listing import summaries

    (show_json if as_json else show_list)(summaries())


@app.command("show")
def show_model(
    name: Annotated[str | None, Argument(metavar="NAME", help="NAME or NAME@VERSION. Default: the newest.")] = None,
    as_json: Json = False,
) -> None:
    """Show how a model was made, and its scores.

    \b
    Examples:
      dialact models show moves@2 --json
    """
    from dialact.display.results.model import model_tables
    from dialact.display.terminal import show, show_json
    from dialact.store.manifest import read_manifest, reference
    from dialact.store.models import find

    with models_at_hand(name, study_first=True):
        folder = find(name)
    if as_json:
        show_json({"model": reference(folder), **asdict(read_manifest(folder))})
    else:
        show(*model_tables(reference(folder), read_manifest(folder)))


@app.command()
def remove(
    name: Name,
    every: Annotated[bool, Option("--all", help="Remove every version of the name.")] = False,
    language_model: Annotated[bool, Option("--lm", help="NAME is a language model from finetune.")] = False,
) -> None:
    """Delete a model for good.

    \b
    Examples:
      dialact models remove moves@1
      dialact models remove moves --all
    """
    from dialact.store import lms, models
    from dialact.store.manifest import reference

    store = lms if language_model else models
    folders = store.versions(name)
    if len(folders) > 1 and not every:
        listed = ", ".join(map(reference, folders))
        raise InputError(f"{name} has several versions: {listed}. Name one of them, or add --all.")
    for folder in folders:
        store.remove(folder)
        print(f"Removed {reference(folder)}.")


@app.command()
def export(
    name: Name,
    file: Annotated[Path | None, Argument(metavar="FILE", help="Default: NAME.dialact.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="The same as FILE.")] = None,
    force: Force = False,
) -> None:
    """Write a model as one file. It holds no transcript text and no speaker names.

    \b
    Examples:
      dialact models export moves -o moves.dialact
    """
    from dialact import progress
    from dialact.store.archive import export_model
    from dialact.store.manifest import read_manifest, reference
    from dialact.store.models import find

    if file and output and file != output:
        raise InputError(f"Two files are named, {file} and -o {output}, but a model is written to one. Give only one.")
    with models_at_hand(name, study_first=True):
        folder = find(name)
    path = output or file or Path(f"{folder.parent.name}.dialact")
    export_model(folder, path, force)
    print(f"Wrote {reference(folder)} to {path}.")
    if read_manifest(folder).derived_from_corpus:
        progress.warn("its weights were adapted to your transcripts. Share it only as you would share those.")


@app.command("import")
def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="A file from `dialact models export`.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Default: the name that it had.")] = None,
) -> None:
    """Add an exported model to your own.

    \b
    Examples:
      dialact models import moves.dialact --name theirs
    """
    from dialact.store.archive import import_model
    from dialact.store.manifest import reference

    print(f"Imported {reference(import_model(file, name))}.")
