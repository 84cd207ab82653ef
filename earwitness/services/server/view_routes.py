"""What it takes to look at a library: spectrograms, novelty, what is heard over time, and the throughput."""

import pathlib
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from itertools import takewhile
from typing import Annotated, Literal

import numpy as np
from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from fastapi import APIRouter, Path, Query, Response
from fastapi.concurrency import run_in_threadpool

from earwitness.audio.pictures import Picture
from earwitness.errors import LibraryError
from earwitness.library import history
from earwitness.library.folder import replacing
from earwitness.library.history import Heard, Stint
from earwitness.library.novelty import Novelties, Novelty
from earwitness.library.recordings import Known
from earwitness.library.scenes import Mark, Scenes
from earwitness.models.checking import EXAMPLE
from earwitness.services.archive import Archive
from earwitness.services.dashboard.tiles import COARSEST, SURVEYED, Spectrogram
from earwitness.services.searching import parse_moment
from earwitness.services.server.messages import Asked, JobStatus, Order, Words
from earwitness.services.server.refusals import RETRY, Refusal
from earwitness.services.server.scene_routes import Recording, file_of
from earwitness.services.server.service import Served, Service
from earwitness.services.upkeep import stems_folder

router = APIRouter(prefix="/api", tags=["views"])
PNG: dict[str, object] = {"content": {"image/png": {}}}
STEPS = {"minute": (timedelta(minutes=1), 60), "hour": (timedelta(hours=1), 48), "day": (timedelta(1), 30)}
_surveying = RunVar[CapacityLimiter]("surveying")


class Timespan(Asked):
    by: Literal["date", "hour"] = "date"
    since: Words | None = None
    until: Words | None = None


@router.get(
    "/scenes/{id}/spectrogram/{level}/{index}",
    response_class=Response,
    responses={200: PNG, 202: PNG | {"description": "A sketch, as the recording has not been read through"}},
)
async def get_tile(
    service: Served,
    known: Recording,
    level: Annotated[int, Path(ge=0, le=COARSEST)],
    index: Annotated[int, Path(ge=0)],
    wait: Annotated[bool, Query(description="Read the recording through, rather than sketch it.")] = True,
) -> Response:
    """3.2 s times 2 ** level in 512 columns: 192 rows of spectrogram, and under them 32 of saliency."""
    spectrogram = await run_in_threadpool(_spectrogram, service, known)
    if index >= spectrogram.count(level):
        raise Refusal(404, "the recording ends before this tile")
    if level < SURVEYED:
        return _png(await run_in_threadpool(spectrogram.drawn, level, index))
    if (survey := _kept_survey(service, spectrogram)) is None and not wait:
        return _png(await run_in_threadpool(spectrogram.sketched, level, index), 202)
    if survey is None:
        _surveying.set(in_turn := _surveying.get(CapacityLimiter(1)))
        survey = await to_thread.run_sync(_survey, service, spectrogram, limiter=in_turn)
    return _png(await run_in_threadpool(spectrogram.cut, survey, level, index))


@router.get("/scenes/{id}/novelty")
def get_novelty(service: Served, known: Recording) -> Novelty | None:
    """How new it was to the library when it came, moment by moment. A quick pass has none."""
    with service.archive.database.reading() as connection:
        return Novelties(connection).get(known.id)


@router.get("/heard")
def heard_over_time(service: Served, asked: Annotated[Timespan, Query()]) -> Heard:
    """The seconds of the most heard concepts, by date or by hour of the day, on each recording's clock."""
    since, until = (parse_moment(one) if one else None for one in (asked.since, asked.until))
    with service.archive.database.reading() as connection:
        mark = Scenes(connection).latest_change()
    return _heard(service.archive, mark, asked.by == "hour", since, until)


@router.get("/throughput")
def throughput(service: Served, by: Literal["minute", "hour", "day"] = "minute") -> list[Stint]:
    """The jobs that ended in each of the last 60 minutes, 48 hours or 30 days."""
    with service.archive.database.reading() as connection:
        return history.throughput(connection, *STEPS[by])


@router.post("/example", status_code=202)
async def submit_example(service: Served) -> JobStatus:
    """Submits the recording that comes with Earwitness."""

    async def content() -> AsyncIterator[bytes]:
        yield EXAMPLE.read_bytes()

    order, queue = Order(name="garage.opus", stems=True), service.queue
    async with queue.uploads.receiving(order.name, content()) as upload:
        return queue.status(await service.write(queue.accept, upload, order, None))


@lru_cache(16)
def _heard(archive: Archive, _: Mark | None, by_hour: bool, since: str | None, until: str | None) -> Heard:
    """It holds until a scene changes."""
    with archive.database.reading() as connection:
        return history.heard(connection, by_hour, since, until)


def _spectrogram(service: Service, known: Known) -> Spectrogram:
    with service.archive.database.reading() as connection:
        if not (duration := Scenes(connection).duration(known.number)):
            raise LibraryError(f"the library holds no recording {known.id}")
    return Spectrogram(file_of(service, known), known.id, duration, service.archive.channel(known))


def _survey_file(service: Service, spectrogram: Spectrogram) -> pathlib.Path:
    """It lies with the cached stems, and so goes when they do, or the recording does."""
    return stems_folder(service.library, spectrogram.id) / f"survey{spectrogram.channel or ''}.npy"


def _kept_survey(service: Service, spectrogram: Spectrogram) -> Picture | None:
    with suppress(OSError, ValueError):
        return np.asarray(np.load(_survey_file(service, spectrogram), "r"))
    return None


def _survey(service: Service, spectrogram: Spectrogram) -> Picture:
    if (kept := _kept_survey(service, spectrogram)) is not None:  # made while this request waited
        return kept
    parts = list(takewhile(lambda _: not service.queue.stopping, spectrogram.survey()))
    if service.queue.stopping:
        raise Refusal(503, "the server is stopping", RETRY)
    survey, path = np.concatenate(parts), _survey_file(service, spectrogram)
    if service.archive.scene(spectrogram.id):  # it may have been deleted meanwhile
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, survey)
    return survey


def _png(content: bytes, status: int = 200) -> Response:
    return Response(content, status, media_type="image/png")
