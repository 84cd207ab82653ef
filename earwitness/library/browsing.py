"""List a library's scenes: those that meet some conditions, in some order, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, and_, func, select

from earwitness.library import finding
from earwitness.library.analyses import unpack
from earwitness.library.finding import Condition, Search
from earwitness.library.novelty import novelty
from earwitness.library.scenes import folded
from earwitness.library.schema import mentions, scenes, summaries
from earwitness.scene.scene import Scene

Sort = Literal["added", "recorded", "name", "duration", "novelty"]
KEYS: dict[Sort, ColumnElement[object]] = {
    "added": summaries.c.recording,
    "recorded": summaries.c.started_at,
    "name": summaries.c.name_key,
    "duration": summaries.c.duration,
    "novelty": novelty.c.score,
}


@dataclass(frozen=True)
class Entry:
    number: int
    scene: Scene
    novelty: float | None


def page(
    connection: Connection, conditions: Sequence[Condition], sort: Sort, rising: bool, offset: int, limit: int
) -> tuple[list[Entry], int]:
    """With how many there are in all. Those without a date or a novelty come last, either way."""
    own, rated = summaries.c.recording, novelty.c.recording == summaries.c.recording
    order = (KEYS[sort].asc().nulls_last(), own) if rising else (KEYS[sort].desc(), own.desc())
    tables = summaries.outerjoin(novelty, rated) if sort == "novelty" else summaries
    everything = select(func.count()).select_from(summaries).where(*conditions)
    # Conditions are slow to meet, so they are met once. Without any, the order's index ends the walk early.
    counted = func.count().over() if conditions else everything.correlate(None).scalar_subquery()
    chosen = select(own, counted).select_from(tables).where(*conditions).order_by(*order)
    if not (rows := connection.execute(chosen.offset(offset).limit(limit)).all()):
        return [], (connection.scalar(everything) or 0) if offset else 0
    numbers = [number for number, _ in rows]
    details = select(own, scenes.c.scene, novelty.c.score).where(own.in_(numbers))
    details = details.select_from(summaries.join(scenes, scenes.c.recording == own).outerjoin(novelty, rated))
    found = {number: Entry(number, unpack(one), score) for number, one, score in connection.execute(details)}
    return [found[number] for number in numbers], rows[0][1]


def with_hits(search: Search) -> Condition:
    return summaries.c.recording.in_(select(mentions.c.recording).where(*finding.hit_conditions(search)))


def called(words: str) -> Condition:
    """The file's name holds each of them."""
    return and_(True, *(func.instr(summaries.c.name_key, word) > 0 for word in (folded(words) or "").split()))


def recorded(since: str | None, until: str | None) -> list[Condition]:
    """Some of the recording lies between these local times, which are in ISO 8601 and both included."""
    start = summaries.c.started_at
    end = func.strftime(
        "%Y-%m-%dT%H:%M:%S", func.substr(start, 1, 19), func.printf("%d seconds", summaries.c.duration)
    )
    return [*([end >= since] if since else []), *([start < until + "~"] if until else [])]
