"""Find stretches of recordings: by what is heard or said, by what goes on around that, or by sound."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, FromClause, Row, Select, exists, false, func, or_, select

from earwitness.audio.units import STEPS_PER_SECOND, Floats
from earwitness.library.found import Found
from earwitness.library.prints import Impression, Rows, unpack
from earwitness.library.scenes import at_origin, folded
from earwitness.library.schema import mentions, prints, recordings, summaries, words

SOON = 30  # seconds; how far apart "then", "before" and "after" allow two events to be
SCANNED = 1000  # recordings' prints that are compared at once
Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Wanted:
    """A mention of any of these terms, or speech that holds all of these words."""

    terms: frozenset[str] | None = None  # None stands for every event
    said: str = ""  # a part in double quotes must be said as it stands


@dataclass(frozen=True)
class Search:
    wanted: Wanted
    context: tuple[tuple[str, Wanted], ...] = ()  # by while, without, before, after or and
    place: str | None = None
    device: str | None = None
    since: str | None = None  # local times in ISO 8601, as far as they are given, and both included
    until: str | None = None
    between: tuple[str, str] | None = None  # HH:MM on the local clock; the second is left out
    confidence: float = 0


def by_words(connection: Connection, search: Search, limit: int | None) -> list[Found]:
    """What is heard comes first, the surest at the top. Then comes what is said."""
    found: dict[object, Found] = {}
    conditions = list(_conditions(search))
    heard = select(mentions.c.number).where(_is_term(mentions, search.wanted), *conditions)
    queries = [heard.order_by(mentions.c.confidence.desc())] if search.wanted.terms != frozenset() else []
    if expression := _expression(search.wanted.said):
        said = select(mentions.c.number).select_from(words.join(mentions, mentions.c.number == words.c.rowid))
        queries.append(said.where(words.c.words.match(expression), *conditions).order_by(words.c.rank))
    for query in queries:
        if limit is None or len(found) < limit:
            chosen = query.limit(limit and 2 * limit)  # two terms may stand for one event
            numbers = connection.scalars(chosen).all()
            for row in _details(connection, numbers):
                found.setdefault((row.id, row.source or row.term, row.start), _found(row))
    return list(found.values())[:limit]


def first_in(connection: Connection, search: Search, recording: int, limit: int) -> list[Found]:
    """One recording's earliest hits."""
    m = mentions.c
    own = select(m.number).where(m.recording == recording, *hit_conditions(search, among_few=True))
    numbers = connection.scalars(own.group_by(m.start, m.name).order_by(m.start).limit(limit)).all()
    return list(map(_found, _details(connection, numbers)))


def hit_conditions(search: Search, among_few: bool = False) -> list[Condition]:
    return [_is_wanted(mentions, search.wanted, among_few), *_conditions(search)]


def stored_prints(connection: Connection, id: str) -> tuple[Rows, str]:
    """A recording's, with their space. A quick pass has none."""
    tables = recordings.join(summaries).join(prints, summaries.c.analysis == prints.c.analysis)
    row = connection.execute(select(prints).select_from(tables).where(recordings.c.id == id)).first()
    return (unpack(row.rows), row.space) if row else (unpack(b""), "")


def by_example(
    connection: Connection,
    example: Impression,
    space: str,
    search: Search | None,
    limit: int,
    skip: Callable[[Found], bool] = lambda _: False,
) -> list[Found]:
    """The most alike come first, and of one event only its most alike part."""
    conditions = hit_conditions(search) if search else []
    scores, places = _compare(connection, example, space, conditions)
    found, m = dict[int, Found](), mentions.c
    for at in np.argsort(-scores):
        recording, source, *steps = places[at].tolist()
        start, end = (step / STEPS_PER_SECOND for step in steps)
        own = m.source == f"s{source}"  # a person may have given the event to another source
        there = select(m.number).where(m.recording == recording, m.start < end, m.end > start, *conditions)
        number = connection.scalar(there.where(own | (m.confidence == 1)).order_by(own.desc(), m.number))
        if number is not None and number not in found:
            [row] = _details(connection, [number])
            part = {
                "start": max(start, row.start),
                "end": min(end, row.end),
                "score": round(float(scores[at]), 3),
            }
            hit = _found(row)
            part["at"] = hit.at and hit.at + timedelta(seconds=part["start"] - row.start)
            if not skip(hit):
                found[number] = hit.model_copy(update=part)
        if len(found) == limit:
            break
    return list(found.values())


def is_place(connection: Connection, name: str) -> bool:
    return bool(connection.scalar(select(exists().where(summaries.c.place_key == folded(name)))))


def is_term(connection: Connection, term: str) -> bool:
    return bool(connection.scalar(select(exists().where(mentions.c.term == term))))


def is_said(connection: Connection, text: str) -> bool:
    expression = _expression(text)
    return bool(expression and connection.scalar(select(exists().where(words.c.words.match(expression)))))


def _compare(
    connection: Connection, example: Impression, space: str, conditions: list[Condition]
) -> tuple[Floats, Any]:
    """Each print's likeness to the example, and its recording, source, start and end."""
    tables = prints.join(summaries, summaries.c.analysis == prints.c.analysis)
    query = select(summaries.c.recording, prints.c.rows).select_from(tables).where(prints.c.space == space)
    if conditions:
        query = query.where(summaries.c.recording.in_(select(mentions.c.recording).where(*conditions)))
    scores, places = [np.zeros(0, np.float32)], [np.zeros((0, 4), np.int64)]
    for chunk in connection.execute(query).partitions(SCANNED):
        numbers, packed = zip(*chunk, strict=True)
        rows = unpack(b"".join(packed))
        owners = np.repeat(numbers, np.fromiter(map(len, packed), int) // rows.itemsize)
        scores.append(example.likeness(rows))
        places.append(np.column_stack([owners, rows["source"], rows["start"], rows["end"]]))
    return np.concatenate(scores), np.concatenate(places)


def _conditions(search: Search) -> Iterator[Condition]:
    m = mentions.c
    if origin := at_origin(search.place, search.device):
        yield m.recording.in_(select(summaries.c.recording).where(*origin))
    if search.confidence:
        yield m.confidence >= search.confidence
    if search.since:
        yield m.at >= search.since
    if search.until:
        yield m.at < search.until + "~"  # which sorts after all that may follow
    if search.between:
        (first, last), time = search.between, func.substr(m.at, 12, 5)
        yield (time >= first) & (time < last) if first < last else (time >= first) | (time < last)
    for link, wanted in search.context:
        other = mentions.alias()
        together = [other.c.start < m.end, other.c.end > m.start]
        timing = {
            "while": together,
            "without": together,
            "before": [other.c.start > m.start, other.c.start <= m.end + SOON],
            "after": [other.c.start < m.start, other.c.end >= m.start - SOON],
            "and": [],
        }[link]
        there = exists().where(other.c.recording == m.recording, _is_wanted(other, wanted), *timing)
        yield ~there if link == "without" else there


def _is_wanted(table: FromClause, wanted: Wanted, among_few: bool = False) -> Condition:
    """Among few mentions it is quicker to ask of each than to list all that say the words."""
    if not (expression := _expression(wanted.said)):
        return _is_term(table, wanted)
    said = select(words.c.rowid).where(words.c.words.match(expression))
    saying = said.where(words.c.rowid == table.c.number).exists() if among_few else table.c.number.in_(said)
    return or_(_is_term(table, wanted), saying) if wanted.terms else saying


def _is_term(table: FromClause, wanted: Wanted) -> Condition:
    """Music that is wanted is not found again for each of its instruments."""
    if wanted.terms is None:
        return table.c.term == table.c.concept
    if not (terms := sorted(wanted.terms)):
        return false()
    own = table.c.concept.is_(None) | (table.c.term == table.c.concept)
    return table.c.term.in_(terms) & (own | table.c.concept.not_in(terms))


def _expression(text: str) -> str:
    """For FTS5. Only letters and digits get in, and those in quotes."""
    parts = (re.findall(r"[^\W_]+", part) for part in re.findall(r'"[^"]*"|[^\s"]+', text))
    return " ".join(f'"{" ".join(part)}"' for part in parts if part)


def _details(connection: Connection, numbers: Any) -> Iterator[Row[Any]]:
    columns = recordings.c.id, recordings.c.path, recordings.c.displaced, summaries.c.place
    query: Select[Any] = select(mentions, *columns).select_from(mentions.join(recordings).join(summaries))
    for first in range(0, len(numbers), SCANNED):
        own = numbers[first : first + SCANNED]
        rows = {row.number: row for row in connection.execute(query.where(mentions.c.number.in_(own)))}
        yield from map(rows.__getitem__, own)


def _found(row: Row[Any]) -> Found:
    return Found(
        recording=row.id,
        path=None if row.displaced else row.path.decode(errors="replace"),
        start=row.start,
        end=row.end,
        name=row.name,
        score=row.confidence,
        source=row.source,
        at=row.at and datetime.fromisoformat(row.at),
        place=row.place,
        text=row.text,
    )
