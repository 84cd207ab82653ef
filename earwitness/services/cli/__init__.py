"""The `earwitness` command. Each subcommand loads only when it is called."""

import io
import os
import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

# The module of each, and its line in the list. It is the module's function of that name, or a group's `app`.
COMMANDS = {
    "analyze": ("analysis", "Describe recordings: sources, times, words and stems."),
    "extract": ("analysis", "Write some sources as a track, or take them out."),
    "search": ("asking", "Find recordings and times, by words or by an example."),
    "query": ("asking", "Put a SPARQL query to the library."),
    "label": ("keeping", "Say what is or is not heard somewhere."),
    "teach": ("lessons", "Teach a sound from a few examples."),
    "serve": ("serving", "Serve the dashboard, the HTTP API and SPARQL."),
    "novelty": ("novelty", "Rank recordings by how novel they are."),
    "crawl": ("crawling", "Seek out sounds that are new to the library."),
    "learn": ("crawling", "Learn a sound from its name."),
    "train": ("training", "Train a classifier on your own labelled audio."),
    "evaluate": ("evaluating", "Measure the pipeline or a model on your own data."),
    "augment": ("evaluating", "Preview an augmentation preset."),
    "library": ("keeping", "List, export, import and delete scenes."),
    "ontology": ("ontology", "Look into the ontology, and grow it."),
    "models": ("models", "List, download, check and switch the models."),
}
GROUPS, SPREADING = ("library", "ontology", "models"), ("analyze", "crawl", "learn")
ADDRESS = re.compile(r"auto|local|\S+:\d+")


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, line) in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=line))

    def resolve_command(self, context: Any, words: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(context, words)
        return name, name and _loaded(name), rest


class Spreading(TyperCommand):
    """Typer has no option whose value may be left out, as that of --ray may."""

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        pairs = zip(words, [*words[1:], ""], strict=False)
        spelt = ["--ray=local" if w == "--ray" and not ADDRESS.fullmatch(after) else w for w, after in pairs]
        return super().parse_args(context, spelt)


def _loaded(name: str) -> Any:
    module = import_module(f"{__name__}.{COMMANDS[name][0]}")
    own = typer.Typer(add_completion=False, rich_markup_mode=None)
    if name in GROUPS:
        own.add_typer(module.app, name=name)
        return typer.main.get_group(own).commands[name]
    own.command(name, cls=Spreading if name in SPREADING else TyperCommand)(getattr(module, name))
    return typer.main.get_command(own)


app = typer.Typer(
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help takes as long to load as all the rest
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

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
