"""Run the queue's jobs: a thread for each one in flight, and as many as the cluster has room for."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from tenacity import Retrying, retry_if_exception, stop_after_attempt, stop_when_event_set, wait_exponential

from earwitness.errors import EarwitnessError, LibraryError, ModelError
from earwitness.library.jobs import Job
from earwitness.library.origins.clues import Clues
from earwitness.scene.options import ModelSet
from earwitness.services import stem_cache
from earwitness.services.intake import Intake
from earwitness.services.server.messages import Order, Problem
from earwitness.services.server.metrics import Metrics
from earwitness.services.server.queue import Queue

if TYPE_CHECKING:
    from earwitness.services.cluster.runner import Cluster

log = logging.getLogger(__name__)
ATTEMPTS = 3  # at a job whose error is not the file's
BACKOFF = 2.0  # seconds before the second; it doubles
GLANCE, LOOK = 0.02, 1  # seconds between looks for a change in memory, and at the library and the cluster
GRACE = 10  # seconds that running jobs get to notice that the server stops
TIDY = 3600  # seconds between sweeps for old jobs


class Halted(Exception):
    """Raised inside an analysis, to end it."""


class Runner:
    def __init__(self, queue: Queue, models: ModelSet, cluster: "Cluster | None", metrics: Metrics) -> None:
        self.queue, self.models, self.cluster, self.metrics = queue, models, cluster, metrics
        self.loading = threading.Lock()  # held by whoever may load a model into this process
        self._flying: dict[str, tuple[threading.Thread, threading.Event]] = {}

    @property
    def capacity(self) -> int:
        return self.cluster.capacity if self.cluster else 1

    @contextmanager
    def running(self) -> Iterator[None]:
        """What is in flight at the end is queued again."""
        self.queue.recover()
        (dispatcher := threading.Thread(target=self._dispatch, daemon=True)).start()
        try:
            yield
        finally:
            self.queue.stopping, deadline = True, time.monotonic() + GRACE
            dispatcher.join(GRACE)
            for _, halt in (flying := list(self._flying.values())):
                halt.set()
            for thread, _ in flying:
                thread.join(max(0, deadline - time.monotonic()))
            with self.queue.changing() as jobs:
                jobs.pause()

    def _dispatch(self) -> None:
        seen, next_look, next_sweep = None, 0.0, 0.0
        while not self.queue.stopping:
            if seen is not self.queue.version or time.monotonic() > next_look:
                seen, next_look = self.queue.version, time.monotonic() + LOOK
                try:
                    self._halt_the_unwanted()
                    while not self.queue.stopping and len(self._flying) < self.capacity and self._start():
                        pass
                    if time.monotonic() > next_sweep:
                        next_sweep = time.monotonic() + TIDY
                        with self.queue.changing() as jobs:
                            jobs.forget_old()
                except Exception:
                    log.exception("No job can be started now.")
            time.sleep(GLANCE)

    def _halt_the_unwanted(self) -> None:
        with self.queue.reading() as jobs:
            for id, (_, halt) in list(self._flying.items()):
                if not (job := jobs.get(id)) or job.cancelling:
                    halt.set()

    def _start(self) -> bool:
        with self.queue.reading() as jobs:  # an idle server takes no write lock
            if not jobs.next():
                return False
        with self.queue.changing() as jobs:
            if not (job := jobs.next()):
                return False
            jobs.start(job.id)
        thread = threading.Thread(target=self._run, args=(job, halt := threading.Event()), daemon=True)
        self._flying[job.id] = thread, halt
        thread.start()
        return True

    def _run(self, job: Job, halt: threading.Event) -> None:
        try:
            state, outcome = self._outcome(job, halt)
            if state == "done" or not self.queue.stopping:  # to stop the server may break an analysis
                until_it_is_written = Retrying(
                    retry=retry_if_exception(_may_pass),
                    wait=wait_exponential(max=60),
                    stop=lambda _: self.queue.stopping,
                )
                until_it_is_written(self._end, job, state, outcome)
        finally:
            self.queue.progress.pop(job.id, None)
            del self._flying[job.id]
            self.queue.version = object()

    def _outcome(self, job: Job, halt: threading.Event) -> tuple[str, dict[str, Any]]:
        def rest(seconds: float) -> None:
            if not halt.wait(seconds):
                with self.queue.changing() as jobs:
                    jobs.start(job.id)

        retrying = Retrying(
            retry=retry_if_exception(lambda error: _may_pass(error) and not self.queue.stopping),
            stop=stop_after_attempt(ATTEMPTS) | stop_when_event_set(halt),
            wait=wait_exponential(BACKOFF),
            sleep=rest,
            reraise=True,
        )
        try:
            return "done", retrying(self._analyze, job, halt)
        except Exception as error:
            if halt.is_set() or self.queue.stopping:
                return "cancelled", {}
            if not isinstance(error, EarwitnessError):
                log.exception("Job %s has failed.", job.id)
                error = EarwitnessError(
                    f"the analysis failed with {type(error).__name__}: see the server's log"
                )
            return "failed", {"error": Problem.of(error, job.name).model_dump()}

    def _analyze(self, job: Job, halt: threading.Event) -> dict[str, Any]:
        def progress(stage: str, done: float) -> None:
            if halt.is_set():
                raise Halted
            self.queue.progress[job.id] = stage, round(done, 3)

        progress("Preparing", 0)
        order, archive, began = Order(**job.request), self.queue.archive, time.monotonic()
        path = self.queue.uploads.path_of(job.recording) or archive.file_of(archive.one(job.recording))
        told = Clues(started_at=order.started_at, zone=order.zone, place=order.place, device=order.device)
        with self.loading:  # one for each job, so that what is taught counts from the next job on
            models = order.models or self.models
            intake = Intake(order.options, models, archive.library, again=order.again, cluster=self.cluster)
        with stem_cache.filling(archive.library, job.recording) if order.stems else nullcontext() as place:
            outcome = intake.analyze(path, place, told, progress)
        if not outcome.recalled:
            self.metrics.audio.inc(outcome.scene.recording.duration)
            self.metrics.analyses.observe(time.monotonic() - began)
        return {"recalled": outcome.recalled, "options": intake.runtime.options.model_dump(mode="json")}

    def _end(self, job: Job, state: str, outcome: dict[str, Any]) -> None:
        with self.queue.changing() as jobs:
            self.queue.end(jobs, job, state, outcome)
        self.metrics.ended.labels(state).inc()


def _may_pass(error: BaseException) -> bool:
    """A full disk or a failed download may. A bad file or a bad request stays as it is."""
    return isinstance(error, LibraryError | ModelError) or not isinstance(error, EarwitnessError | Halted)
