"""Accept, end and cancel jobs, together with their uploads, and let any number of clients watch them."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from typing import Any

from fastapi.concurrency import run_in_threadpool

from earwitness.errors import LibraryError
from earwitness.library.jobs import OPEN, Job, Jobs
from earwitness.library.recordings import Known, Recordings
from earwitness.services.archive import Archive
from earwitness.services.destination import printable
from earwitness.services.server.messages import JobStatus, Limits, Order, Problem
from earwitness.services.server.refusals import RETRY, Refusal
from earwitness.services.server.uploads import Upload, Uploads
from earwitness.services.upkeep import remove, uploads_folder

MOST_STRIKES = 3  # deaths of the server in a row with one job running, after which that is set aside
GLANCE = 0.1  # seconds between a watcher's looks at what is in memory
LOOK = 5  # seconds between its looks at the library, from which a command may have deleted the job


class Queue:
    def __init__(self, archive: Archive, limits: Limits) -> None:
        self.archive, self.limits, self.uploads = archive, limits, Uploads(archive.library, limits)
        self.progress: dict[str, tuple[str, float]] = {}  # by the id of a running job
        self.stopping = False
        self.version = object()  # another whenever some job changes

    @contextmanager
    def reading(self) -> Iterator[Jobs]:
        with self.archive.database.reading() as connection:
            yield Jobs(connection)

    @contextmanager
    def changing(self) -> Iterator[Jobs]:
        with self.archive.database.writing() as connection:
            yield Jobs(connection)
        self.version = object()

    def recover(self) -> None:
        with self.changing() as jobs:
            for recording in self.uploads.prepare():
                self._release(jobs, recording)
            for job in jobs.recover():
                if job.cancelling:
                    self.end(jobs, job, "cancelled")
                elif job.strikes >= MOST_STRIKES:
                    cause = f"set aside: the server died {job.strikes} times while it analysed only this file"
                    problem = Problem(kind="RecordingError", message=cause, file=job.name)
                    self.end(jobs, job, "failed", {"error": problem.model_dump()})

    def get(self, id: str) -> Job:
        with self.reading() as jobs:
            return _found(jobs, id)

    def check_room(self, key: str | None) -> None:
        with self.reading() as jobs:
            if not jobs.with_key(key):
                self._check_room(jobs)

    def accept(self, upload: Upload, order: Order, key: str | None) -> Job:
        """Once this returns, the job and its audio are on disk."""
        request = order.model_dump(mode="json", exclude_defaults=True)
        with self.changing() as jobs:
            if earlier := jobs.with_key(key):
                if (earlier.recording, earlier.request) != (upload.id, request):
                    raise Refusal(409, "this Idempotency-Key came with another file, or other options")
                return earlier
            self._check_room(jobs)
            self.uploads.keep(upload)
            return jobs.add(upload.id, order.name, request, key)

    def render(self, known: Known) -> Job:
        """The job that gives a stored scene its stems. Someone waits to hear them, so it goes first."""
        options, models = self.archive.recipe(known)
        order = Order(**dict(options), stems=True, models=None if models == "auto" else models)
        with self.changing() as jobs:
            for job in jobs.open_for(known.id):
                if job.urgent and not job.cancelling:
                    return job
            self._check_room(jobs)
            request = order.model_dump(mode="json", exclude_defaults=True)
            return jobs.add(known.id, printable(known.path.name), request, None, urgent=True)

    def cancel(self, id: str) -> None:
        """A running job ends as soon as it notices, or is done by then."""
        with self.changing() as jobs:
            if (job := _found(jobs, id)).state == "queued":
                self.end(jobs, job, "cancelled")
            jobs.ask_to_cancel(id)

    def forget(self, id: str) -> None:
        with self.changing() as jobs:
            if _found(jobs, id).state in OPEN:
                raise Refusal(409, "the job has not ended: cancel it first")
            jobs.forget(id)
        self.archive.database.scrub()

    def end(self, jobs: Jobs, job: Job, state: str, outcome: Mapping[str, Any] | None = None) -> None:
        if jobs.end(job.id, state, outcome or {}) and state != "done":
            self._release(jobs, job.recording)

    def status(self, job: Job) -> JobStatus:
        stage, done = self.progress.get(job.id, (None, None)) if job.state == "running" else (None, None)
        return JobStatus.model_validate(vars(job) | job.outcome | {"stage": stage, "progress": done})

    async def watch(self, id: str, seconds: float) -> AsyncGenerator[JobStatus]:
        """Each new status, until the job ends, the time is up or the server stops. It holds no thread."""
        deadline, last = time.monotonic() + seconds, None
        while True:
            version, next_look = self.version, time.monotonic() + LOOK
            job = await run_in_threadpool(self.get, id)
            while True:
                if (status := self.status(job)) != last:
                    yield (last := status)
                if status.ended or self.stopping or time.monotonic() >= deadline:
                    return
                await asyncio.sleep(GLANCE)
                if version is not self.version or time.monotonic() > next_look:
                    break

    async def wait(self, id: str, seconds: float) -> JobStatus:
        async with aclosing(self.watch(id, seconds)) as statuses:
            last = await anext(statuses)
            async for status in statuses:
                last = status
        return last

    def _check_room(self, jobs: Jobs) -> None:
        if jobs.count_open() >= self.limits.queue:
            raise Refusal(429, f"the queue is at its limit of {self.limits.queue:,} jobs", RETRY)

    def _release(self, jobs: Jobs, recording: str) -> None:
        """An upload stays while a job or a scene needs it."""
        folder = uploads_folder(self.archive.library, recording)
        known = (recordings := Recordings(jobs.connection)).get(recording)
        in_use = known and any(path.parent.name == recording for path in recordings.paths(known))
        if not (in_use or jobs.open_for(recording)):
            remove(folder)


def _found(jobs: Jobs, id: str) -> Job:
    if not (job := jobs.get(id)):
        raise LibraryError(f"the server has no job {id}")
    return job
