"""What a library holds as a whole, for its ontology to grow from."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, func, select

from earwitness.audio.units import STEPS_PER_SECOND, Floats
from earwitness.library.prints import SCALE, unpack
from earwitness.library.schema import mentions, prints, recordings, summaries


@dataclass(frozen=True)
class Unknown:
    """A source that has no name, by its longest print."""

    recording: str
    path: Path
    source: str
    concept: str
    start: float
    end: float
    embedding: Floats


def unknowns(connection: Connection) -> list[Unknown]:
    """Those whose prints come from the same weights as the latest."""
    nameless, m = defaultdict(list), mentions.c
    for row in connection.execute(select(m.recording, m.source, m.concept, m.start, m.end).where(m.unknown)):
        nameless[row.recording, row.source, row.concept].append((row.start, row.end))
    space = connection.scalar(select(prints.c.space).order_by(prints.c.analysis.desc()).limit(1))
    tables = summaries.join(prints, summaries.c.analysis == prints.c.analysis).join(recordings)
    among = summaries.c.recording.in_(select(m.recording).where(m.unknown))
    query = select(recordings, prints.c.rows).select_from(tables).where(among, prints.c.space == space)
    held = {row.number: row for row in connection.execute(query)}
    return [
        Unknown(own.id, Path(os.fsdecode(own.path)), source, concept, *found)
        for (recording, source, concept), spans in nameless.items()
        if (own := held.get(recording)) and (found := _longest_print(own.rows, source, spans))
    ]


def concept_sets(connection: Connection) -> list[set[str]]:
    """The labels of each scene's named sources."""
    sets = {number: set[str]() for number in connection.scalars(select(summaries.c.recording))}
    named = select(mentions.c.recording, mentions.c.term).where(mentions.c.term == mentions.c.concept)
    for recording, label in connection.execute(named.where(~mentions.c.unknown)):
        sets[recording].add(label)
    return list(sets.values())


def counts(connection: Connection) -> Counter[str]:
    """Scenes, by concept label."""
    query = select(mentions.c.term, func.count(mentions.c.recording.distinct())).group_by(mentions.c.term)
    return Counter(dict(connection.execute(query.where(mentions.c.concept.is_not(None))).all()))


def _longest_print(
    packed: bytes, source: str, spans: list[tuple[float, float]]
) -> tuple[float, float, Floats] | None:
    """Of those that still lie in its events, which a person may have named in part."""
    found = []
    for row in unpack(packed):
        start, end = int(row["start"]) / STEPS_PER_SECOND, int(row["end"]) / STEPS_PER_SECOND
        if f"s{row['source']}" == source and any(start < b and a < end for a, b in spans):
            found.append((start, end, row["vector"].astype(np.float32) / SCALE))
    return max(found, key=lambda one: one[1] - one[0], default=None)
