"""The steps by which a library's ontology has grown. One that is undone stays in the history."""

from datetime import UTC, datetime
from typing import Any

from pydantic import AwareDatetime, Field
from sqlalchemy import Connection, delete, insert, select, update

from earwitness.errors import LibraryError
from earwitness.library.schema import corrections, revisions
from earwitness.scene.nodes import Node


class Step(Node):
    number: int = 0
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    note: str
    undone: bool = False
    extra: dict[str, Any] = Field(default_factory=dict)
    added: str = ""  # N-Triples, as is the next
    removed: str = ""


class Revisions:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def all(self) -> list[Step]:
        rows = self.connection.execute(select(revisions).order_by(revisions.c.number))
        return [Step(**row) for row in rows.mappings()]

    def version(self) -> tuple[str, ...]:
        """The times of those that stand."""
        standing = select(revisions.c.at).where(~revisions.c.undone).order_by(revisions.c.number)
        return tuple(self.connection.scalars(standing))

    def add(self, step: Step) -> int:
        row = step.model_dump(mode="json", exclude={"number"})
        number: int = self.connection.execute(
            insert(revisions).returning(revisions.c.number), row
        ).scalar_one()
        return number

    def undo(self, number: int) -> set[int]:
        """Returns the recordings that lose a correction by it."""
        standing = update(revisions).where(revisions.c.number == number, ~revisions.c.undone)
        if not self.connection.execute(standing.values(undone=True)).rowcount:
            raise LibraryError(f"there is no revision {number}, or it is undone already")
        dropped = delete(corrections).filter_by(revision=number).returning(corrections.c.recording)
        return set(self.connection.scalars(dropped))
