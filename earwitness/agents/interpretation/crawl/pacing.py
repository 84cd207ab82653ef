"""The one rate limit that all of a crawl's crawlers share."""

import threading
import time
from typing import Protocol

LEASE = 20  # seconds after which a turn ends unless it is renewed, in case its crawler has died


class Turns(Protocol):
    def enter(self, host: str) -> bool: ...
    def hold(self, host: str, seconds: float) -> None: ...


class Pacer:
    """A host gets one request at a time, and a pause after each, whose length the reply may set."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def enter(self, host: str) -> bool:
        """Whether it is the caller's turn."""
        with self._lock:
            if free := (now := time.monotonic()) >= self._free_at.get(host, now):
                self._free_at[host] = now + LEASE
            return free

    def hold(self, host: str, seconds: float) -> None:
        """By whoever has the turn: the next one comes after so long."""
        with self._lock:
            self._free_at[host] = time.monotonic() + seconds
