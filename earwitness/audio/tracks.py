"""Signals as long as a recording, kept on disk so that length costs no memory."""

import io
import math
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile, gettempdir

import numpy as np

from earwitness.audio.units import Flags, Floats, Span
from earwitness.errors import writing_to

IN_MEMORY = 8 * 2**20  # bytes, or two minutes of audio
BLOCK = 300  # steps


class Track:
    """One row of the given shape for each step. Audio has rows of STEP samples. Threads may share it."""

    def __init__(self, *row: int) -> None:
        self.row = row
        self.steps = 0
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115  (it lives as long as the track)
        weakref.finalize(self, self._file.close)
        self._position = threading.Lock()

    def append(self, values: Floats) -> None:
        """Values need not fill their last row. What they lack reads as zeros."""
        with self._position, writing_to(gettempdir()):
            self._file.seek(0, io.SEEK_END)
            self._file.write(values.astype(np.float32, copy=False).tobytes())
        self.steps = math.ceil(self.size / math.prod(self.row))

    @property
    def size(self) -> int:
        with self._position:
            return self._file.seek(0, io.SEEK_END) // 4

    def read(self, start: int = 0, end: int | None = None) -> Floats:
        """Rows from `start` to `end`, with zeros outside the track."""
        rows = np.zeros(((self.steps if end is None else end) - start, *self.row), np.float32)
        self.fill(max(start, 0) * math.prod(self.row), rows[max(-start, 0) :].reshape(-1))
        return rows

    def fill(self, first: int, values: Floats) -> None:
        """With the track's values from the `first` on, as far as it has any."""
        with self._position:
            self._file.seek(first * 4)
            self._file.readinto(values.view(np.uint8).data)

    def values(self, start: int, end: int) -> Floats:
        """The same rows end to end, without the zeros past the track's end."""
        return self.read(start, end).ravel()[: self.size - start * math.prod(self.row)]

    def column(self, index: int) -> Floats:
        """One value of each row."""
        return np.concatenate([self.read(*span)[:, index].copy() for span in self.blocks(10 * BLOCK)])

    def blocks(self, length: int = BLOCK) -> list[Span]:
        """The track cut into spans of up to `length` steps."""
        return [(start, min(start + length, self.steps)) for start in range(0, self.steps, length)]


class Columns(Mapping[str, Floats]):
    """A track's columns by name, with zeros in the steps that are not `kept`. They too wait on disk."""

    def __init__(self, track: Track, names: Sequence[str], kept: Flags) -> None:
        self._places, self._blocks = {name: at for at, name in enumerate(names)}, track.blocks(10 * BLOCK)
        self._turned = Track()
        for start, end in self._blocks:
            self._turned.append(track.read(start, end).T * kept[start:end])

    def __getitem__(self, name: str) -> Floats:
        column, at = np.empty(self._blocks[-1][1], np.float32), self._places[name]
        for start, end in self._blocks:
            self._turned.fill(start * len(self) + at * (end - start), column[start:end])
        return column

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@dataclass(frozen=True)
class Hearing:
    """What the networks made of a recording. A quick pass has no voices, layers or traits."""

    scores: Track  # (step, detector output)
    voices: Track | None = None  # (step, voice vector)
    layers: Track | None = None  # (step, frame, 2, bin): the masks of speech and music
    traits: Track | None = None  # (step, portrayer output)
    taught: Track | None = None  # (step, taught sound)
