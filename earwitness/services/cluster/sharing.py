"""Tracks and files in Ray's object store, where any node can read them. No folder is shared."""

import math
import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import ray

from earwitness.audio.original import Original
from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats
from earwitness.services.cluster.board import Link

PIECE = 2**21  # values of four bytes; a node fetches only the pieces that it reads
Ref = Any  # an ObjectRef
fetch: Callable[[Ref], Any] = ray.get


class SharedTrack(Track):
    """It can only be read, by any number of threads."""

    def __init__(self, row: tuple[int, ...], size: int, refs: list[Ref]) -> None:
        self.row, self._size, self.refs = row, size, refs
        self.steps = math.ceil(size / math.prod(row))
        self._piece = lru_cache(2)(lambda at: fetch(refs[at]))

    @classmethod
    def parts_of(cls, track: Track, owner: Link | None) -> tuple[tuple[int, ...], int, list[Ref]]:
        if isinstance(track, cls):
            return track.row, track.size, track.refs

        def piece(first: int) -> Floats:
            track.fill(first, values := np.empty(min(PIECE, track.size - first), np.float32))
            return values

        assert owner, "only an agent makes tracks"
        # An object lives no longer than its owner, which so must not be an actor that may retire or die.
        refs = [owner.adopt(piece(first)) for first in range(0, track.size, PIECE)]
        return track.row, track.size, refs

    @property
    def size(self) -> int:
        return self._size

    def fill(self, first: int, values: Floats) -> None:
        end = min(first + len(values), self._size)
        for at in range(first // PIECE, math.ceil(end / PIECE) if end > first else 0):
            part = self._piece(at)[max(0, first - at * PIECE) : end - at * PIECE]
            values[max(0, at * PIECE - first) :][: len(part)] = part


class SharedOriginal(Original):
    """FFmpeg needs a file that it can seek in, so an actor that decodes it writes a copy for the while."""

    def __init__(self, suffix: str, refs: list[Ref], channel: int | None) -> None:
        self.suffix, self.refs, self.channel = suffix, refs, channel

    @classmethod
    def parts_of(cls, original: Original) -> tuple[str, list[Ref]]:
        with original.path.open("rb") as file:
            pieces = (np.frombuffer(piece, np.uint8) for piece in iter(lambda: file.read(4 * PIECE), b""))
            return original.path.suffix, list(map(ray.put, pieces))

    @cached_property
    def path(self) -> Path:  # type: ignore[override]
        folder = tempfile.TemporaryDirectory(prefix="earwitness-")
        weakref.finalize(self, folder.cleanup)
        with (path := Path(folder.name, f"recording{self.suffix}")).open("wb") as file:
            for ref in self.refs:
                file.write(fetch(ref))
        return path
