"""The `earwitness` command."""

import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from earwitness.services.cli import (
    analysis,
    asking,
    crawling,
    evaluating,
    keeping,
    lessons,
    models,
    novelty,
    ontology,
    serving,
    training,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(cls=analysis.Analyze)(analysis.analyze)
for command in (
    analysis.extract,
    asking.search,
    asking.query,
    keeping.label,
    lessons.teach,
    serving.serve,
):
    app.command()(command)
for commands in (novelty, crawling, training, evaluating):
    app.add_typer(commands.app)
app.add_typer(keeping.app, name="library")
app.add_typer(ontology.app, name="ontology")
app.add_typer(models.app, name="models")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"earwitness {version('earwitness')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Says who and what is heard in a recording, and when, and hands back each source as its own track."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a transcript may be in a script that the terminal lacks
    # The hub client's own bars and retry notices would break up ours.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
