"""Start, follow and stop crawls of the four services, and see their graphs and their finds."""

import logging
import os
import threading
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import networkx as nx
from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from earwitness.agents.interpretation.crawl.sources import SERVICES
from earwitness.agents.interpretation.crawl.sources.base import CONTACT
from earwitness.agents.interpretation.crawl.trail import Trail
from earwitness.errors import EarwitnessError
from earwitness.library.crawls import Crawls
from earwitness.library.finds import Finds
from earwitness.library.plans import KEEP, TRIES, Crawl, Find, Plan, StepState
from earwitness.scene.nodes import Node
from earwitness.services.credits import CREDITS, all_credits
from earwitness.services.foraging import plan_of
from earwitness.services.logbook import CrawlingError, Logbook, open_source
from earwitness.services.server.messages import Asked, Page, Paging, Words
from earwitness.services.server.refusals import Refusal
from earwitness.services.server.service import Served, Service
from earwitness.services.wanting import Word, proposed

if TYPE_CHECKING:
    from earwitness.services.crawling import Expedition

log = logging.getLogger(__name__)
router = APIRouter(prefix="/api", tags=["crawls"])
MOST_KEPT = 1000  # by one request
MOST_NODES = 450  # networkx lays out more by a slower method


class Offer(Node):
    name: str
    title: str
    lacks: list[str] = Field(description="The variables that the server must be started with to crawl it.")


class Errand(Asked):
    source: Literal["freesound", "commons", "archive", "xeno-canto"]
    query: Words = ""
    keep: int = Field(KEEP, ge=1, le=MOST_KEPT)
    downloads: int | None = Field(None, ge=1, le=TRIES * MOST_KEPT)
    licences: Literal["open", "noncommercial"] = "open"
    learn: bool = Field(False, description="The query names a sound, which the finds are to teach.")


class Place(Node):
    id: str
    kind: Literal["query", "tag", "clip"]
    label: str
    state: StepState
    reward: float | None
    scene: str | None
    x: float = Field(description="From 0 to 1, as is `y`.")
    y: float


class Graph(Node):
    nodes: list[Place]
    edges: list[tuple[str, str]]
    total: int


def _crawl(service: Served, id: Annotated[int, Path(ge=1, le=10**9)]) -> Crawl:
    return Logbook(service.archive).get(id)


Found = Annotated[Crawl, Depends(_crawl)]


@router.get("/crawl-sources")
def crawl_sources() -> list[Offer]:
    """A server crawls only in its operator's name."""
    nameless = [] if os.environ.get(CONTACT, "").strip() else [CONTACT]
    return [Offer(name=name, title=one.title, lacks=nameless + one.lacks()) for name, one in SERVICES.items()]


@router.get("/crawls")
def list_crawls(service: Served, paging: Annotated[Paging, Query()]) -> Page[Crawl]:
    """The latest first."""
    with service.archive.database.reading() as connection:
        total = len(Crawls(connection))
    return Page[Crawl](items=Logbook(service.archive).latest(paging.offset, paging.limit), total=total)


@router.post("/crawls", status_code=202)
async def start_crawl(service: Served, errand: Errand) -> Crawl:
    """A library has one at a time."""
    plan = plan_of(errand.source, errand.query, errand.keep, errand.downloads, licences=errand.licences)
    _check_offered(plan)
    if errand.learn:
        from earwitness.services.learning import lesson_plan

        plan = await service.with_models(partial(lesson_plan, service.archive, plan))
    return await run_in_threadpool(_set_out, service, plan, None)


@router.get("/crawls/{id}")
def crawl_status(crawl: Found) -> Crawl:
    return crawl


@router.post("/crawls/{id}/stop")
def stop_crawl(service: Served, crawl: Found) -> Crawl:
    """It notices within a moment, even in another process."""
    (logbook := Logbook(service.archive)).stop(crawl.id)
    return logbook.get(crawl.id)


@router.post("/crawls/{id}/resume", status_code=202)
def resume_crawl(service: Served, crawl: Found) -> Crawl:
    _check_offered(crawl.plan)
    return _set_out(service, crawl.plan, crawl.id)


@router.get("/crawls/{id}/graph")
def crawl_graph(
    service: Served, crawl: Found, limit: Annotated[int, Query(ge=1, le=MOST_NODES)] = 300
) -> Graph:
    """What it has visited comes first. Ids hold from one request to the next."""
    with service.archive.database.reading() as connection:
        trail, kept = Trail(Crawls(connection).steps(crawl.id)), list(Finds(connection).kept(crawl.id))
    outline, ids = trail.outline(limit), {key: str(number) for number, key in enumerate(trail.steps)}
    scenes, nodes = {clip.url: clip.scene for clip in reversed(kept)}, []
    for key, (x, y) in nx.spring_layout(outline, seed=0, scale=0.5, center=(0.5, 0.5)).items():
        step = trail.steps[key]
        scene = scenes.get(step.listing.credit.url) if step.listing and step.kind == "clip" else None
        kind = "query" if step.kind == "related" else step.kind
        about = step.model_dump(include={"state", "reward"})
        nodes.append(
            Place(
                id=ids[key], kind=kind, label=step.label, scene=scene, x=round(x, 4), y=round(y, 4), **about
            )
        )
    return Graph(nodes=nodes, edges=[(ids[one], ids[other]) for one, other in outline.edges], total=len(ids))


@router.get("/crawls/{id}/finds")
def crawl_finds(service: Served, crawl: Found, paging: Annotated[Paging, Query()]) -> Page[Find]:
    """The kept clips, the most novel first."""
    with service.archive.database.reading() as connection:
        clips = (finds := Finds(connection)).kept(crawl.id, paging.offset, paging.limit)
        return Page[Find](items=[clip.find for clip in clips], total=finds.count(crawl.id))


@router.get("/crawls/{id}/words")
async def crawl_words(service: Served, crawl: Found) -> list[Word]:
    """The words of its finds' titles and tags that propose a concept."""
    return await service.with_models(partial(proposed, service.archive, crawl.id))


@router.get("/credits.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def credits(service: Served) -> Response:
    """Of every crawled clip in the library."""
    headers = {"Content-Disposition": f'attachment; filename="{CREDITS}"'}
    return Response(all_credits(service.archive), headers=headers, media_type="text/csv")


def _check_offered(plan: Plan) -> None:
    offers = {offer.name: offer for offer in crawl_sources()}
    for name in plan.sources:
        if name not in offers:
            raise Refusal(403, "the server crawls no feed or folder: use `earwitness crawl --resume`")
        if lacks := offers[name].lacks:
            raise Refusal(403, f"to crawl {name}, the server must be started with {' and '.join(lacks)} set")


def _set_out(service: Service, plan: Plan, id: int | None) -> Crawl:
    """The thread is no daemon: it notices when the server stops, and leaves the crawl ready to go on."""
    from earwitness.services.learning import expedition_for

    sources, runner = list(map(open_source, plan.sources)), service.runner
    try:
        expedition = expedition_for(plan)(
            service.archive, plan, sources, id, runner.models, cluster=service.cluster, loading=runner.loading
        )
    except CrawlingError as error:
        raise Refusal(409, str(error)) from None
    threading.Thread(target=_run, args=(service, expedition), daemon=False).start()
    return Logbook(service.archive).get(expedition.id)


def _run(service: Service, expedition: "Expedition") -> None:
    try:
        expedition.run(halted=lambda: service.queue.stopping)
    except EarwitnessError as error:
        log.warning("Crawl %d has failed: %s", expedition.id, error)
