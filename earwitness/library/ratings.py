"""What each rater has answered about each clip. Corrections follow from the answers that are settled."""

from typing import Annotated, NamedTuple

from pydantic import Field
from sqlalchemy import (
    JSON,
    Column,
    Connection,
    Float,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    select,
)
from sqlalchemy.dialects.sqlite import insert

from earwitness.library.corrections import Correction
from earwitness.library.schema import metadata, recordings
from earwitness.scene.nodes import Node

NOTHING = "nothing"  # the answer that no such sound is there. No concept may be called so
NOBODY = ""  # the rater who cannot tell a clip whose guess was undone, so that people are asked about it
Trust = Annotated[float, Field(ge=0.05, le=0.99)]  # the share of a rater's answers that are right

answers = Table(
    "answers",
    metadata,
    Column("number", Integer, primary_key=True),
    Column(
        "recording", Integer, ForeignKey("recordings.number", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("clip", Text, nullable=False),
    Column("rater", Text, nullable=False),
    Column("label", Text),  # NULL if they cannot tell
    Column("place", JSON, nullable=False),  # a correction that lacks only the label, with the answer's time
    UniqueConstraint("clip", "rater"),
)
raters = Table(
    "raters", metadata, Column("name", Text, primary_key=True), Column("trust", Float, nullable=False)
)


class Vote(NamedTuple):
    clip: str
    rater: str
    label: str | None


class Rating(Node):
    place: Correction
    rater: str
    label: str | None


class Ratings(Node):
    """As an export holds them."""

    answers: list[Rating] = Field(default_factory=list)
    trust: dict[str, Trust] = Field(default_factory=dict)


def votes(connection: Connection) -> list[Vote]:
    query = select(answers.c.clip, answers.c.rater, answers.c.label).order_by(answers.c.number)
    return [Vote(*row) for row in connection.execute(query)]


def place_of(connection: Connection, clip: str) -> tuple[int, Correction]:
    """With the number of its recording. Its time is the latest answer's."""
    latest = select(answers).filter_by(clip=clip).order_by(answers.c.number.desc()).limit(1)
    row = connection.execute(latest).one()
    return row.recording, Correction(**row.place)


def rate(connection: Connection, rating: Rating, replacing: bool = True) -> None:
    """It is dropped if the recording is not in the library."""
    number = connection.scalar(select(recordings.c.number).filter_by(id=rating.place.recording))
    if number is not None and rating.place.clip:
        row = {"recording": number, "clip": rating.place.clip, **rating.model_dump(mode="json")}
        connection.execute(insert(answers).prefix_with("OR REPLACE" if replacing else "OR IGNORE"), row)


def stated_trust(connection: Connection) -> dict[str, float]:
    return {row.name: row.trust for row in connection.execute(select(raters))}


def state_trust(connection: Connection, name: str, trust: float | None) -> None:
    connection.execute(raters.delete().filter_by(name=name))
    if trust is not None:
        connection.execute(insert(raters), {"name": name, "trust": trust})


def export_ratings(connection: Connection) -> Ratings:
    rows = connection.execute(select(answers).order_by(answers.c.number)).mappings()
    return Ratings(answers=[Rating(**row) for row in rows], trust=stated_trust(connection))


def import_ratings(connection: Connection, ratings: Ratings) -> None:
    """What the library has stays."""
    for rating in ratings.answers:
        rate(connection, rating, replacing=False)
    for name, trust in (ratings.trust | stated_trust(connection)).items():
        state_trust(connection, name, trust)
