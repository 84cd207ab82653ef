"""Labelled clips, read from a table."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import Floats

UNNAMED = "unnamed"  # the label of a sound that is in no class


@dataclass(frozen=True)
class Clip:
    path: Path
    corpus: str
    kind: str  # speech, music or sound
    label: str
    group: str  # the source recording, speaker or song
    seconds: float

    @cached_property
    def wave(self) -> Floats:
        return read_whole(self.path)


def read_clips(table: Path, split: str) -> list[Clip]:
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    return [
        Clip(table.parent / r["path"], r["corpus"], r["kind"], r["label"], r["group"], float(r["seconds"]))
        for r in rows
    ]
