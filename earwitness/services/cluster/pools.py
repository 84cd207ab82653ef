"""The pools of actors, as Ray Serve deployments. Serve routes, restarts and scales them."""

import logging
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

import ray
from ray import serve

from earwitness.services.cluster import tally

MOST_ACTORS, MOST_ON_A_NODE = 1000, 100  # of a pool; the cluster's resources are the real limit
SPARE = 1  # actors' worth of room on a small node, into which the busiest pool grows
GIGABYTE, SLIVER = 2**30, 0.001
PREFIX = f"earwitness-{version('earwitness')}-"


@dataclass(frozen=True)
class Need:
    role: Literal["agent", "model"]
    cpus: float  # of one actor, on nodes that are large enough
    gpus: float = 0  # where there are any. One actor of each pool fits on one
    gigabytes: float = 0.8
    load: int = 2  # calls for each actor, from which the pool grows


# An agent's actor mostly waits for models, and so takes more calls at once.
CORE = {
    "interpretation": Need("agent", 0.5, load=4),
    "decomposition": Need("agent", 1, load=6),
    "understanding": Need("agent", 0.5, load=8),
    "ontology": Need("agent", 0.25, load=4),
    "listener": Need("model", 1, 0.15, load=8),
    "extractors": Need("model", 1, 0.1, load=4),
    "namer": Need("model", 1, 0.1, load=4),
    "transcriber": Need("model", 1, 0.25, 1.5),
}
# These start when a set first needs them. They fit into what the others leave of each core, so that grown
# pools cannot shut them out, and yet keep off a node that offers none.
UPGRADES = {
    "tagger": Need("model", SLIVER, 0.15, 0),
    "clap": Need("model", SLIVER, 0.1, 0),
    "tasnet": Need("model", SLIVER, 0.1, 0),
    "voices": Need("model", SLIVER, 0, 0),
}
NEEDS = CORE | UPGRADES
_handles: dict[str, Any] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Pool:
    name: str
    role: str
    running: int
    wanted: int
    gpus: float  # that each actor takes
    calls: int  # answered for this process
    seconds: float  # in those. An agent's include its waits for models


def cores() -> float:
    return max(2.0, float(ray.cluster_resources().get("CPU", 0)))


def has_gpu() -> bool:
    return os.environ.get("EARWITNESS_GPU") == "1" or bool(ray.cluster_resources().get("GPU"))


def deploy(names: Iterable[str]) -> None:
    """Returns before the actors are up. Pools that this version has on the cluster already are shared."""
    there = serve.status().applications
    missing = [n for n in names if PREFIX + n not in there or there[PREFIX + n].status == "DEPLOY_FAILED"]
    if missing:
        targets = [serve.RunTarget(_application(name), PREFIX + name, None) for name in missing]
        serve.run_many(targets, wait_for_applications_running=False)


def handle(name: str) -> Any:
    with _opening:
        if name not in _handles:
            _handles[name] = serve.get_app_handle(PREFIX + name)
        return _handles[name]


def close_handles() -> None:
    """Each reports its load from a thread, which must end before Ray does."""
    while _handles:
        _handles.popitem()[1].shutdown()


def pools() -> list[Pool]:
    found, gpu = [], has_gpu()
    for name, application in serve.status().applications.items():
        if need := name.startswith(PREFIX) and NEEDS[name := name.removeprefix(PREFIX)]:
            states: dict[str, int] = {
                s: n for one in application.deployments.values() for s, n in one.replica_states.items()
            }
            running = states.get("RUNNING", 0)
            wanted = running + states.get("STARTING", 0)
            found.append(Pool(name, need.role, running, wanted, gpu * need.gpus, *tally.of(name)))
    return found


def _application(name: str) -> Any:
    from earwitness.services.cluster.actors import Actor

    need = NEEDS[name]
    cpus = need.cpus * _scale("CPU", sum(one.cpus for one in CORE.values()) + SPARE)
    memory = need.gigabytes * GIGABYTE
    memory *= _scale("memory", GIGABYTE * (sum(one.gigabytes for one in CORE.values()) + 2 * SPARE))
    resources = {"num_cpus": max(round(cpus, 3), SLIVER), "memory": int(memory)}
    return serve.deployment(
        Actor,
        name=name,
        ray_actor_options=resources | {"num_gpus": has_gpu() * need.gpus},
        max_replicas_per_node=MOST_ON_A_NODE if name in CORE else 2,
        max_ongoing_requests=2 * need.load,
        autoscaling_config={
            "min_replicas": 1,
            "max_replicas": MOST_ACTORS,
            "target_ongoing_requests": need.load,
            "upscale_delay_s": 10,
            "downscale_delay_s": 60,
        },
        graceful_shutdown_timeout_s=24 * 3600,  # a retiring actor finishes its calls
        health_check_timeout_s=300,  # loading a model may hold the interpreter for long
        logging_config={"enable_access_log": False, "log_level": logging.WARNING},
    ).bind(name)


def _scale(resource: str, wanted: float) -> float:
    """One actor of each pool must fit on any worker that is left. With none yet, the autoscaler is asked."""
    workers = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    return float(0.99 * min([wanted, *(own.get(resource, 0) for own in workers)]) / wanted)
