"""Which scenes hold each concept."""

import numpy as np
from sqlalchemy import Connection, func, select

from earwitness.library.scenes import Scenes
from earwitness.library.schema import mentions


def holdings(connection: Connection) -> dict[str, int]:
    """By label, a set of recordings: the bit of each one's number. A union so costs microseconds."""
    held = {}
    for label in Scenes(connection).concepts():
        listed = connection.scalar(select(func.group_concat(mentions.c.recording)).filter_by(term=label))
        bits = np.bincount(np.fromstring(listed or "", np.int64, sep=",")) > 0
        held[label] = int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")
    return held
