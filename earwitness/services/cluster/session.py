"""Start or join a Ray cluster. Importing this does not load Ray."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from earwitness.errors import EarwitnessError

if TYPE_CHECKING:
    from earwitness.services.cluster.runner import Cluster

STORE = 2 * 2**30  # bytes of an embedded cluster's object store. What does not fit waits on disk


@contextmanager
def connect(address: str | None, **resources: int) -> Iterator["Cluster"]:
    """Without an address, one of its own on loopback, with any `resources` for `ray.init`."""
    address = None if address == "local" else address
    if address and address.startswith("ray://"):
        raise EarwitnessError(
            "Ray Client is not supported: run this on a node, with 'auto' or the head's HOST:6379"
        )
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # glibc keeps freed memory for each thread of an actor
        os.environ["RAY_SCHEDULER_EVENTS"] = "0"  # a pool that would outgrow this machine is no news
        if getattr(sys.modules.get("ray._private.ray_constants"), "ENABLE_RAY_CLUSTER", False):
            raise EarwitnessError(
                "Ray is imported already, and would listen on every interface: give an address"
            )
    import ray
    from ray import serve

    from earwitness.services.cluster.pools import close_handles
    from earwitness.services.cluster.runner import Cluster

    own: dict[str, Any] = (
        {} if address else {"include_dashboard": False, "object_store_memory": STORE, **resources}
    )
    try:
        ray.init(
            address or "local",
            namespace="earwitness",
            log_to_driver=False,
            logging_level=logging.ERROR,
            **own,
        )
    except (ConnectionError, ValueError, RuntimeError) as error:
        problem = f"cannot join Ray at {address}" if address else "cannot start Ray"
        raise EarwitnessError(f"{problem}: {str(error).strip().splitlines()[0]}") from None
    try:
        logging.getLogger("ray.serve").setLevel(logging.ERROR)
        serve.start(proxy_location="Disabled")
        yield Cluster()
    finally:
        close_handles()
        ray.shutdown()
