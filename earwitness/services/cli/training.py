"""`earwitness train`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from earwitness.library.folder import Library
from earwitness.models.classifiers.card import Name, Settings
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    LibraryFolder,
    counted,
    exiting,
    loading,
    messages,
    note,
    output,
    say,
    working,
)
from earwitness.services.terminal import plain
from earwitness.training.splits import How

if TYPE_CHECKING:
    from earwitness.services.training import Trained

INTERRUPTED = 130  # the exit status
Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A folder for each class, a table, timed labels, ESC-50, UrbanSound8K, or the word 'library'.",
    ),
]
LabelColumn = Annotated[
    str | None, typer.Option("--label-column", metavar="HEADING", help="The table's column of classes.")
]
GroupColumn = Annotated[
    str | None,
    typer.Option(
        "--group-column", metavar="HEADING", help="Its column of source recordings, speakers or sites."
    ),
]


def train(
    data: Data,
    arch: Annotated[Name, typer.Option(case_sensitive=False, help="The architecture.")] = "head",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder for the model. Default: in the library.")
    ] = None,
    use: Annotated[
        bool | None,
        typer.Option(
            help="Have the library's analyses use it. Default: unless --out is given.", show_default=False
        ),
    ] = None,
    split: Annotated[
        How, typer.Option(help="'auto' holds out a test part, a fold or source recordings. 'random' leaks.")
    ] = "auto",
    fold: Annotated[str | None, typer.Option(metavar="N", help="The fold to hold out.")] = None,
    augment: Annotated[
        str | None, typer.Option(metavar="PRESET", help="An augmentation preset's name, or its file.")
    ] = None,
    copies: Annotated[
        int | None, typer.Option(metavar="N", help="Augmented versions of each clip, over the run.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="A network's passes over the clips.")
    ] = None,
    preprocess: Annotated[bool, typer.Option("--preprocess", help="Denoise, normalise and trim.")] = False,
    checkpoint: Annotated[
        str | None, typer.Option(metavar="NAME", help="For 'ast': a hub name or a folder to start from.")
    ] = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Of the split, the weights and the augmentation.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    library: LibraryFolder = None,
) -> None:
    """Train a classifier on your own labelled audio, and measure it on clips that it has not heard."""
    with exiting(WRONG_USE):
        settings = Settings(
            architecture=arch,
            seed=seed,
            epochs=epochs,
            copies=copies,
            preprocess=preprocess,
            checkpoint=checkpoint,
        )
    try:
        with exiting(FAILED), working() as bar:
            with loading():
                from earwitness.services import training

            told = set[tuple[str, int]]()

            def progress(stage: str, done: float) -> None:
                if not messages.is_terminal and (quarter := (stage, int(4 * done))) not in told:
                    told.add(quarter)
                    note(f"{stage}: {done:.0%}" if done else stage)  # a log has no bar
                bar(stage, done)

            request = training.Request(
                data, settings, out, use, split, fold, augment, label_column, group_column
            )
            done = training.run(request, Library.at(library), progress, note)
    except KeyboardInterrupt:
        note("Stopped. The same command resumes it.")
        raise typer.Exit(INTERRUPTED) from None
    if as_json:
        typer.echo(json.dumps(done.model_dump(mode="json")))
    else:
        _show(done)


def _show(done: "Trained") -> None:
    table = Table("Class", "Concept", "Trained on", "Held out", "Right", box=None)
    for label, own in done.classes.items():
        concept = (own.concept or "not reported") + (f" (new, under {own.parent})" if own.parent else "")
        right = f"{own.right / own.held_out:.0%}" if own.held_out else ""
        table.add_row(*map(plain, (label, concept, own.trained_on, own.held_out, right)))
    output.print(table)
    if done.accuracy is not None:
        clips = counted(sum(own.held_out for own in done.classes.values()), "clip")
        say(f"Accuracy: {done.accuracy:.1%} on {clips} of {done.held_out}.")
    say(f"Wrote {done.folder}")
    if done.in_use:
        say("The library's analyses use it from now on. `earwitness models classifier none` undoes that.")
    else:
        say(
            "`earwitness analyze --classifier FOLDER` uses it once, "
            "and `earwitness models classifier FOLDER` from then on."
        )
