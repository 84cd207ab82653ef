"""`earwitness models`."""

from typing import Annotated, Literal

import typer
from rich.table import Table

from earwitness.library.folder import Library
from earwitness.services.cli.common import FAILED, LibraryFolder, exiting, messages, output, say
from earwitness.services.terminal import plain

app = typer.Typer(help="List, download and check the models, or switch a library's set.")
Named = Annotated[Literal["full", "compact"], typer.Argument(metavar="SET", help="'full' or 'compact'.")]
Optional = Annotated[
    Literal["full", "compact"] | None, typer.Argument(metavar="[SET]", help="By default, the library's.")
]
ClassifierFolder = Annotated[
    str | None,
    typer.Option(
        "--classifier",
        envvar="EARWITNESS_CLASSIFIER",
        metavar="DIR",
        help="A model from `earwitness train`, or 'none', in place of the library's.",
    ),
]


@app.callback(invoke_without_command=True)
def main(context: typer.Context, library: LibraryFolder = None) -> None:
    context.obj = library
    if not context.invoked_subcommand:
        show(context, library)


@app.command("list")
def show(context: typer.Context, library: LibraryFolder = None) -> None:
    """Show each slot's checkpoint, and whether it is at hand. Makes no request."""
    from earwitness.services.inventory import inventory

    with exiting(FAILED):
        opened = Library.at(library or context.obj)
        chosen, table = opened.settings.models, Table("Set", "Slot", "Checkpoint", "MB", "State", box=None)
        for row in inventory():
            table.add_row(*map(plain, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)
    say(f"The library {opened.folder} " + (f"uses {chosen}." if chosen else "has not chosen a set yet."))


@app.command()
def download(context: typer.Context, name: Optional = None, library: LibraryFolder = None) -> None:
    """Fetch all that a set may need, so that it works with no network."""
    from earwitness.services.choosing import choose
    from earwitness.services.inventory import fetch

    with exiting(FAILED), messages.status("Downloading"):
        fetch(name := choose(name or "auto", Library.at(library or context.obj)))
    say(f"The {name} set is ready for offline use.")


@app.command()
def check(context: typer.Context, name: Optional = None, library: LibraryFolder = None) -> None:
    """Try each checkpoint of a set on the example again."""
    from earwitness.services.inventory import examine

    with exiting(FAILED):
        for line in examine(name or Library.at(library or context.obj).settings.models or "compact"):
            say(line)


@app.command()
def use(context: typer.Context, name: Named, library: LibraryFolder = None) -> None:
    """Switch the library to a set. `full` is downloaded and checked first."""
    with exiting(FAILED), messages.status("Downloading and checking"):
        opened = Library.at(library or context.obj)
        if name == "full":
            from earwitness.services.inventory import fetch

            fetch(name)
        opened.use(name)
    say(f"The library {opened.folder} uses {name}.")


@app.command()
def classifier(
    context: typer.Context,
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="A folder, a name from the list, or 'none'.")
    ] = None,
    library: LibraryFolder = None,
) -> None:
    """List the library's own trained models, or choose the one that its analyses use."""
    from earwitness.services import classifiers

    with exiting(FAILED):
        opened = Library.at(library or context.obj)
        if model:
            classifiers.use(opened, model)
        chosen, table = opened.settings.classifier, Table("Name", "Classes", "Accuracy", "Held out", box=None)
        for name, card in classifiers.kept(opened).items():
            accuracy = "" if (share := card.figures.get("accuracy")) is None else f"{share:.1%}"
            table.add_row(*map(plain, (name, len(card.labels), accuracy, card.figures.get("held_out", ""))))
    if table.row_count and not model:
        output.print(table)
    say(f"The library {opened.folder} uses " + (f"{chosen}." if chosen else "no model of its own."))
