"""The clips that crawls have found, with their credits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field
from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    ForeignKey,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from earwitness.audio.units import Floats
from earwitness.library.crawls import crawls
from earwitness.library.folder import Library
from earwitness.library.plans import Find
from earwitness.library.prints import Prints, unpack
from earwitness.library.schema import metadata, recordings

finds = Table(
    "finds",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),  # of its recording, which a candidate lacks yet
    Column("crawl", Integer, ForeignKey(crawls.c.id, ondelete="SET NULL"), index=True),
    Column("recording", Integer, ForeignKey("recordings.number", ondelete="CASCADE"), unique=True),
    Column("kept", Boolean, nullable=False),  # or else it is a candidate of a crawl that has not ended
    Column("novelty", Float, nullable=False),
    Column("clip", Text, nullable=False),  # JSON
)


class Clip(Find):
    """With what the crawl heard in it."""

    name: str = Field(pattern=r"^[^./\\:]+\.\w+$")  # of its file
    prints: Prints

    @property
    def find(self) -> Find:
        return Find(**{name: getattr(self, name) for name in Find.model_fields})

    @property
    def embedding(self) -> Floats:
        rows = unpack(self.prints.rows)
        total = (rows["end"] - rows["start"]) @ rows["vector"].astype(np.float64)
        return np.asarray(total / np.linalg.norm(total), np.float32)


def crawled_folder(library: Library, id: str = "") -> Path:
    return library.folder / "crawled" / id


class Finds:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def add(self, clip: Clip, crawl: int | None, recording: int | None = None) -> None:
        """Without a recording it is a candidate. A recording keeps its first credit."""
        row = {"crawl": crawl, "recording": recording, "kept": recording is not None} | _stored(clip)
        self.connection.execute(insert(finds).prefix_with("OR IGNORE"), row)

    def keep(self, clip: Clip, crawl: int) -> None:
        number = select(recordings.c.number).filter_by(id=clip.scene).scalar_subquery()
        keeping = update(finds).prefix_with("OR REPLACE").where(*_candidate(clip, crawl))
        self.connection.execute(keeping.values(kept=True, recording=number, **_stored(clip)))

    def drop(self, clip: Clip, crawl: int) -> None:
        self.connection.execute(delete(finds).where(*_candidate(clip, crawl)))

    def candidates(self, crawl: int) -> list[Clip]:
        return list(self._where(finds.c.crawl == crawl, ~finds.c.kept))

    def kept(self, crawl: int | None = None, offset: int = 0, limit: int | None = None) -> Iterator[Clip]:
        """Of one crawl or of all, the most novel first."""
        return self._where(*_kept(crawl), offset=offset, limit=limit)

    def count(self, crawl: int) -> int:
        return self.connection.scalar(select(func.count()).where(*_kept(crawl))) or 0

    def of(self, recording: int) -> Clip | None:
        return next(self._where(finds.c.recording == recording), None)

    def _where(
        self, *conditions: ColumnElement[bool], offset: int = 0, limit: int | None = None
    ) -> Iterator[Clip]:
        ranked = select(finds.c.clip).where(*conditions).order_by(finds.c.novelty.desc(), finds.c.id)
        return map(
            Clip.model_validate_json, self.connection.scalars(ranked.offset(offset).limit(limit)).all()
        )


def _stored(clip: Clip) -> dict[str, object]:
    return {"id": clip.scene, "novelty": clip.novelty, "clip": clip.model_dump_json()}


def _kept(crawl: int | None) -> list[ColumnElement[bool]]:
    return [finds.c.kept, *([] if crawl is None else [finds.c.crawl == crawl])]


def _candidate(clip: Clip, crawl: int) -> list[ColumnElement[bool]]:
    return [finds.c.crawl == crawl, ~finds.c.kept, finds.c.id == clip.scene]
