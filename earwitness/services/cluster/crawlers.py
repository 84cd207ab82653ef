"""Crawlers as Ray actors, with one more actor for the rate limit that they share."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from earwitness.agents.interpretation.crawl.crawler import Crawler, Haul
from earwitness.agents.interpretation.crawl.pacing import Pacer
from earwitness.agents.interpretation.crawl.sources.base import Source
from earwitness.library.folder import Library
from earwitness.library.plans import Step
from earwitness.services.crawling import Expedition, Hand
from earwitness.services.local import models_of
from earwitness.services.novelty import judge_of

# They mostly wait for the network, and must not be shut out by the pools that analyse their finds.
PLACING = {"num_cpus": 0, "max_restarts": -1, "max_task_retries": 1}


class SharedPacer:
    def __init__(self, actor: Any) -> None:
        self.actor = actor

    def enter(self, host: str) -> bool:
        return bool(ray.get(self.actor.enter.remote(host)))

    def hold(self, host: str, seconds: float) -> None:
        ray.get(self.actor.hold.remote(host, seconds))


class CrawlerActor(Crawler):
    def __init__(self, sources: Sequence[Source], pacer: SharedPacer, library: Library) -> None:
        super().__init__(sources, pacer, judge_of(library, models_of("compact")).hear)


@contextmanager
def actors(expedition: Expedition) -> Iterator[list[Hand]]:
    pacer: Any = ray.remote(Pacer).options(**PLACING).remote()
    arguments = ray.put(expedition.sources), SharedPacer(pacer), expedition.archive.library
    crawlers: list[Any] = [
        ray.remote(CrawlerActor).options(**PLACING).remote(*arguments) for _ in range(expedition.crawlers)
    ]
    try:
        yield [partial(_hand, crawler) for crawler in crawlers]
    finally:
        for actor in (*crawlers, pacer):
            ray.kill(actor)


def _hand(crawler: Any, step: Step) -> Future[Haul]:
    """A clip that kills an actor twice has failed, and the crawl goes on."""
    haul = Future[Haul]()

    def pass_on(call: Future[Haul]) -> None:
        if isinstance(error := call.exception(), RayError) and not isinstance(error, RayTaskError):
            haul.set_result(Haul(problem=f"its crawler was lost ({type(error).__name__})"))
        elif error:
            haul.set_exception(error.cause if isinstance(error, RayTaskError) else error)
        else:
            haul.set_result(call.result())

    crawler.take.remote(step).future().add_done_callback(pass_on)
    return haul
