"""An actor of any pool, and how it is called. Calls change nothing, so one may be made twice."""

import asyncio
import os
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import ray
from ray import serve
from ray.exceptions import ActorUnavailableError, RayError
from ray.serve.exceptions import DeploymentUnavailableError

from earwitness.errors import EarwitnessError, ModelError
from earwitness.services.cluster import tally
from earwitness.services.cluster.parcels import Parcel, pack, unpack
from earwitness.services.cluster.pools import NEEDS, handle

GLANCE = 0.4  # seconds between signs of life to a caller that waits
DEATHS = 2  # of actors during one call, after which it is given up
UNREACHABLE = 120  # seconds; within this time Ray finds out whether a silent node is dead
BATCH = 16
Answer = tuple[Parcel, tally.Counts]


class LostError(Exception):
    """Actors died, or an object was lost. Another attempt may succeed."""


@dataclass(frozen=True)
class Failure:
    error: Exception


class Actor:
    """An agent's actor runs several calls at once. A model's runs one, or one batch."""

    def __init__(self, name: str) -> None:
        import earwitness.services.cluster.models  # noqa: F401  (torch loads before the first call)

        _keep_grpc_on_loopback()
        self.name, need = name, NEEDS[name]
        self.threads = ThreadPoolExecutor(2 * need.load if need.role == "agent" else 1)

    async def call(self, parcel: Parcel) -> Answer:
        return (await self._answer(lambda: [_run(parcel)]))[0]

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0)
    async def batch(self, parcels: list[Parcel]) -> list[Answer]:
        """Whatever has come in meanwhile, from any scene."""
        return await self._answer(lambda: _run_together(parcels))

    async def _answer(self, work: Callable[[], list[Parcel]]) -> list[Answer]:
        def counted() -> list[Answer]:
            start, results = time.monotonic(), work()
            tally.add({self.name: (len(results), time.monotonic() - start)})
            return [(result, tally.hand_on()) for result in results]

        return await asyncio.get_running_loop().run_in_executor(self.threads, counted)

    async def whereabouts(self) -> dict[str, object]:
        return {
            "pid": os.getpid(),
            "node": ray.get_runtime_context().get_node_id(),
            "gpus": ray.get_gpu_ids(),
        }


def ask(pool: str, parcel: Parcel, batched: bool = False, meanwhile: Callable[[], None] | None = None) -> Any:
    """Raises what the call raised, or LostError. What `meanwhile` raises ends the wait."""
    dead, deadline = set[object](), None
    while True:
        try:
            method = handle(pool).batch if batched else handle(pool).call
            result = unpack(_wait(method.remote(parcel), meanwhile))
            break
        except DeploymentUnavailableError as error:
            raise ModelError(f"the {pool} actors cannot start: see `serve status` ({error})") from None
        except RayError as error:
            # Serve may go on trying an actor that is dead or silent, which is no further death.
            if not isinstance(error, ActorUnavailableError):
                dead.add(getattr(error, "actor_id", None) or object())
            deadline = deadline or time.monotonic() + UNREACHABLE
            if len(dead) >= DEATHS or time.monotonic() > deadline:
                raise LostError(f"the {pool} actor was lost ({type(error).__name__})") from None
            time.sleep(1)
    if isinstance(result, Failure):
        raise result.error
    return result


def _keep_grpc_on_loopback() -> None:
    """Serve opens a port on every interface in each actor, for a transport that is not used here.

    It has no setting for that, and opens the port once the actor is made.
    """
    from ray.serve._private import replica

    bind = vars(replica)["add_port_to_grpc_server"]
    vars(replica)["add_port_to_grpc_server"] = lambda server, _: bind(server, "127.0.0.1:0")


def _wait(response: Any, meanwhile: Callable[[], None] | None) -> Parcel:
    while True:
        try:
            answer: Answer = response.result(timeout_s=GLANCE if meanwhile else None)
            tally.add(answer[1])
            return answer[0]
        except TimeoutError:
            assert meanwhile
            try:
                meanwhile()
            except BaseException:
                response.cancel()
                raise


def _run(parcel: Parcel) -> Parcel:
    """The parcel holds a function, its arguments, and the owner of any tracks that it makes."""
    try:
        function, arguments, owner = unpack(parcel)
        return pack(function(*arguments), owner)
    except Exception as error:
        return _failure(error)


def _run_together(parcels: list[Parcel]) -> list[Parcel]:
    """Each holds a packed function of a list, and an item. Those with equal functions make one call."""
    groups, results = defaultdict(list), dict[int, Parcel]()
    for at, (function, item) in enumerate(map(unpack, parcels)):
        groups[function.data, *function.refs].append((at, function, item))
    for places, (function, *_), items in (zip(*group, strict=True) for group in groups.values()):
        try:
            results |= dict(zip(places, map(pack, unpack(function)(list(items))), strict=True))
        except Exception as error:
            results |= dict.fromkeys(places, _failure(error))
    return [results[at] for at in range(len(parcels))]


def _failure(error: Exception) -> Parcel:
    if isinstance(error, RayError):
        error = LostError(f"Ray lost its audio ({type(error).__name__})")
    elif not isinstance(error, EarwitnessError | LostError | OSError):
        error = RuntimeError("in an actor:\n" + "".join(traceback.format_exception(error)))
    return pack(Failure(error))
