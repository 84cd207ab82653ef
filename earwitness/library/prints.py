"""Prints: what a few seconds of a source sound like, as a vector in eight bits."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, field_validator

from earwitness.audio.units import Floats, Span

WIDTH = 256
SCALE = 300  # of a unit vector's parts, which so clip from 0.42
ROW = np.dtype([("start", "<u4"), ("end", "<u4"), ("source", "<u4"), ("vector", "i1", WIDTH)])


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
    def of(cls, space: str, heard: Iterable[tuple[str, Span, Floats]]) -> Self:
        """From source ids, spans and unit vectors."""
        rows = [(*span, int(id[1:]), (vector * SCALE).round().clip(-127, 127)) for id, span, vector in heard]
        return cls(space=space, rows=np.array(rows, ROW).tobytes())


def unpack(rows: bytes) -> NDArray[np.void]:
    return np.frombuffer(rows, ROW)
