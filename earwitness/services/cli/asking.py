"""`earwitness query` and `earwitness search`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from earwitness.errors import QueryError, RecordingError
from earwitness.library.folder import DATABASE, Library
from earwitness.library.found import Found
from earwitness.ontology.cookbook import cookbook
from earwitness.services.cli import tables
from earwitness.services.cli.common import (
    FAILED,
    LibraryFolder,
    counted,
    exiting,
    note,
    opened,
    report,
    say,
    working,
)
from earwitness.services.consulting import LIMIT
from earwitness.services.querying import LONGEST, TIMEOUT, index_of, rows_of
from earwitness.services.terminal import clock

Place = Annotated[str | None, typer.Option(metavar="NAME", help="Only recordings made there.")]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="Only recordings made with it.")]


def query(
    sparql: Annotated[
        str | None,
        typer.Argument(help="A query, its name in the cookbook, its file, or - for standard input."),
    ] = None,
    format: Annotated[
        Literal["table", "json", "csv", "turtle"],
        typer.Option(help="'turtle' is for CONSTRUCT and DESCRIBE."),
    ] = "table",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop the query then.")] = TIMEOUT,
    library: LibraryFolder = None,
) -> None:
    """Put a SPARQL 1.1 query to the library's scenes and ontology. Without one, list the cookbook."""
    if sparql is None:
        return tables.show(
            ["Name", "Finds"], [{"Name": n, "Finds": one.title} for n, one in cookbook().items()]
        )
    with exiting(FAILED), working() as progress:
        index = index_of(Library.at(library))
        results = index.query(_text_of(sparql), "turtle" if format == "turtle" else "json", timeout, progress)
    if not (index.library.folder / DATABASE).exists():
        note(f"The library {index.library.folder} holds no scenes yet.")
    if format == "json" or format == "turtle":
        tables.write(results.rstrip() + b"\n")
    elif isinstance(answer := rows_of(results), bool):
        say(str(answer).lower())
    else:
        tables.show(*answer, format)


def search(
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="Such as 'dog while it rains'.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="FILE", help="An example, or a span such as yard.wav@1:02-1:05.")
    ] = None,
    use_case: Annotated[str | None, typer.Option(metavar="NAME", help="List its hits.")] = None,
    place: Place = None,
    device: Device = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="A local date, with a time or without.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The same. It is included.")] = None,
    between: Annotated[str | None, typer.Option(metavar="HOURS", help="Such as 22:00-06:00.")] = None,
    confidence: Annotated[float, typer.Option(min=0, max=1, metavar="P", help="The least that counts.")] = 0,
    limit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=f"The most hits, or 0 for all. Default: {LIMIT}.")
    ] = None,
    format: tables.Format = "table",
    deepen: Annotated[
        bool, typer.Option("--deepen", help="Fully analyse the hits that have only had a quick pass.")
    ] = False,
    library: LibraryFolder = None,
) -> None:
    """Find recordings and times by what is heard or said, or by an example."""
    from earwitness.services import searching

    words = " ".join(text or ())
    request = searching.Request(words, like, use_case, place, device, since, until, between, confidence)
    most = (None if deepen and not like else LIMIT) if limit is None else limit or None
    with opened(library) as archive:
        findings, (scenes, quick) = searching.search(archive, request, most), archive.size()
    if findings.reading:
        note(f"Looked for {findings.reading}.")
    if deepen:
        return _deepen(findings.found, library)
    if format != "table":
        tables.show(list(Found.model_fields), map(dict, findings.found), format)
    elif findings.found:
        _show(findings.found)
    if not findings.found:
        note(f"Nothing is found in the {counted(scenes, 'scene')} of {archive.library.folder}.")
    elif len(findings.found) == most and limit is None and not like:
        note(f"These are the first {most}. --limit 0 lists all.")
    if like and quick:
        note(f"An example cannot find the {counted(quick, 'recording')} with only a quick pass.")


def _text_of(sparql: str) -> str:
    if sparql in cookbook():
        return cookbook()[sparql].text
    if sparql != "-" and ("{" in sparql or not os.path.isfile(sparql)):  # noqa: PTH113
        return sparql
    try:
        with sys.stdin.buffer if sparql == "-" else Path(sparql).open("rb") as file:
            return file.read(4 * LONGEST + 4).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise QueryError(f"cannot read the query as UTF-8 text: {error}") from None


def _show(found: list[Found]) -> None:
    rows = [
        {
            "Recording": hit.path or hit.recording[:12],
            "Start": clock(hit.start),
            "End": clock(hit.end),
            "What": hit.name.split(",")[0],
            "Score": f"{hit.score:.0%}",
            "When": hit.at and hit.at.isoformat(" ", "seconds"),
            "Place": hit.place,
            "Words": hit.text,
        }
        for hit in found
    ]
    tables.show([name for name in rows[0] if any(row[name] for row in rows)], rows)


def _deepen(found: list[Found], library: Path | None) -> None:
    from earwitness.services.api import model_set
    from earwitness.services.cli.batch import Job, run

    jobs = []
    with opened(library) as archive:
        shallow = archive.shallow({hit.recording for hit in found})
        for known in shallow:
            try:
                jobs.append(Job(archive.file_of(known), archive.recipe(known)[0]))
            except RecordingError as error:
                report(error)
    with exiting(FAILED):
        done = run(jobs, model_set(None), archive.library) if jobs else 0
    say(f"Deepened {counted(done, 'recording')}, of {len({hit.recording for hit in found}):,} with hits.")
    raise typer.Exit(int(done < len(shallow)))
