"""Submit recordings, and follow their jobs."""

import math
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse

from earwitness.errors import LibraryError
from earwitness.library.jobs import Job
from earwitness.library.origins.clues import parse_zone
from earwitness.ontology.use_cases import use_case
from earwitness.scene.options import Options
from earwitness.scene.scene import Scene
from earwitness.services.api import check_request
from earwitness.services.server.messages import LONGEST_WAIT, JobStatus, Order, Page, Paging, State
from earwitness.services.server.refusals import Refusal
from earwitness.services.server.service import AUDIO, Served, Service
from earwitness.services.words import parse_words

router = APIRouter(prefix="/api/jobs", tags=["jobs"])
CANCEL_WAIT = 5  # seconds that a request waits for a running job to notice
JobId = Annotated[str, Path(pattern=r"^[0-9a-f]{24}$")]


def _job(service: Served, id: JobId) -> Job:
    return service.queue.get(id)


Found = Annotated[Job, Depends(_job)]


class JobPaging(Paging):
    state: State | None = None


@router.post("", status_code=202, openapi_extra=AUDIO)
async def submit(
    service: Served,
    request: Request,
    response: Response,
    order: Annotated[Order, Query()],
    idempotency_key: Annotated[str | None, Header(max_length=200)] = None,
) -> JobStatus:
    """The body is the file. With the same `Idempotency-Key`, a repeated request gets the same job."""
    queue, key = service.queue, idempotency_key or None
    await run_in_threadpool(queue.check_room, key)
    order = await run_in_threadpool(_checked, service, order)
    async with queue.uploads.receiving(order.name, request.stream()) as upload:
        job = await service.write(queue.accept, upload, order, key)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return queue.status(job)


@router.get("")
def list_jobs(service: Served, paging: Annotated[JobPaging, Query()]) -> Page[JobStatus]:
    """The latest first."""
    with service.queue.reading() as jobs:
        page, counts = jobs.page(paging.state, paging.offset, paging.limit), jobs.counts()
    total = counts.get(paging.state, 0) if paging.state else sum(counts.values())
    return Page[JobStatus](items=list(map(service.queue.status, page)), total=total)


@router.get("/{id}")
async def job_status(
    service: Served, id: JobId, wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT)] = 0
) -> JobStatus:
    """With `wait`, the answer comes when the job ends, or after that many seconds."""
    return await service.queue.wait(id, wait)


@router.get("/{id}/events", response_class=EventSourceResponse)
async def job_events(service: Served, job: Found) -> AsyncIterable[JobStatus]:
    """Server-sent events: the status whenever it changes, until the job ends."""
    with suppress(LibraryError):  # its recording has been deleted
        async for status in service.queue.watch(job.id, math.inf):
            yield status


@router.get("/{id}/scene")
def job_scene(service: Served, job: Found) -> Scene:
    """As this job's options give it. The library's scene of the recording may be a fuller one."""
    if job.state != "done":
        raise Refusal(409, f"the job has no scene, as it is {job.state}")
    if not (scene := service.archive.scene_from(job.recording, Options(**job.outcome["options"]))):
        raise LibraryError(f"the library holds no recording {job.recording}")
    return scene


@router.post("/{id}/cancel")
async def cancel_job(service: Served, id: JobId) -> JobStatus:
    """A job that has ended stays as it is."""
    await service.write(service.queue.cancel, id)
    return await service.queue.wait(id, CANCEL_WAIT)


@router.delete("/{id}", status_code=204)
async def forget_job(service: Served, id: JobId) -> None:
    """Deletes the record of a job that has ended. Its scene stays."""
    await service.write(service.queue.forget, id)


def _checked(service: Service, order: Order) -> Order:
    check_request(order.options, order.stems, order.models)
    if order.use_case:
        use_case(order.use_case, service.archive.ontology)
    zone = parse_zone(order.zone) if order.zone else None
    return order.model_copy(update={"listen_for": parse_words(order.listen_for), "zone": zone})
