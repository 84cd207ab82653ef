"""A library's crawls, each with every step of its graph, so that one that broke off can go on."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    ForeignKey,
    Integer,
    Row,
    Table,
    Text,
    UniqueConstraint,
    delete,
    func,
    select,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from earwitness.errors import LibraryError
from earwitness.library.plans import Crawl, Plan, Step
from earwitness.library.schema import metadata

STOPPING = "stopping"  # in the table alone: the crawl has yet to notice
BROKE_OFF = {"state": "stopped", "reason": "it broke off"}

crawls = Table(
    "crawls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("plan", JSON, nullable=False),
    Column("tally", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("started_at", Text, nullable=False),  # UTC, in ISO 8601
    sqlite_autoincrement=True,
)
steps = Table(
    "crawl_steps",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("crawl", Integer, ForeignKey(crawls.c.id, ondelete="CASCADE"), nullable=False),
    Column("key", Text, nullable=False),
    Column("step", JSON, nullable=False),
    UniqueConstraint("crawl", "key"),
)


class Crawls:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def __len__(self) -> int:
        return self.connection.scalar(select(func.count()).select_from(crawls)) or 0

    def begin(self, plan: Plan, id: int | None = None) -> int:
        """Or go on with one. The caller holds the lock, so any other that seems to run was killed."""
        self.connection.execute(
            update(crawls).where(crawls.c.state.in_(["running", STOPPING])).values(BROKE_OFF)
        )
        if id is None:
            row = {"plan": plan.model_dump(), "tally": {}, "state": "running", "reason": ""}
            row["started_at"] = datetime.now(UTC).isoformat(timespec="seconds")
            return int(self.connection.execute(insert(crawls).returning(crawls.c.id), row).scalar_one())
        self.end(id, "running", "")
        return id

    def end(self, id: int, state: str, reason: str) -> None:
        self.connection.execute(update(crawls).filter_by(id=id).values(state=state, reason=reason))

    def ask_to_stop(self, id: int) -> None:
        self.connection.execute(update(crawls).filter_by(id=id, state="running").values(state=STOPPING))

    def is_stopping(self, id: int) -> bool:
        return bool(self.connection.scalar(select(crawls.c.state).filter_by(id=id)) == STOPPING)

    def get(self, id: int) -> Crawl:
        if not (row := self.connection.execute(select(crawls).filter_by(id=id)).first()):
            raise LibraryError(f"the library has no crawl {id}")
        return _crawl(row)

    def latest(self, offset: int = 0, limit: int | None = None) -> list[Crawl]:
        page = select(crawls).order_by(crawls.c.id.desc()).offset(offset).limit(limit)
        return list(map(_crawl, self.connection.execute(page)))

    def forget(self, id: int) -> None:
        self.connection.execute(delete(crawls).filter_by(id=id))

    def steps(self, id: int) -> list[Step]:
        """In the order in which they were found."""
        rows = self.connection.scalars(select(steps.c.step).filter_by(crawl=id).order_by(steps.c.number))
        return list(map(Step.model_validate, rows))

    def note(self, id: int, changed: Iterable[Step], tally: Mapping[str, int]) -> None:
        rows = [{"crawl": id, "key": s.key, "step": s.model_dump(exclude_defaults=True)} for s in changed]
        if rows:
            adding = insert(steps)
            self.connection.execute(
                adding.on_conflict_do_update(["crawl", "key"], set_={"step": adding.excluded.step}), rows
            )
        self.connection.execute(update(crawls).filter_by(id=id).values(tally=dict(tally)))


def _crawl(row: Row[Any]) -> Crawl:
    state, source = row.state.replace(STOPPING, "running"), ", ".join(row.plan["sources"])
    about = {"id": row.id, "source": source, "state": state, "reason": row.reason}
    return Crawl.model_validate(row.plan | row.tally | about | {"started_at": row.started_at})
