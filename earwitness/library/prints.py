"""Prints: what a few seconds of a source sound like, as a vector and the likeliest names, in eight bits."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, field_validator

from earwitness.audio.units import Floats, Span

WIDTH, GUESSES = 256, 4
SCALE = 300  # of a unit vector's parts, which so clip from 0.42
# Chosen on validation clips. More gains little there, and the vector must find the sounds that have no name.
NAMES_WEIGHT = 0.4
PLACE = [("start", "<u4"), ("end", "<u4"), ("source", "<u4")]
ROW = np.dtype([*PLACE, ("vector", "i1", WIDTH), ("names", "<u2", GUESSES), ("roots", "u1", GUESSES)])
Rows = NDArray[np.void]


@dataclass(frozen=True)
class Impression:
    vector: Floats  # of unit length
    odds: Mapping[str, float]  # by name

    def likeness(self, rows: Rows) -> Floats:
        """From 0 to 1: the cosine of the vectors, joined with that of the roots of the odds."""
        cosines = rows["vector"].astype(np.float32) @ np.asarray(self.vector / SCALE, np.float32)
        agreement = (self._roots[rows["names"]] * rows["roots"]).sum(axis=1) / 255
        return np.asarray((1 - NAMES_WEIGHT) * cosines + NAMES_WEIGHT * agreement, np.float32).clip(0, 1)

    @cached_property
    def _roots(self) -> Floats:
        roots = np.zeros(2**16, np.float32)
        roots[list(map(_code, self.odds))] = np.sqrt(list(self.odds.values()))
        return roots


class Prints(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    space: str  # names the weights. Prints from other weights cannot be compared with these
    rows: bytes

    @field_validator("rows")
    @classmethod
    def _whole(cls, rows: bytes) -> bytes:
        if len(rows) % ROW.itemsize:
            raise ValueError("the prints are cut short")
        return rows

    @classmethod
    def of(cls, space: str, heard: Iterable[tuple[str, Span, Impression]]) -> Self:
        """Each comes with its source's id and its span."""
        rows = []
        for id, span, impression in heard:
            best = [*sorted(impression.odds.items(), key=lambda pair: -pair[1]), *[("", 0)] * GUESSES][
                :GUESSES
            ]
            names, roots = [_code(name) for name, _ in best], [round(255 * odds**0.5) for _, odds in best]
            rows.append(
                (*span, int(id[1:]), (impression.vector * SCALE).round().clip(-127, 127), names, roots)
            )
        return cls(space=space, rows=np.array(rows, ROW).tobytes())


def unpack(rows: bytes) -> Rows:
    return np.frombuffer(rows, ROW)


def _code(name: str) -> int:
    """It needs no table of names, and two names seldom share one."""
    return zlib.crc32(name.encode()) % 2**16
