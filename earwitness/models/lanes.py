"""Share the processor's cores between parts of a job, rather than within each operation.

The networks are too small to keep two threads busy, and Whisper's decoder is slower with two than with one.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import torch

from earwitness.models.hardware import best_device

LANES = 2
AHEAD = 2  # items for each lane, so that a slow one does not hold up the next
Item = TypeVar("Item")
Result = TypeVar("Result")
_loading = threading.RLock()


@dataclass(frozen=True)
class Lanes:
    count: int
    threads: int  # of an operation in each

    @classmethod
    def here(cls) -> Self:
        """From the threads that torch may use. An accelerator takes batches instead."""
        count = min(LANES, torch.get_num_threads()) if best_device().type == "cpu" else 1
        return cls(count, torch.get_num_threads() // count)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """The calling thread keeps to one lane."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        halt: Callable[[], None] = lambda: None,
    ) -> Generator[Result]:
        """The results keep their order. At any end, `halt` is called and what has not started is dropped."""
        with ExitStack() as stack:
            stack.callback((pool := self.pool()).shutdown, cancel_futures=True)
            stack.callback(halt)
            waiting = deque[Future[Result]]()
            for item in items:
                waiting.append(pool.submit(function, item))
                if len(waiting) >= AHEAD * self.count:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.count, initializer=torch.set_num_threads, initargs=(self.threads,))


class on_demand(cached_property[Result], Generic[Result]):
    """A model that loads when it is first used. One loads at a time, as loading changes torch's settings."""

    def __get__(self, instance: Any, owner: type[Any] | None = None) -> Result:  # type: ignore[override]
        with _loading:
            found: Result = super().__get__(instance, owner)
            return found
