"""`earwitness crawl` and `earwitness learn`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.errors import EarwitnessError
from earwitness.library.plans import CRAWLERS, KEEP, MEGABYTES, MOST_CRAWLERS, MOST_KEPT, TRIES, Licences
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    LibraryFolder,
    Models,
    counted,
    exiting,
    note,
    opened,
    report,
    say,
)
from earwitness.services.cli.tables import show, write
from earwitness.services.foraging import Harvest, at_hand, carry_out, plan_of

if TYPE_CHECKING:
    from earwitness.services.archive import Archive

PROBLEMS = 5  # that are told; --json has them all

Keep = Annotated[int, typer.Option(min=1, max=MOST_KEPT, metavar="N", help="The most clips to keep.")]
Downloads = Annotated[
    int | None,
    typer.Option(
        min=1, max=TRIES * MOST_KEPT, metavar="N", help=f"The most to download; {TRIES} for each to keep."
    ),
]
Megabytes = Annotated[float, typer.Option(min=0.001, metavar="MB", help="No download starts after so many.")]
Terms = Annotated[
    Licences, typer.Option(help="'open' is CC0, public domain, CC BY and BY-SA; 'any' includes none at all.")
]
Crawlers = Annotated[int, typer.Option(min=1, max=MOST_CRAWLERS, metavar="N", help="How many work at once.")]
Ray = Annotated[
    str | None, typer.Option(metavar="[ADDRESS]", help="Run on Ray: a cluster of its own, or this one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def crawl(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE", help="freesound, commons, archive, xeno-canto, a feed's address or a folder."
        ),
    ] = None,
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help="Where to start.")] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Another source. Repeatable.")
    ] = None,
    keep: Keep = KEEP,
    downloads: Downloads = None,
    megabytes: Megabytes = MEGABYTES,
    least_novelty: Annotated[
        float, typer.Option(min=0, max=1, metavar="SCORE", help="Rather keep fewer than anything less novel.")
    ] = 0,
    licences: Terms = "open",
    wander: Annotated[
        bool, typer.Option("--wander/--stay", help="Follow tags and related clips beyond QUERY.")
    ] = True,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="PLACE", help="Copy the clips and credits to a folder, or to s3:// and the like."
        ),
    ] = None,
    crawlers: Crawlers = CRAWLERS,
    ray: Ray = None,
    as_json: AsJson = False,
    listing: Annotated[bool, typer.Option("--list", help="Show the library's crawls.")] = False,
    resume: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="ID", help="Go on with a crawl.")
    ] = None,
    forget: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="ID", help="Delete a crawl. What it has kept stays."),
    ] = None,
    models: Models = "auto",
    library: LibraryFolder = None,
) -> None:
    """Seek out sounds that are new to the library, and keep them as scenes, with their credits."""
    with exiting(WRONG_USE):
        if [source is not None, listing, bool(resume), bool(forget)].count(True) != 1:
            raise EarwitnessError("give a source, or one of --list, --resume ID and --forget ID")
        if source is not None:
            more = {
                "megabytes": megabytes,
                "least_novelty": least_novelty,
                "licences": licences,
                "wander": wander,
            }
            plan = plan_of([source, *(also or ())], " ".join(query or ()), keep, downloads, **more)
    from earwitness.services.logbook import Logbook

    with _resumable(library) as archive:
        if listing:
            columns = ("id", "started_at", "source", "query", "state", "kept", "downloaded", "reason")
            return show(columns, map(dict, Logbook(archive).latest()), "json" if as_json else "table")
        if forget:
            Logbook(archive).forget(forget)
            return say(f"Forgot crawl {forget}")
        plan = Logbook(archive).get(resume).plan if resume else plan
        harvest = carry_out(archive, plan, resume, out=out, crawlers=crawlers, models=models, ray=ray)
    _tell(harvest, as_json)
    if not (as_json or plan.concept):
        _propose(archive, harvest.crawl.id)
    raise typer.Exit(FAILED * (harvest.crawl.state == "failed"))


def learn(
    label: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LABEL]", help="The sound. By default, the first of --list."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="SOURCE", help="As for crawl. Repeatable. By default, every service at hand."
        ),
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="A broader one, such as 'animal'.")
    ] = None,
    keep: Keep = KEEP,
    downloads: Downloads = None,
    megabytes: Megabytes = MEGABYTES,
    licences: Terms = "open",
    crawlers: Crawlers = CRAWLERS,
    ray: Ray = None,
    as_json: AsJson = False,
    listing: Annotated[bool, typer.Option("--list", help="Show the concepts that lack examples.")] = False,
    models: Models = "auto",
    library: LibraryFolder = None,
) -> None:
    """Learn a sound from its name: crawl for it, weed out the wrong finds, and teach it from the rest."""
    with exiting(WRONG_USE):
        if listing and label:
            raise EarwitnessError("give a label, or --list")
        plan = plan_of(
            sources or at_hand(),
            " ".join(label or ()),
            keep,
            downloads,
            megabytes=megabytes,
            licences=licences,
        )
    with _resumable(library) as archive:
        from earwitness.services.learning import lesson_plan
        from earwitness.services.wanting import lacking, proposed

        if not label:
            wanted = [
                {"label": one, "why": "it is in the ontology, with no examples"} for one in lacking(archive)
            ]
            wanted += [
                {"label": w.word, "why": f"{w.clips} crawled clips that sound alike"}
                for w in proposed(archive)
            ]
            if listing:
                return show(("label", "why"), wanted, "json" if as_json else "table")
            if not wanted:
                raise EarwitnessError("no concept lacks examples: name a sound, as in `earwitness learn fox`")
            plan = plan.model_copy(update={"query": wanted[0]["label"]})
        harvest = carry_out(
            archive, lesson_plan(archive, plan, parent), crawlers=crawlers, models=models, ray=ray
        )
    _tell(harvest, as_json)
    raise typer.Exit(FAILED * (not harvest.crawl.taught))


@contextmanager
def _resumable(library: Path | None) -> Iterator["Archive"]:
    try:
        with opened(library) as archive:
            yield archive
    except KeyboardInterrupt:
        note("Stopped. The same command goes on from here.")
        raise


def _tell(harvest: Harvest, as_json: bool) -> None:
    crawl = harvest.crawl
    if as_json:
        whole = harvest.model_dump(mode="json")
        write(json.dumps(whole.pop("crawl") | whole, ensure_ascii=False, indent=1).encode() + b"\n")
    elif harvest.kept:
        rows = (
            {
                **dict(one),
                "novelty": f"{one.novelty:.2f}",
                "scene": one.scene[:8],
                "title": one.title[:40],
                "author": one.author[:20],
            }
            for one in harvest.kept
        )
        show(("novelty", "scene", "title", "author", "licence", "url"), rows)
    if crawl.state == "failed":
        return report(EarwitnessError(crawl.reason))
    for problem in harvest.problems[:PROBLEMS]:
        note(problem)
    left_out = {"failed": crawl.failed, "duplicate": crawl.duplicates, "weeded out": crawl.weeded}
    counts = [counted(crawl.downloaded, "download"), *(f"{n:,} {name}" for name, n in left_out.items() if n)]
    ending = "It ended as" if crawl.state == "done" else "The same command goes on from here, where"
    note(
        f"Crawl {crawl.id} kept {counted(crawl.kept, 'clip')} ({', '.join(counts)}). {ending} {crawl.reason}."
    )
    if crawl.unlicensed and crawl.kept < crawl.keep:
        note(f"Left out for their licence, or for stating none: {crawl.unlicensed:,}. See --licences.")
    if harvest.kept:
        note(f"The credits are in {Path(harvest.kept[0].path).parent.with_name('credits.csv')}")


def _propose(archive: "Archive", crawl: int) -> None:
    from earwitness.services.wanting import proposed

    with exiting(FAILED):
        if words := [one.word for one in proposed(archive, crawl)]:
            note(f"Their words propose concepts for `earwitness learn`: {', '.join(words)}")
