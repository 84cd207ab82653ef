"""A user's labelled examples, and the one way to their audio."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from earwitness.audio.decoding import read_blocks
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP, Floats
from earwitness.errors import RecordingError
from earwitness.scene.options import Progress, ignore_progress

EXCERPTS, EXCERPT = 50, 6 * RATE  # of a longer example, as many excerpts of as many samples are heard
Part = Literal["train", "validation", "test", ""]


@dataclass(frozen=True)
class Example:
    path: Path
    label: str
    group: str = ""  # its source recording, speaker or site, which never lies on both sides of a split
    start: float = 0
    end: float | None = None  # seconds. None is the file's end
    fold: str = ""
    split: Part = ""
    recording: str = ""  # the file's hash, which is its id in a library

    def __str__(self) -> str:
        return str(self.path) + (f"@{self.start:g}-{self.end:g}" if self.end is not None else "")


@dataclass
class Dataset:
    examples: list[Example] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one line for each thing that is left out
    timed: bool = False  # the examples are events, and all that is heard in their files
    empty: list[Example] = field(default_factory=list)  # files that are said to hold no event
    parents: dict[str, str] = field(default_factory=dict)  # words for a broader concept, by label

    @property
    def labels(self) -> list[str]:
        return sorted({example.label for example in self.examples})

    def add(self, other: "Dataset") -> None:
        self.examples += other.examples
        self.problems += other.problems
        self.empty += other.empty
        self.parents |= other.parents
        self.timed |= other.timed


def by_file(examples: Iterable[Example]) -> dict[Path, list[Example]]:
    files = defaultdict(list)
    for example in examples:
        files[example.path].append(example)
    return files


def waves_of(
    examples: Iterable[Example], problems: list[str], progress: Progress = ignore_progress
) -> Iterator[tuple[Example, Floats]]:
    """Each file is decoded once. What cannot be read is added to the problems."""
    for done, (path, own) in enumerate((files := by_file(examples)).items()):
        progress("Reading audio", done / len(files))
        audio = Track(STEP)
        try:
            for block in read_blocks(path):
                audio.append(block)
        except RecordingError as error:
            problems.append(str(error))
            continue
        for example in own:
            start = round(example.start * RATE)
            end = audio.size if example.end is None else min(audio.size, round(example.end * RATE))
            if start < end:
                yield example, _excerpts(audio, start, end)
            else:
                problems.append(f"{example}: the span holds none of the file's {audio.size / RATE:.1f} s")


def _excerpts(audio: Track, start: int, end: int) -> Floats:
    long = end - start > EXCERPTS * EXCERPT
    rows = np.zeros((EXCERPTS, EXCERPT) if long else (1, end - start), np.float32)
    for row, first in zip(rows, np.linspace(start, end - rows.shape[1], len(rows)), strict=True):
        audio.fill(round(first), row)
    return rows.ravel()
