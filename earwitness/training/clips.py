"""Labelled clips, read from a table."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import Floats

UNNAMED = "unnamed"  # the label of a sound that is in no class
SPELLINGS = {"F": "female", "M": "male", "anger": "angry", "boredom": "bored", "disgust": "disgusted"}
SPELLINGS |= {"fear": "fearful", "happiness": "happy", "sadness": "sad"}


@dataclass(frozen=True)
class Clip:
    path: Path
    corpus: str
    kind: str  # speech, singing, music or sound
    label: str
    group: str  # the source recording, speaker or song
    seconds: float
    marks: tuple[str, ...] = ()  # what else is known to be there: a voice type, an emotion or instruments

    @cached_property
    def wave(self) -> Floats:
        return read_whole(self.path)


def read_clips(table: Path, split: str) -> list[Clip]:
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    return [
        Clip(
            table.parent / r["path"],
            r["corpus"],
            r["kind"],
            r["label"],
            r["group"],
            float(r["seconds"]),
            _marks(r),
        )
        for r in rows
    ]


def _marks(row: dict[str, str]) -> tuple[str, ...]:
    marks = row["sex"], row["emotion"], *row.get("instruments", "").split("|")
    return tuple(SPELLINGS.get(mark, mark) for mark in marks if mark)
