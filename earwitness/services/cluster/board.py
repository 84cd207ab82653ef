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
        self.pieces: dict[str, list[Any]] = {}

    def adopt(self, job: str, piece: object) -> list[Any]:
        """It is held until the job ends: Ray may lose count of a reference that actors hand on."""
        self.pieces.get(job, []).append(ref := ray.put(piece))
        return [ref]

    def open(self, job: str) -> None:
        self.jobs[job], self.pieces[job] = ("Reading", 0), []

    def close(self, job: str) -> None:
        del self.jobs[job], self.pieces[job]

    def read(self, job: str) -> tuple[str, float]:
        return self.jobs[job]

    def post(self, job: str, stage: str, done: float) -> bool:
        if wanted := job in self.jobs:
            self.jobs[job] = stage, done
        return wanted


class Link:
    """A job's way to the board, from any actor. Called, it posts progress."""

    def __init__(self, board: Any, job: str) -> None:
        self.board, self.job, self.stage, self.last = board, job, "", 0.0

    def adopt(self, piece: object) -> Any:
        return ray.get(self.board.adopt.remote(self.job, piece))[0]

    def __call__(self, stage: str, done: float) -> None:
        if stage != self.stage or time.monotonic() > self.last + EVERY:
            self.stage, self.last = stage, time.monotonic()
            if not ray.get(self.board.post.remote(self.job, stage, done)):
                raise EarwitnessError("the analysis is no longer wanted")
