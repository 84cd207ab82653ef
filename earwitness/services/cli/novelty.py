"""`earwitness novelty`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.errors import RecordingError
from earwitness.services.api import model_set
from earwitness.services.cli import tables
from earwitness.services.cli.common import FAILED, LibraryFolder, Models, counted, note, opened, report
from earwitness.services.consulting import LIMIT
from earwitness.services.terminal import clock

if TYPE_CHECKING:
    from earwitness.services.archive import Archive
    from earwitness.services.novelty import Ranked


def novelty(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Without any, the library's own scenes."),
    ] = None,
    normal: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Hold them against these recordings, and not against the library."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help=f"The most to list, or 0 for all. Default: all paths, {LIMIT} scenes."
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with every moment.")] = False,
    models: Models = "auto",
    library: LibraryFolder = None,
) -> None:
    """Rank recordings by how novel they are, and say when in each."""
    from earwitness.services.novelty import Ranked, rank

    errors, most = list[RecordingError](), (None if paths else LIMIT) if limit is None else limit or None
    with opened(library) as archive:
        try:
            ranked = rank(archive, paths or [], normal or [], model_set(models), most, errors.append)
        finally:
            for error in errors:
                report(error)
        if not normal:
            _note_library(archive)
    if json:
        tables.show(list(Ranked.model_fields), [one.model_dump() for one in ranked], "json")
    elif ranked:
        rows = list(map(_row, ranked))
        columns = list({name: None for row in rows for name in row})
        tables.show(columns, [dict.fromkeys(columns) | row for row in rows])
    raise typer.Exit(FAILED if errors else 0)


def _note_library(archive: "Archive") -> None:
    from earwitness.library.novelty import Novelties

    with archive.database.reading() as connection:
        scored, unscored = Novelties(connection).counts()
    if not scored:
        note(f"The library {archive.library.folder} has learnt no scenes yet, and knows the trained sounds.")
    if unscored:
        note(f"Left out: {counted(unscored, 'scene')} from a quick pass or a scene file, or with no sound.")


def _row(ranked: "Ranked") -> dict[str, str]:
    from earwitness.library.novelty import Moment

    row = {"Recording": ranked.path, "Novelty": f"{ranked.score:.3f}"}
    if not (top := ranked.top):
        return row
    row |= {"Start": clock(top.start), "End": clock(top.end)}
    if isinstance(top, Moment):
        criteria = {"Autoencoder": top.reconstruction, "Doubt": top.doubt, "Usefulness": top.usefulness}
        return row | {name: f"{value:.2f}" for name, value in criteria.items()}
    return row | {"Clearest change": top.change}
