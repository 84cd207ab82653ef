"""What the commands share: options, consoles and the reporting of errors."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError
from rich.console import Console

from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library
from earwitness.scene.options import Progress
from earwitness.services.terminal import Bars, plain

if TYPE_CHECKING:
    from earwitness.services.archive import Archive

FAILED, WRONG_USE = 1, 2  # exit statuses
output, messages = Console(), Console(stderr=True)

LibraryFolder = Annotated[
    Path | None,
    typer.Option(
        "--library", envvar="EARWITNESS_LIBRARY", metavar="DIR", help="Where scenes and lessons are kept."
    ),
]
Models = Annotated[
    str,
    typer.Option(
        envvar="EARWITNESS_MODELS", metavar="SET", help="'full', 'compact', or 'auto' for the library's."
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How the table writes 01/02/2024.", show_default=False),
]


@contextmanager
def exiting(status: int) -> Iterator[None]:
    """What goes wrong in here ends the command with one line."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise typer.BadParameter(first["msg"], param_hint=f"--{first['loc'][0]}") from None
    except EarwitnessError as error:
        report(error)
        raise typer.Exit(status) from None


@contextmanager
def loading() -> Iterator[None]:
    """For the first import of torch and the rest, of whose time the garbage collector would take a sixth."""
    first = "torch" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if first:
            gc.freeze()
        gc.enable()


@contextmanager
def working() -> Iterator[Progress]:
    """A bar that shows once there is some progress to tell."""
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(Bars(messages)))
        yield lambda stage, done: bars().show(stage, done)


@contextmanager
def opened(library: Path | None) -> Iterator["Archive"]:
    from earwitness.services.archive import Archive

    with exiting(FAILED), working() as progress:
        yield Archive(Library.at(library), progress)


def note(text: str) -> None:
    """Beside the output, and no part of it."""
    messages.print(plain(text, "dim"), soft_wrap=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say(text: str) -> None:
    output.print(plain(text), soft_wrap=True)


def report(error: EarwitnessError, console: Console = messages) -> None:
    console.print(plain(f"error: {error}", "red"), soft_wrap=True)
