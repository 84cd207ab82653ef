"""What the commands share: options, consoles and the reporting of errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.console import Console

from earwitness.errors import EarwitnessError
from earwitness.services.terminal import plain

FAILED, WRONG_USE = 1, 2  # exit statuses
output, messages = Console(), Console(stderr=True)

LibraryFolder = Annotated[
    Path | None,
    typer.Option(
        "--library", envvar="EARWITNESS_LIBRARY", metavar="DIR", help="Keeps the model set and taught sounds."
    ),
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


def say(text: str) -> None:
    output.print(plain(text), soft_wrap=True)


def report(error: EarwitnessError, console: Console = messages) -> None:
    console.print(plain(f"error: {error}", "red"), soft_wrap=True)
