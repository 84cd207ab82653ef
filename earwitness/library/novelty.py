"""How new each scene was when it arrived, and what the library's autoencoder has learnt since."""

from collections.abc import Collection, Iterable, Iterator
from typing import Self

import numpy as np
from sqlalchemy import (
    Column,
    Connection,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    func,
    insert,
    select,
)

from earwitness.library.prints import Prints
from earwitness.library.schema import metadata, prints, recordings, summaries
from earwitness.scene.nodes import Confidence, Node

novelty = Table(
    "novelty",
    metadata,
    Column("recording", Integer, ForeignKey("recordings.number", ondelete="CASCADE"), primary_key=True),
    Column("score", Float, index=True),  # NULL, as are the rest, while the scene has no prints
    Column("arrival", Integer, index=True),  # counts the scenes that have a score
    Column("moments", LargeBinary),
)
# A trigger empties it when a scene that it has learnt is deleted.
autoencoders = Table(
    "autoencoders",
    metadata,
    Column("space", Text, primary_key=True),
    Column("arrival", Integer, nullable=False),  # the last that it has learnt
    Column("weights", LargeBinary, nullable=False),
)


class Moment(Node):
    """A bout of sound, or an excerpt of speech or music."""

    start: float
    end: float
    score: Confidence  # the share of familiar sounds that are less novel, by all three criteria
    reconstruction: Confidence  # the same share, by the autoencoder's error alone
    doubt: Confidence  # the odds against its likeliest name
    usefulness: Confidence  # how much the ontology lacks examples of what it is taken for

    @staticmethod
    def of_row(row: Iterable[float]) -> "Moment":
        return Moment(**dict(zip(Moment.model_fields, row, strict=True)))


class Novelty(Moment):
    """A recording is as novel as its most novel moment."""

    moments: list[Moment]  # in order of time

    @classmethod
    def of(cls, moments: Iterable[Moment]) -> Self:
        moments = sorted(moments, key=lambda one: (one.start, one.end))
        return cls(**dict(max(moments, key=lambda one: one.score)), moments=moments)


class Novelties:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def get(self, id: str) -> Novelty | None:
        own = select(novelty.c.moments).join(recordings).where(recordings.c.id == id)
        packed = self.connection.scalar(own)
        return _unpack(packed) if packed else None

    def has_score(self, recording: int) -> bool:
        return self.connection.scalar(select(novelty.c.score).filter_by(recording=recording)) is not None

    def put(self, recording: int, found: Novelty | None) -> None:
        row: dict[str, object] = {"recording": recording}
        if found:
            moments = np.array([list(vars(one).values()) for one in found.moments], "<f8").tobytes()
            row |= {"score": found.score, "arrival": self.arrivals() + 1, "moments": moments}
        self.connection.execute(insert(novelty).prefix_with("OR REPLACE"), row)

    def arrivals(self) -> int:
        return self.connection.scalar(select(func.max(novelty.c.arrival))) or 0

    def counts(self) -> tuple[int, int]:
        """The scenes that have a score, and the others."""
        scored, all = self.connection.execute(select(func.count(novelty.c.score), func.count())).one()
        return scored, all - scored

    def top(self, limit: int | None) -> Iterator[tuple[bytes, Novelty]]:
        """The most novel first, each with its recording's path."""
        query = select(recordings.c.path, novelty.c.moments).join_from(novelty, recordings)
        query = query.where(novelty.c.score.is_not(None)).order_by(novelty.c.score.desc()).limit(limit)
        return ((path, _unpack(packed)) for path, packed in self.connection.execute(query))

    def prints_of(self, analysis: int) -> Prints | None:
        row = self.connection.execute(select(prints).filter_by(analysis=analysis)).first()
        return Prints(space=row.space, rows=row.rows) if row else None

    def sample(self, space: str, most: int, without: Collection[str] = ()) -> Iterator[bytes]:
        """The prints of up to `most` scenes: the latest, and as many spread evenly over all."""
        last, arrival = self.arrivals(), novelty.c.arrival
        spread = range(last, 0, -(1 + 2 * last // most)) if last > most else ()
        chosen = (arrival > last - most + len(spread)) | arrival.in_(spread)
        tables = (
            novelty.join(recordings).join(summaries).join(prints, prints.c.analysis == summaries.c.analysis)
        )
        query = (
            select(recordings.c.id, prints.c.rows).select_from(tables).where(chosen, prints.c.space == space)
        )
        rows = self.connection.execute(query.order_by(novelty.c.recording))
        return (packed for id, packed in rows if id not in without)

    def autoencoder(self, space: str) -> tuple[int, bytes]:
        """The last arrival that it has learnt, and its weights. Without one, 0 and none."""
        own = select(autoencoders.c.arrival, autoencoders.c.weights).filter_by(space=space)
        arrival, weights = self.connection.execute(own).first() or (0, b"")
        return arrival, weights

    def keep_autoencoder(self, space: str, weights: bytes) -> None:
        row = {"space": space, "arrival": self.arrivals(), "weights": weights}
        self.connection.execute(insert(autoencoders).prefix_with("OR REPLACE"), row)


def _unpack(packed: bytes) -> Novelty:
    rows = np.frombuffer(packed, "<f8").reshape(-1, len(Moment.model_fields)).tolist()
    return Novelty.of(map(Moment.of_row, rows))
