"""Each recording's scene as it stands, what it mentions, and the log that the triple index follows."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from earwitness.library.analyses import pack, unpack
from earwitness.library.origins.clues import clock
from earwitness.library.schema import changes, mentions, recordings, scenes, summaries
from earwitness.scene.nodes import Estimates
from earwitness.scene.scene import Scene

Implied = Callable[[Estimates], dict[str, float]]  # further concepts, such as instruments, with confidences
Row = dict[str, object]
Mark = tuple[int, str]  # a place in the log: an entry's number and token


class Scenes:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def __len__(self) -> int:
        return self.connection.scalar(select(func.count()).select_from(summaries)) or 0

    def count_quick(self) -> int:
        return self.connection.scalar(select(func.count()).where(summaries.c.depth == "events")) or 0

    def have_words(self) -> bool:
        return bool(self.connection.scalar(select(exists().where(mentions.c.text.is_not(None)))))

    def get(self, id: str) -> Scene | None:
        return next(self.where(recordings.c.id == id), None)

    def where(self, *conditions: ColumnElement[bool]) -> Iterator[Scene]:
        """In order of path."""
        tables = recordings.join(summaries).join(scenes)
        query = select(scenes.c.scene).select_from(tables).where(*conditions).order_by(recordings.c.path)
        return map(unpack, self.connection.scalars(query))

    def duration(self, recording: int) -> float | None:
        seconds = self.connection.scalar(select(summaries.c.duration).filter_by(recording=recording))
        return float(seconds) if seconds else None

    def put(self, recording: int, analysis: int, scene: Scene, implied: Implied) -> None:
        about, own = scene.recording, {"recording": recording}
        summary: Row = {"analysis": analysis, "depth": scene.depth, "duration": about.duration}
        summary |= {
            "place": about.place,
            "place_key": folded(about.place),
            "device_key": folded(about.device),
            "name_key": folded(PurePath(about.path).name),
        }
        summary["started_at"] = about.started_at and about.started_at.isoformat()
        self.connection.execute(insert(summaries).prefix_with("OR REPLACE"), own | summary)
        packed = pack(scene)
        if packed == self.connection.scalar(select(scenes.c.scene).filter_by(**own)):
            return
        self.connection.execute(insert(scenes).prefix_with("OR REPLACE"), own | {"scene": packed})
        self.connection.execute(delete(mentions).filter_by(**own))
        if rows := [own | row for row in _mentions(scene, implied)]:
            self.connection.execute(insert(mentions), rows)
        self.log(about.id)

    def log(self, id: str) -> None:
        entry = {"id": id, "token": secrets.token_hex(4)}
        self.connection.execute(insert(changes), entry)

    def latest_change(self) -> Mark | None:
        row = self.connection.execute(select(changes).order_by(changes.c.number.desc()).limit(1)).first()
        return row and (row.number, row.token)

    def holds(self, mark: Mark) -> bool:
        return bool(
            self.connection.scalar(
                select(exists().where(changes.c.number == mark[0], changes.c.token == mark[1]))
            )
        )

    def changes_after(self, number: int, most: int) -> tuple[Mark | None, dict[str, bytes | None]]:
        """Where they end, and by recording id the packed scene, unless it is gone."""
        tables = changes.outerjoin(recordings, recordings.c.id == changes.c.id).outerjoin(scenes)
        later = select(changes, scenes.c.scene).select_from(tables).where(changes.c.number > number)
        rows = self.connection.execute(later.order_by(changes.c.number).limit(most)).all()
        return (rows[-1].number, rows[-1].token) if rows else None, {row.id: row.scene for row in rows}

    def count_after(self, number: int) -> int:
        return self.connection.scalar(select(func.count()).where(changes.c.number > number)) or 0

    def concepts(self) -> Sequence[str]:
        """The labels of all that are mentioned. It hops through the index, one step for each."""
        first = select(func.min(mentions.c.term).label("term")).cte(recursive=True)
        following = select(func.min(mentions.c.term)).where(mentions.c.term > first.c.term).scalar_subquery()
        terms = first.union_all(select(following).where(first.c.term.is_not(None)))
        its_own = select(mentions.c.concept).where(mentions.c.term == terms.c.term).limit(1).scalar_subquery()
        return self.connection.scalars(select(terms.c.term).where(its_own.is_not(None))).all()


def at_origin(place: str | None, device: str | None) -> list[ColumnElement[bool]]:
    given = (summaries.c.place_key, place), (summaries.c.device_key, device)
    return [column == folded(name) for column, name in given if name]


def folded(name: str | None) -> str | None:
    return " ".join(name.casefold().split()) if name else None


def speaker_term(name: str) -> str:
    return f"speaker:{folded(name)}"


def _mentions(scene: Scene, implied: Implied) -> Iterator[Row]:
    def mention(term: str, name: str, start: float, end: float, confidence: float) -> Row:
        at = clock(scene.recording, start)
        row: Row = {"term": term, "name": name, "start": start, "end": end, "confidence": confidence}
        return row | {
            "at": at and at.isoformat(),
            "concept": None,
            "source": None,
            "unknown": False,
            "text": None,
        }

    names = scene.names()
    for source in scene.sources:
        if concept := source.concept and source.concept.label:
            others = implied(source.traits | source.states)
            for event in source.events:
                row = mention(concept, names[source.id], event.start, event.end, event.confidence)
                row |= {"concept": concept, "source": source.id, "unknown": source.unknown}
                yield row | {"text": event.text or None}
                if source.speaker:
                    yield row | {"term": speaker_term(source.speaker), "concept": None}
                for term, sure in others.items():
                    yield row | {"term": term, "confidence": min(sure, event.confidence)}
    for found in scene.situations:
        yield mention(found.id, found.label, found.start, found.end, found.confidence)
    if setting := scene.setting:
        yield mention(setting.id, setting.label, 0, scene.recording.duration, setting.confidence)
