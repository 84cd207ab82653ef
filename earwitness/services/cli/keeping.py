"""`earwitness library` and `earwitness label`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from earwitness.errors import EarwitnessError, LibraryError
from earwitness.services import consulting
from earwitness.services.cli import tables
from earwitness.services.cli.asking import Device, Place
from earwitness.services.cli.batch import told_of
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    DayFirst,
    LibraryFolder,
    counted,
    exiting,
    note,
    opened,
    output,
    say,
)
from earwitness.services.spans import split_span
from earwitness.services.terminal import render

app = typer.Typer(help="See what the library holds; export, import and delete; set it up.")
NAMED = "A file or a folder, even one that is gone, or the start of an id."
One = Annotated[str, typer.Argument(metavar="RECORDING", help=NAMED)]
Context = typer.Context


@app.callback(invoke_without_command=True)
def main(context: Context, library: LibraryFolder = None) -> None:
    context.obj = library
    if not context.invoked_subcommand:
        _summarise(library)


def _summarise(library: Path | None) -> None:
    with opened(library) as archive:
        (scenes, quick), settings = archive.size(), archive.library.settings
    say(f"{archive.library.folder} holds {counted(scenes, 'scene')}, {quick:,} of them from a quick pass.")
    say(f"Zone: {settings.zone or 'not set'}. Transcripts: {'allowed' if settings.transcribe else 'never'}.")


@app.command("list")
def listing(
    context: Context,
    place: Place = None,
    device: Device = None,
    format: tables.Format = "table",
    library: LibraryFolder = None,
) -> None:
    """List the recordings, each with its description."""
    with opened(library or context.obj) as archive:
        rows: list[dict[str, Any]] = [
            dict(scene.recording, levels=None, depth=scene.depth, description=scene.description)
            for scene in archive.scenes(place, device)
        ]
    columns = ["id", "path", "duration", "started_at", "place", "device", "depth", "description"]
    if format == "table":
        rows = [row | {"id": row["id"][:12], "duration": round(row["duration"], 1)} for row in rows]
        columns = [name for name in columns if not rows or any(row[name] for row in rows)]
    tables.show(columns, rows, format)


@app.command()
def show(
    context: Context,
    recording: One,
    json: Annotated[bool, typer.Option("--json", help="Print the scene file.")] = False,
    library: LibraryFolder = None,
) -> None:
    """Show a recording's scene."""
    with exiting(FAILED):
        scene = consulting.stored(recording, library=library or context.obj)
    if json:
        tables.write(scene.model_dump_json(indent=1).encode() + b"\n")
    else:
        output.print(render(scene, scene.recording.path))


@app.command()
def stems(context: Context, recording: One, library: LibraryFolder = None) -> None:
    """Render a recording's stems into the library's cache, and print their folder."""
    from earwitness.services import stem_cache

    with opened(library or context.obj) as archive:
        scene_file = stem_cache.stems(archive, archive.one(recording))
    say(str(scene_file.with_suffix("")))


@app.command()
def hours(
    context: Context,
    place: Place = None,
    device: Device = None,
    format: tables.Format = "csv",
    library: LibraryFolder = None,
) -> None:
    """Print levels and counts of events for each hour on the clock."""
    from earwitness.library.hours import hourly

    with opened(library or context.obj) as archive:
        columns, rows, untimed = hourly(archive.scenes(place, device))
    tables.show(columns, rows, format)
    if untimed:
        note(f"{counted(untimed, 'recording')} left out for want of a start. `library origins` gives one.")


@app.command()
def origins(
    context: Context,
    table: Annotated[Path, typer.Argument(help="With columns such as file, start, place and device.")],
    day_first: DayFirst = None,
    library: LibraryFolder = None,
) -> None:
    """Say when, where and on what stored recordings were made."""
    with opened(library or context.obj) as archive:
        ids = archive.paths()
        told = {ids[path]: clues for path, clues in told_of(table, day_first, ids).items()}
        archive.tell(told)
    say(f"The table speaks of {counted(len(told), 'recording')}.")
    raise typer.Exit(int(not told))


@app.command("set")
def set_up(
    context: Context,
    zone: Annotated[
        str | None, typer.Option(help="That of the recorders' clocks, such as Europe/Berlin.")
    ] = None,
    transcribe: Annotated[
        bool | None, typer.Option("--transcribe/--never-transcribe", help="Whether speech is written down.")
    ] = None,
    library: LibraryFolder = None,
) -> None:
    """Change the library's settings."""
    from earwitness.services import upkeep

    with exiting(WRONG_USE):
        if zone is None and transcribe is None:
            raise EarwitnessError("give --zone, --transcribe or --never-transcribe")
    with opened(library or context.obj) as archive:
        if zone is not None:
            upkeep.set_zone(archive, zone)
        if transcribe is not None:
            archive.library.set(transcribe=transcribe)
        kept = transcribe is False and archive.has_transcripts()
    _summarise(library or context.obj)
    if kept:
        note("Earlier transcripts are still there. `earwitness library delete --transcripts` erases them.")


@app.command()
def export(
    context: Context,
    file: Annotated[Path, typer.Argument(help="A new .zip for all of it, or .ttl for its triples.")],
    library: LibraryFolder = None,
) -> None:
    """Write the library to one file, without the recordings' audio."""
    from earwitness.services import transfer

    with opened(library or context.obj) as archive:
        count = transfer.export(archive, file)
    say(f"Wrote {counted(count, 'scene')} to {file}")


@app.command("import")
def merge(
    context: Context,
    paths: Annotated[list[Path], typer.Argument(help="Exports, scene files, or folders of scene files.")],
    library: LibraryFolder = None,
) -> None:
    """Add another library's export, or scene files. What this one has stays."""
    from earwitness.services import transfer

    with opened(library or context.obj) as archive:
        count = transfer.merge(archive, paths)
    say(f"Imported {counted(count, 'new recording')}.")


@app.command()
def delete(
    context: Context,
    recordings: Annotated[list[str] | None, typer.Argument(metavar="RECORDING...", help=NAMED)] = None,
    transcripts: Annotated[
        bool, typer.Option("--transcripts", help="Erase only the words: of these, or else of all.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    library: LibraryFolder = None,
) -> None:
    """Delete all that the library holds of some recordings. Your own audio files stay."""
    from earwitness.services import upkeep

    with opened(library or context.obj) as archive:
        if not (recordings or transcripts):
            raise LibraryError("name the recordings to delete")
        doomed = archive.find(recordings) if recordings else archive.everything()
    what = "the transcripts of " * transcripts + counted(len(doomed), "recording")
    if len(doomed) > 1 and not yes and sys.stdin.isatty():
        typer.confirm(f"Delete {what}?", abort=True)
    with opened(library or context.obj) as archive:
        (upkeep.erase_transcripts if transcripts else upkeep.delete)(archive, doomed)
    say(f"Deleted {what}.")


@app.command()
def rebuild(context: Context, library: LibraryFolder = None) -> None:
    """Apply today's rules to every scene, and build the triple index anew."""
    from earwitness.services import upkeep

    with opened(library or context.obj) as archive:
        upkeep.rebuild(archive)
        scenes, _ = archive.size()
    say(f"Rebuilt the index of {counted(scenes, 'scene')}.")


def label(
    recording: Annotated[
        str,
        typer.Argument(
            metavar="RECORDING", help="A stored file or id, or a span such as yard.wav@1:02-1:05."
        ),
    ],
    words: Annotated[
        str | None,
        typer.Argument(metavar="[LABEL]", help="What is heard there, or which source an option is about."),
    ] = None,
    instead_of: Annotated[
        str | None,
        typer.Option("--instead-of", "--not", metavar="WORDS", help="What the models wrongly heard there."),
    ] = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="The source, such as 'speaker 2', is right.")
    ] = False,
    retime: Annotated[
        str | None, typer.Option(metavar="START-END", help="Where the event really lies.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What to call the speaker.")
    ] = None,
    teach: Annotated[bool, typer.Option("--teach", help="Also teach the sound from the span.")] = False,
    parent: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="With --teach, a broader one.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who says so.")] = None,
    listed: Annotated[bool, typer.Option("--list", help="List the recording's corrections.")] = False,
    undo: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Take back one that --list shows.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Withdraw all labels from the recording.")] = False,
    library: LibraryFolder = None,
) -> None:
    """Say what is or is not heard somewhere. Your word wins over the models', and outlives a new analysis."""
    name_or_id, start, end = split_span(recording)
    about_words = confirm + teach + (retime is not None) + (name is not None)
    with exiting(WRONG_USE):
        if bool(words or instead_of) + listed + clear + (undo is not None) != 1:
            raise EarwitnessError("give a label, or --not WORDS, or --list, or --undo NUMBER, or --clear")
        if about_words > 1 or (about_words and (instead_of or not words)):
            raise EarwitnessError("--confirm, --retime, --name and --teach each go alone, with a LABEL")
        if (teach or retime) and end is None:
            raise EarwitnessError("--teach and --retime need a span, as in yard.wav@1:02-1:05")
        if parent and not teach:
            raise EarwitnessError("--parent goes with --teach")
        to = None if retime is None else _times(retime)
    from earwitness.services import labelling

    with opened(library) as archive:
        if listed:
            found = labelling.corrections_of(archive, recording).items()
            rows = [dict(one, number=number, correction=str(one)) for number, one in found]
            return tables.show(["number", "start", "end", "correction", "by", "at"], rows)
        if clear:
            archive.withdraw_corrections(archive.one(recording))
            scene = archive.stored(recording)
        elif undo is not None:
            scene = labelling.undo(archive, recording, undo)
        else:
            selection = labelling.Selection.of(archive, name_or_id, start, end, by)
            if words and confirm:
                scene = selection.confirm(words)
            elif words and to:
                scene = selection.retime(words, to)
            elif words and name is not None:
                scene = selection.name(words, name)
            elif words and teach:
                lesson, scene = selection.teach(words, parent)
                note(f"'{lesson.label}' is now taught from {counted(len(lesson.examples), 'example')}.")
            else:
                scene = selection.label(words, instead_of)
    output.print(render(scene, scene.recording.path))


def _times(text: str) -> tuple[float, float]:
    _, start, end = split_span(f"event@{text}")
    if end is None:
        raise EarwitnessError(f"'{text}' is no span, such as 1:02-1:05.5")
    return start, end
