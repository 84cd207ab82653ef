"""Run one recording's analysis on the cluster, and see it through the loss of actors and nodes."""

import secrets
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from earwitness.audio.original import Original
from earwitness.errors import RecordingError
from earwitness.scene.options import Progress
from earwitness.services.cluster import pools
from earwitness.services.cluster.actors import GLANCE, LostError, ask
from earwitness.services.cluster.board import Board, Link
from earwitness.services.cluster.models import as_remote, pools_for
from earwitness.services.cluster.parcels import Lasting, Recipe, pack
from earwitness.services.cluster.sharing import SharedOriginal
from earwitness.services.local import Call, Runtime

IN_FLIGHT = 2  # recordings for each core; more than the pools take at once, so that they grow
MOST_IN_FLIGHT = 512
SHARED_TRIES, LONE_TRIES = 1, 1
Item = TypeVar("Item")
Result = TypeVar("Result")


class Cluster:
    def __init__(self) -> None:
        pools.deploy(pools.CORE)
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._board: Any = ray.remote(Board).options(num_cpus=0, scheduling_strategy=here).remote()
        self._agents, self._gate, self._deploy = Lasting(as_remote), Gate(), cache(pools.deploy)

    @property
    def capacity(self) -> int:
        return min(round(IN_FLIGHT * pools.cores()), MOST_IN_FLIGHT)

    @property
    def ready(self) -> bool:
        return {pool.name for pool in self.pools() if pool.running} >= set(pools.CORE)

    def pools(self) -> list[pools.Pool]:
        return pools.pools()

    def spread(
        self, work: Callable[[Item, Progress], Result], items: Iterable[Item], progress: Progress
    ) -> Generator[tuple[Item, Result]]:
        """Keeps the cluster busy, and gives results as they come. Closing it cancels what is under way."""
        waiting, flying, over = iter(items), dict[Future[Result], Item](), threading.Event()

        def watched(stage: str, done: float) -> None:
            if over.is_set():
                raise CancelledError
            progress(stage, done)

        with ThreadPoolExecutor(MOST_IN_FLIGHT) as threads, ExitStack() as stack:
            stack.callback(over.set)
            while True:
                for item in islice(waiting, max(0, self.capacity - len(flying))):
                    flying[threads.submit(work, item, watched)] = item
                if not flying:
                    return
                for future in wait(flying, 5, FIRST_COMPLETED).done:
                    yield flying.pop(future), future.result()

    def run(self, work: Callable[[Call], Result], runtime: Runtime, path: Path, progress: Progress) -> Result:
        """A recording is blamed for an actor's death only if no other one was under way."""
        self._deploy(tuple(pools_for(runtime.models)))
        for tries in range(SHARED_TRIES + LONE_TRIES):
            try:
                with (
                    self._gate.passage(tries >= SHARED_TRIES, partial(progress, "Waiting", 0)),
                    self._calls(runtime, path, progress) as call,
                ):
                    return work(call)
            except (LostError, RayError) as error:
                cause = error if isinstance(error, LostError) else type(error).__name__
            except RecordingError as error:  # an actor knows only its own copy
                raise RecordingError(path, error.cause) from None
        raise RecordingError(path, f"set aside after {tries + 1} attempts, the last one alone: {cause}")

    @contextmanager
    def _calls(self, runtime: Runtime, path: Path, progress: Progress) -> Iterator[Call]:
        board, job, file = self._board, secrets.token_hex(8), SharedOriginal.parts_of(Original(path))

        def substitute(one: object) -> Recipe | None:
            if one is progress:
                return Link, (board, job)
            if isinstance(one, Original):
                return SharedOriginal, (*file, one.channel)
            return (
                self._agents.recipe(one) if any(one is agent for agent in runtime.agents) else as_remote(one)
            )

        def report() -> None:
            progress(*ray.get(board.read.remote(job)))

        def call(pool: str, function: Callable[..., Result], *arguments: Any) -> Result:
            result: Result = ask(
                pool, pack((function, arguments, progress), substitute=substitute), meanwhile=report
            )
            report()
            return result

        ray.get(board.open.remote(job))
        try:
            yield call
        finally:
            board.close.remote(job)


class Gate:
    """Lets in many at once, or one alone, who holds the door while the others leave."""

    def __init__(self) -> None:
        self._door, self._inside = threading.Lock(), set[object]()

    @contextmanager
    def passage(self, alone: bool, meanwhile: Callable[[], None]) -> Iterator[None]:
        while not self._door.acquire(timeout=GLANCE):
            meanwhile()
        with ExitStack() as stack:
            stack.callback(self._door.release)
            while alone and self._inside:
                time.sleep(GLANCE)
                meanwhile()
            self._inside.add(guest := object())
            if not alone:
                stack.close()
            stack.callback(self._inside.remove, guest)
            yield
