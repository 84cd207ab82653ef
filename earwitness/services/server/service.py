"""What the routes work with."""

import time
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from earwitness.library.folder import Library
from earwitness.library.scenes import Scenes
from earwitness.scene.options import ModelSet
from earwitness.services.archive import Archive
from earwitness.services.server.access import Access
from earwitness.services.server.messages import Limits, Pool, State, Status
from earwitness.services.server.metrics import Metrics
from earwitness.services.server.queue import Queue
from earwitness.services.server.runner import Runner

if TYPE_CHECKING:
    from earwitness.services.cluster.runner import Cluster

Result = TypeVar("Result")
FRESH = 2  # seconds for which the cluster's word on itself holds
VERSION = version("earwitness")
AUDIO: dict[str, Any] = {  # in OpenAPI, a body that is a recording
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Service:
    """Work that takes turns waits in the event loop, so that it leaves the worker threads to reads."""

    def __init__(
        self, library: Library, access: Access, models: ModelSet, limits: Limits, cluster: "Cluster | None"
    ) -> None:
        self.library, self.access, self.limits, self.cluster = library, access, limits, cluster
        self.archive, self.metrics = Archive(library), Metrics()
        self.queue = Queue(self.archive, limits)
        self.runner = Runner(self.queue, models, cluster, self.metrics)
        self._writers, self._askers, self._listeners = (CapacityLimiter(1) for _ in range(3))
        self._pools = lru_cache(1)(self._ask_cluster)

    async def write(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await to_thread.run_sync(work, *arguments, limiter=self._writers)

    async def with_index(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await to_thread.run_sync(work, *arguments, limiter=self._askers)

    async def with_models(self, work: Callable[[], Result]) -> Result:
        def alone() -> Result:
            with self.runner.loading:
                return work()

        return await to_thread.run_sync(alone, limiter=self._listeners)

    def status(self) -> Status:
        ready, capacity, pools = self._pools(time.monotonic() // FRESH)
        with self.queue.reading() as jobs:
            counts, scenes = jobs.counts(), len(Scenes(jobs.connection))
        return Status(
            version=VERSION,
            ready=ready,
            capacity=capacity,
            scenes=scenes,
            jobs={state: counts.get(state, 0) for state in get_args(State)},
            pools=pools,
            limits=self.limits,
        )

    def _ask_cluster(self, _: float) -> tuple[bool, int, list[Pool]]:
        pools = self.cluster.pools() if self.cluster else []
        listed = [Pool.model_validate(pool, from_attributes=True) for pool in pools]
        return not self.cluster or self.cluster.ready, self.runner.capacity, listed


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
