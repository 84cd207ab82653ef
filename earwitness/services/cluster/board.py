"""The actor beside the loop. It owns a recording's tracks, takes its progress, and says if it is wanted."""

import time
from typing import Any

import ray

from earwitness.errors import EarwitnessError

EVERY = 0.25  # seconds between posts


class Board:
    """It ends with the process that made it, and so does the work that was done for that process."""

    def __init__(self) -> None:
        self.jobs: dict[str, tuple[str, float]] = {}

    def adopt(self, piece: object) -> list[Any]:
        return [ray.put(piece)]

    def open(self, job: str) -> None:
        self.jobs[job] = "Reading", 0

    def close(self, job: str) -> None:
        del self.jobs[job]

    def read(self, job: str) -> tuple[str, float]:
        return self.jobs[job]

    def post(self, job: str, stage: str, done: float) -> bool:
        if wanted := job in self.jobs:
            self.jobs[job] = stage, done
        return wanted


class Poster:
    """A progress callback, for an actor."""

    def __init__(self, board: Any, job: str) -> None:
        self.board, self.job, self.stage, self.last = board, job, "", 0.0

    def __call__(self, stage: str, done: float) -> None:
        if stage != self.stage or time.monotonic() > self.last + EVERY:
            self.stage, self.last = stage, time.monotonic()
            if not ray.get(self.board.post.remote(self.job, stage, done)):
                raise EarwitnessError("the analysis is no longer wanted")
