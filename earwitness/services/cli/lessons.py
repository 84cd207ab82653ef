"""`earwitness teach`."""

from typing import Annotated

import typer
from rich.table import Table

from earwitness.errors import EarwitnessError
from earwitness.library.lessons import Lesson
from earwitness.services import api
from earwitness.services.cli.common import FAILED, WRONG_USE, LibraryFolder, exiting, output, say
from earwitness.services.terminal import plain


def teach(
    label: Annotated[str | None, typer.Argument(metavar="LABEL", help="What to call the sound.")] = None,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...", help="Examples: files, folders, or spans such as yard.wav@1:02-1:05.5."
        ),
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="A broader one, such as 'alarm'.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show what has been taught.")] = False,
    forget: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Delete a sound and its examples.")
    ] = None,
    library: LibraryFolder = None,
) -> None:
    """Teach a sound from a few examples. It is detected, timed and separated from then on."""
    with exiting(WRONG_USE):
        if [bool(label or parent), listing, forget is not None].count(True) != 1 or bool(
            label or parent
        ) != bool(files):
            raise EarwitnessError("give a label and its examples, or --list, or --forget LABEL")
    with exiting(FAILED):
        if forget is not None:
            api.forget(forget, library=library)
            say(f"Forgot {forget}")
        elif label and files:
            lesson = api.teach(label, files, parent=parent, library=library)
            say(f"Taught {lesson.label}, from {_amount(lesson)}")
        else:
            _show(api.taught(library=library))


def _amount(lesson: Lesson) -> str:
    count, seconds = len(lesson.examples), sum(example.seconds for example in lesson.examples)
    return f"{count} example{'s' * (count > 1)} ({seconds:.1f} s)"


def _show(lessons: tuple[Lesson, ...]) -> None:
    table = Table.grid(padding=(0, 2))
    for lesson in lessons:
        table.add_row(
            plain(lesson.label), _amount(lesson), plain(f"under {lesson.parent}" if lesson.parent else "")
        )
    output.print(table if lessons else "Nothing has been taught.")
