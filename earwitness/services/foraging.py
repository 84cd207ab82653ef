"""`earwitness.crawl` and `earwitness.learn`. Importing this loads no model and no database."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from pydantic import Field, ValidationError

from earwitness.errors import EarwitnessError
from earwitness.library.plans import (
    CRAWLERS,
    KEEP,
    MEGABYTES,
    MOST_CRAWLERS,
    TRIES,
    Crawl,
    Find,
    Licences,
    Plan,
)
from earwitness.scene.nodes import Node
from earwitness.scene.options import ModelSet
from earwitness.services.api import AnyPath, model_set
from earwitness.services.destination import printable

if TYPE_CHECKING:
    from earwitness.services.archive import Archive


class Kept(Find):
    path: str = Field(description="Of the library's copy.")


class Harvest(Node):
    crawl: Crawl
    kept: list[Kept]  # the most novel first
    problems: list[str]  # what failed, and why


def crawl(
    sources: AnyPath | Iterable[AnyPath],
    query: str = "",
    *,
    keep: int = KEEP,
    downloads: int | None = None,
    megabytes: float = MEGABYTES,
    least_novelty: float = 0,
    licences: Licences = "open",
    wander: bool = True,
    out: AnyPath | None = None,
    crawlers: int = CRAWLERS,
    models: ModelSet | None = None,
    library: AnyPath | None = None,
) -> Harvest:
    """Seek out sounds that are new to the library, and keep the most novel as scenes, with credits.

    A source is "freesound", "commons", "archive", "xeno-canto", a feed's address or a folder.
    A crawl that broke off goes on when it is asked for again. `out`, a folder or an address that fsspec
    knows, gets copies of the clips. If every source fails, `crawl.state` of the result is "failed".
    """
    from earwitness.services.archive import Archive

    asked = {"megabytes": megabytes, "least_novelty": least_novelty, "licences": licences, "wander": wander}
    plan = plan_of(sources, query, keep, downloads, **asked)
    return carry_out(Archive.at(library), plan, out=out, crawlers=crawlers, models=models)


def learn(
    label: str,
    sources: AnyPath | Iterable[AnyPath] = (),
    *,
    parent: str | None = None,
    keep: int = KEEP,
    downloads: int | None = None,
    licences: Licences = "open",
    models: ModelSet | None = None,
    library: AnyPath | None = None,
) -> Harvest:
    """Crawl for a sound by its name, weed out the wrong finds, and teach it from up to `keep` of the rest.

    By default, every service that needs no key or has one is asked. `crawl.taught` counts the examples.
    """
    from earwitness.services.archive import Archive
    from earwitness.services.learning import lesson_plan

    plan, archive = (
        plan_of(sources or at_hand(), label, keep, downloads, licences=licences),
        Archive.at(library),
    )
    return carry_out(archive, lesson_plan(archive, plan, parent), models=models)


def at_hand() -> list[str]:
    from earwitness.agents.interpretation.crawl.sources import SERVICES

    return [name for name, service in SERVICES.items() if not service.lacks()]


def plan_of(
    sources: AnyPath | Iterable[AnyPath], query: str, keep: int, downloads: int | None, **more: Any
) -> Plan:
    from earwitness.services.logbook import named_sources

    named = named_sources([sources] if isinstance(sources, str | os.PathLike) else sources)
    try:
        return Plan(
            sources=named,
            query=query,
            keep=keep,
            downloads=TRIES * keep if downloads is None else downloads,
            **more,
        )
    except ValidationError as error:
        raise EarwitnessError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None


def carry_out(
    archive: "Archive",
    plan: Plan,
    id: int | None = None,
    *,
    out: AnyPath | None = None,
    crawlers: int = CRAWLERS,
    models: str | None = None,
    ray: str | None = None,
) -> Harvest:
    """Goes on with the crawl `id`, or with an unfinished one of the same plan."""
    from earwitness.services.credits import Store, copy_clips
    from earwitness.services.logbook import Logbook, open_source

    if not 1 <= crawlers <= MOST_CRAWLERS:
        raise EarwitnessError(f"there may be 1 to {MOST_CRAWLERS} crawlers")
    sources, asked, logbook = list(map(open_source, plan.sources)), model_set(models), Logbook(archive)
    if store := None if out is None else Store(out):
        store.credits()  # it may refuse, which it had better do now
    archive.progress("Loading models", 0)
    from earwitness.library.finds import crawled_folder
    from earwitness.services.crawling import Crew, threads
    from earwitness.services.credits import place_of
    from earwitness.services.learning import expedition_for

    with ExitStack() as stack:
        crew: Crew = threads
        cluster = None
        if ray:
            from earwitness.services.cluster.session import connect

            cluster = stack.enter_context(connect(ray))
            from earwitness.services.cluster.crawlers import actors as crew

        expedition = expedition_for(plan)(
            archive, plan, sources, id or logbook.unfinished(plan), asked, crawlers, cluster
        )
        ended = expedition.run(crew)
    clips = logbook.kept(ended.id)
    if store:
        copy_clips(archive, clips, store)
    kept = [
        Kept(**dict(clip.find), path=printable(crawled_folder(archive.library) / place_of(clip)))
        for clip in clips
    ]
    failed = (f"{step.label}: {step.note}" for step in expedition.trail.steps.values() if step.note)
    return Harvest(crawl=ended, kept=kept, problems=[*expedition.problems, *failed])
