"""Clips: the sounds that people can be asked about, each with its print and what is said of it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, func, select

from earwitness.audio.spans import Timetable, shared
from earwitness.audio.units import STEPS_PER_SECOND, Floats, Span
from earwitness.library import analyses, prints, schema
from earwitness.library.corrections import Correction, corrected, times_around
from earwitness.library.ratings import NOTHING, answers
from earwitness.scene.nodes import Concept, Event, Source
from earwitness.scene.scene import Scene

CHUNK = 200  # recordings that are read at once
Events = Timetable[tuple[Source, Event]]


@dataclass(frozen=True)
class Clip:
    """Events of one source that the models heard as one: a run of barks, or unbroken rain."""

    id: str  # follows from the recording, the span and the models' name, as a correction does
    recording: str
    path: Path
    source: Source  # as the models gave it
    concept: str  # the source's
    start: float
    end: float
    excerpt: tuple[float, float]  # its most typical few seconds
    vector: Floats  # of unit length
    odds: dict[str, float]  # the models', by label
    label: str | None  # people's, or NOTHING if they have struck it out
    by_hand: bool  # someone has corrected it, or a part of it, in its scene
    now: str  # the id of the source that has it in the stored scene

    def place(self) -> Correction:
        """A correction of it that lacks only the label."""
        return Correction(
            recording=self.recording,
            start=self.start,
            end=self.end,
            label=None,
            instead_of=self.concept,
            source_times=times_around(self.source, self.start, self.end),
            clip=self.id,
        )


@dataclass(frozen=True)
class Held:
    """What one recording holds."""

    number: int
    clips: list[Clip]
    corrections: dict[int, Correction]


def with_prints(connection: Connection) -> Sequence[int]:
    """The numbers of the recordings that may hold clips."""
    summaries = schema.summaries.c
    query = select(summaries.recording).where(summaries.analysis.in_(select(schema.prints.c.analysis)))
    return connection.scalars(query.order_by(summaries.recording)).all()


def spoken_of(connection: Connection, most: int) -> list[int]:
    """The recordings of the latest answers, and of people's latest labels, as many of one as of another."""
    table = schema.corrections.c
    label, odds = (func.json_extract(table.correction, f"$.{name}") for name in ("label", "odds"))
    rank = func.row_number().over(partition_by=label, order_by=table.number.desc())
    labelled = select(table.recording).where(odds.is_(None)).order_by(rank).limit(most)
    answered = select(answers.c.recording).order_by(answers.c.number.desc()).limit(most)
    return sorted({*connection.scalars(labelled), *connection.scalars(answered)})


def held_in(connection: Connection, numbers: Sequence[int]) -> Iterator[Held]:
    """Those whose prints come from the same weights as the latest."""
    kept, said, summaries = schema.prints.c, schema.corrections.c, schema.summaries.c
    space = connection.scalar(select(kept.space).order_by(kept.analysis.desc()).limit(1))
    tables = schema.recordings.join(schema.summaries)
    tables = tables.join(schema.analyses, schema.analyses.c.number == summaries.analysis).join(schema.prints)
    columns = summaries.recording, schema.recordings.c.path, schema.analyses.c.scene, kept.rows
    query = select(*columns).select_from(tables).where(kept.space == space).order_by(summaries.recording)
    in_order = select(schema.corrections).order_by(said.number)
    for first in range(0, len(numbers), CHUNK):
        chunk, corrections = numbers[first : first + CHUNK], defaultdict[int, dict[int, Correction]](dict)
        for row in connection.execute(in_order.where(said.recording.in_(chunk))):
            corrections[row.recording][row.number] = Correction(**row.correction)
        for number, path, scene, rows in connection.execute(
            query.where(summaries.recording.in_(chunk))
        ).all():
            own, heard = corrections[number], analyses.unpack(scene)
            clips = _clips(heard, Path(os.fsdecode(path)), prints.unpack(rows), list(own.values()))
            yield Held(number, list({clip.id: clip for clip in clips}.values()), own)


def _clips(heard: Scene, path: Path, rows: prints.Rows, corrections: list[Correction]) -> Iterator[Clip]:
    scene = corrected(heard, corrections, lambda label: Concept(id="", label=label))
    events = Timetable((e.span, (s, e)) for s in scene.sources for e in s.events) if corrections else None
    own_word = [one for one in corrections if not one.clip]
    for source in heard.sources:
        if source.kind != "sound" or not (concept := source.concept and source.concept.label):
            continue
        for own, bouts in _groups(source, rows[rows["source"] == int(source.id[1:])]):
            vectors = bouts["vector"].astype(np.float32)
            mean, start, end = vectors.sum(axis=0), own[0].start, own[-1].end
            typical = bouts[(vectors @ mean).argmax()]
            first, last = (int(typical[edge]) / STEPS_PER_SECOND for edge in ("start", "end"))
            label, now = _said(source, own, events) if events else (None, source.id)
            yield Clip(
                id=hashlib.sha256(f"{heard.recording.id} {start} {end} {concept}".encode()).hexdigest()[:16],
                recording=heard.recording.id,
                path=path,
                source=source,
                concept=concept,
                start=start,
                end=end,
                excerpt=(max(first, start), min(last, end)),
                vector=mean / (np.linalg.norm(mean) or 1),
                odds=_odds(source, concept, own),
                label=label,
                by_hand=any(one.instead_of == concept and one.touched(own) for one in own_word),
                now=now,
            )


def _groups(source: Source, rows: prints.Rows) -> Iterator[tuple[list[Event], prints.Rows]]:
    """Bouts that share an event go together, so that no answer cuts an event in two."""
    timetable = Timetable((event.span, at) for at, event in enumerate(source.events))
    groups: list[tuple[int, int, list[int]]] = []  # the first and last event, and the rows
    for row in np.argsort(rows["start"]).tolist():
        if own := [at for _, at in timetable.during((int(rows["start"][row]), int(rows["end"][row])))]:
            first, last, members = groups.pop() if groups and own[0] <= groups[-1][1] else (own[0], 0, [])
            groups.append((first, max(last, own[-1]), [*members, row]))
    return ((source.events[first : last + 1], rows[members]) for first, last, members in groups)


def _odds(source: Source, concept: str, events: list[Event]) -> dict[str, float]:
    """An unknown source's confidence is only that there is a sound."""
    sure = 0 if source.unknown else sum(event.confidence for event in events) / len(events)
    scale = min(1, (1 - sure) / (sum(source.alternatives.values()) or 1))
    return {name: scale * odds for name, odds in source.alternatives.items()} | (
        {concept: sure} if sure else {}
    )


def _said(source: Source, own: list[Event], events: Events) -> tuple[str | None, str]:
    """People's label, and the source that now has most of these events."""
    spans: list[Span] = [event.span for event in own]
    heirs = [
        (shared(spans, [span]), heir.id == source.id, heir, event)
        for span, (heir, event) in events.during((spans[0][0], spans[-1][1]))
        if heir.id == source.id or event.guess == source.concept
    ]
    if not heirs:
        return NOTHING, source.id
    *_, heir, event = max(heirs, key=lambda one: one[:2])
    return heir.concept.label if event.label and heir.concept else None, heir.id
