"""The sounds that a library has been taught. Their examples are kept, for new weights to learn from."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import FileLock
from pydantic import BaseModel, Field

from earwitness.audio.units import RATE, Floats
from earwitness.errors import LibraryError
from earwitness.library.folder import Library, explaining, read, replacing, write

RECORD = "lesson.json"


class Example(BaseModel, frozen=True):
    id: str = Field(pattern=r"^[0-9a-f]{16}$")  # of its audio, which lies beside the lesson as ID.flac
    origin: str  # the file and span that it came from
    seconds: float


class Lesson(BaseModel, frozen=True):
    format: Literal[1] = 1
    label: str
    parent: str | None = None  # the label of a broader concept
    examples: tuple[Example, ...] = ()


def example_id(wave: Floats) -> str:
    return hashlib.sha256(wave.tobytes()).hexdigest()[:16]


class Lessons:
    """Labels that differ only in letter case are one."""

    def __init__(self, library: Library) -> None:
        self.folder = library.folder / "taught"

    def all(self) -> tuple[Lesson, ...]:
        lessons = (read(Lesson, path) for path in self.folder.glob(f"*/{RECORD}"))
        return tuple(sorted(lessons, key=lambda lesson: lesson.label.casefold()))

    def add(self, label: str, parent: str | None, waves: Sequence[tuple[str, Floats]]) -> Lesson:
        """Each wave comes with its origin. They join the label's earlier examples, and none is kept twice."""
        new = [(Example(id=example_id(w), origin=origin, seconds=len(w) / RATE), w) for origin, w in waves]
        return self.keep(label, parent, new)

    def keep(self, label: str, parent: str | None, new: Iterable[tuple[Example, Floats]]) -> Lesson:
        from earwitness.audio.encoding import write_audio  # a query reads the lessons, and needs no FFmpeg

        folder = self._folder_of(label)
        with explaining(folder), FileLock(self.folder / ".lock"):
            lesson = read(Lesson, folder / RECORD) if (folder / RECORD).exists() else Lesson(label=label)
            examples = {example.id: example for example in lesson.examples}
            for example, wave in new:
                examples.setdefault(example.id, example)
                with replacing(self.path_of(lesson, example)) as scratch:
                    write_audio(scratch, [0.9 * wave / np.abs(wave).max()], "flac")
            lesson = Lesson(
                label=lesson.label, parent=parent or lesson.parent, examples=tuple(examples.values())
            )
            write(lesson, folder / RECORD)
        return lesson

    def forget(self, label: str) -> None:
        """By its label, or by one of the synonyms in it."""
        labels, wanted = [lesson.label for lesson in self.all()], " ".join(label.casefold().split())
        among = (own for own in labels if wanted in own.casefold().split(", "))
        folder = self._folder_of(wanted if wanted in map(str.casefold, labels) else next(among, wanted))
        if not (folder / RECORD).exists():
            known = "; ".join(labels) or "nothing"
            raise LibraryError(f"'{label}' has not been taught. What has: {known}")
        with explaining(folder), FileLock(self.folder / ".lock"):
            (folder / RECORD).unlink()
            shutil.rmtree(folder)

    def withdraw(self, label: str, ids: Collection[str]) -> None:
        """Deletes those of these examples that are there. A lesson goes with its last one."""
        if not ((folder := self._folder_of(label)) / RECORD).exists():
            return
        with explaining(folder), FileLock(self.folder / ".lock"):
            lesson = read(Lesson, folder / RECORD)
            if left := tuple(example for example in lesson.examples if example.id not in ids):
                write(lesson.model_copy(update={"examples": left}), folder / RECORD)
                for path in [path for path in folder.iterdir() if path.name.split(".")[0] in ids]:
                    path.unlink()
            else:
                (folder / RECORD).unlink()
                shutil.rmtree(folder)

    def embeddings(
        self, lesson: Lesson, example: Example, key: str, embed: Callable[[Floats], Floats]
    ) -> Floats:
        """Worked out once for each `key`, which names the weights."""
        from earwitness.audio.decoding import read_whole

        path = self.path_of(lesson, example)
        cached = path.with_suffix(f".{hashlib.sha256(key.encode()).hexdigest()[:8]}.npy")
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(cached))
        rows = embed(read_whole(path))
        with suppress(LibraryError), replacing(cached) as scratch:  # a read-only library is only slower
            np.save(scratch, rows)
        return rows

    def path_of(self, lesson: Lesson, example: Example) -> Path:
        return self._folder_of(lesson.label) / f"{example.id}.flac"

    def _folder_of(self, label: str) -> Path:
        return self.folder / hashlib.sha256(label.casefold().encode()).hexdigest()[:16]
