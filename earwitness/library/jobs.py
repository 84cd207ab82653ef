"""The server's queue. A job goes from queued to running, and ends once: done, failed or cancelled."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, update

from earwitness.library.schema import jobs

OPEN = ("queued", "running")
ALONE_FROM = 2  # deaths of the server in a row. One may be a power cut, and should not slow a cluster down
KEPT = timedelta(days=30)  # after a job has ended
_is_open, _is_running = jobs.c.state.in_(OPEN), jobs.c.state == "running"


@dataclass(frozen=True)
class Job:
    number: int
    id: str
    key: str | None
    recording: str
    name: str
    request: dict[str, Any]
    urgent: bool
    state: str
    cancelling: bool
    attempts: int
    deaths: int
    strikes: int
    outcome: dict[str, Any]
    accepted_at: str
    ended_at: str | None


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def get(self, id: str) -> Job | None:
        return self._first(select(jobs).filter_by(id=id))

    def with_key(self, key: str | None) -> Job | None:
        return self._first(select(jobs).filter_by(key=key)) if key else None

    def open_for(self, recording: str) -> list[Job]:
        return self._all(select(jobs).where(_is_open, jobs.c.recording == recording))

    def page(self, state: str | None, offset: int, limit: int) -> list[Job]:
        """The latest first."""
        query = select(jobs).filter_by(state=state) if state else select(jobs)
        return self._all(query.order_by(jobs.c.number.desc()).offset(offset).limit(limit))

    def counts(self) -> dict[str, int]:
        """By state."""
        rows = self.connection.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state))
        return {row[0]: row[1] for row in rows}

    def count_open(self) -> int:
        return self.connection.scalar(select(func.count()).where(_is_open)) or 0

    def add(
        self, recording: str, name: str, request: Mapping[str, Any], key: str | None, urgent: bool = False
    ) -> Job:
        row = {"id": secrets.token_hex(12), "key": key, "recording": recording, "name": name}
        fresh = {"state": "queued", "cancelling": False, "attempts": 0, "deaths": 0, "strikes": 0}
        adding = insert(jobs).values(request=request, urgent=urgent, outcome={}, accepted_at=_now())
        return Job(**self.connection.execute(adding.values(**row, **fresh).returning(jobs)).one()._asdict())

    def next(self) -> Job | None:
        """The one that may start now. Jobs of one recording take turns, and a suspect runs alone."""
        running = self._all(select(jobs).where(_is_running))
        free = jobs.c.recording.not_in([job.recording for job in running])
        waiting = select(jobs).where(jobs.c.state == "queued", free)
        job = self._first(waiting.order_by(jobs.c.urgent.desc(), jobs.c.number))
        shunned = job and running and any(one.deaths >= ALONE_FROM for one in (job, *running))
        return None if shunned else job

    def start(self, id: str) -> None:
        """Again, if it is running already."""
        self._set(jobs.c.id == id, state="running", attempts=jobs.c.attempts + 1)

    def ask_to_cancel(self, id: str) -> None:
        self._set(jobs.c.id == id, cancelling=True)

    def end(self, id: str, state: str, outcome: Mapping[str, Any]) -> bool:
        """Returns False for one that has ended before, or is gone."""
        return bool(self._set(jobs.c.id == id, state=state, outcome=outcome, ended_at=_now()))

    def pause(self) -> None:
        """For a server that ends as it should."""
        self._set(_is_running, state="queued", deaths=0, strikes=0)

    def recover(self) -> list[Job]:
        """For a server that starts: what counts as running ran when the last one died. Returns the queue."""
        alone = int(self.counts().get("running") == 1)
        self._set(_is_running, state="queued", deaths=jobs.c.deaths + 1, strikes=jobs.c.strikes + alone)
        return self._all(select(jobs).where(_is_open))

    def forget(self, id: str) -> None:
        self.connection.execute(delete(jobs).filter_by(id=id))

    def forget_old(self) -> None:
        self.connection.execute(delete(jobs).where(jobs.c.ended_at < (datetime.now(UTC) - KEPT).isoformat()))

    def forget_those_of(self, recordings: Collection[str]) -> None:
        for recording in recordings:
            self.connection.execute(delete(jobs).filter_by(recording=recording))

    def _set(self, which: ColumnElement[bool], **values: object) -> int:
        return self.connection.execute(update(jobs).where(which, _is_open).values(values)).rowcount

    def _all(self, query: Select[Any]) -> list[Job]:
        return [Job(**row._asdict()) for row in self.connection.execute(query)]

    def _first(self, query: Select[Any]) -> Job | None:
        return next(iter(self._all(query.limit(1))), None)


def _now() -> str:
    return datetime.now(UTC).isoformat()
