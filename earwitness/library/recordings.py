"""The recordings that a library knows: where their files lie, and what is said of their origin."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from earwitness.library.origins.clues import Clues, merge
from earwitness.library.schema import files, recordings


@dataclass(frozen=True)
class Known:
    number: int
    id: str
    path: Path
    displaced: bool
    clues: Clues
    told: Clues

    @property
    def origin(self) -> list[Clues]:
        """The user's word comes first."""
        return [self.told, self.clues]

    def is_news(self, told: Clues) -> bool:
        return merge([told, self.told]) != self.told


@dataclass(frozen=True)
class Sighting:
    """A file, and the recording that it held while it had this stamp."""

    id: str
    path: Path
    stamp: str


def stamp_of(path: Path) -> str:
    """The time of the last change counts too, as a program can set the time of modification back."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Recordings:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def id_at(self, path: Path, stamp: str) -> str | None:
        same = files.c.path == os.fsencode(path), files.c.stamp == stamp
        id: str | None = self.connection.scalar(select(recordings.c.id).join(files).where(*same))
        return id

    def get(self, id: str) -> Known | None:
        return next(iter(self.where(recordings.c.id == id)), None)

    def where(self, *conditions: ColumnElement[bool]) -> list[Known]:
        rows = self.connection.execute(select(recordings).where(*conditions).order_by(recordings.c.path))
        return [
            Known(r.number, r.id, Path(os.fsdecode(r.path)), r.displaced, Clues(**r.clues), Clues(**r.told))
            for r in rows
        ]

    def under(self, path: Path) -> list[Known]:
        """Those of a file, or of all files in a folder. The files need not be there any more."""
        exact, folder = os.fsencode(path), os.fsencode(os.path.join(path, ""))  # noqa: PTH118

        def within(column: ColumnElement[bytes]) -> ColumnElement[bool]:
            return (column == exact) | column.between(folder, folder + b"\xff\xff")

        copies = select(files.c.recording).where(within(files.c.path))
        return self.where(within(recordings.c.path) | recordings.c.number.in_(copies))

    def starting(self, prefix: str) -> list[Known]:
        return self.where(recordings.c.id.between(prefix, prefix + "g"))

    def paths(self, known: Known) -> list[Path]:
        """Every place where it has been seen, the latest home first."""
        copies = self.connection.scalars(select(files.c.path).where(files.c.recording == known.number))
        return list(dict.fromkeys([known.path, *(Path(os.fsdecode(path)) for path in copies)]))

    def by_path(self) -> dict[Path, str]:
        homes = select(recordings.c.path, recordings.c.id).where(~recordings.c.displaced)
        rows = self.connection.execute(homes.union(select(files.c.path, recordings.c.id).join(recordings)))
        return {Path(os.fsdecode(path)): id for path, id in rows}

    def add(self, id: str, path: Path, clues: Clues, told: Clues) -> Known:
        values = {"id": id, "path": os.fsencode(path), "displaced": False}
        values |= {"clues": _stored(clues), "told": _stored(told)}
        number = self.connection.execute(
            insert(recordings).returning(recordings.c.number), values
        ).scalar_one()
        return Known(number, id, path, False, clues, told)

    def note(self, sighting: Sighting, clues: Clues) -> Known:
        """A recording whose former file is gone, or holds something else, has moved here."""
        path, known = os.fsencode(sighting.path), self.get(sighting.id)
        others = update(recordings).where(recordings.c.path == path, recordings.c.id != sighting.id)
        self.connection.execute(others.values(displaced=True))
        if not known:
            known = self.add(sighting.id, sighting.path, clues, Clues())
        elif known.path == sighting.path or known.displaced or not os.path.isfile(known.path):  # noqa: PTH113
            self.connection.execute(delete(files).where(files.c.path == os.fsencode(known.path)))
            self._set(known, path=path, displaced=False, clues=_stored(merge([clues, known.clues])))
        row = {"path": path, "stamp": sighting.stamp, "recording": known.number}
        self.connection.execute(insert(files).prefix_with("OR REPLACE"), row)
        return self.get(sighting.id) or known

    def tell(self, known: Known, told: Clues) -> bool:
        """Returns whether that is news."""
        if news := known.is_news(told):
            self._set(known, told=_stored(merge([told, known.told])))
        return news

    def fill_in(self, known: Known, told: Clues) -> Known:
        """What it has been told already stays."""
        self.tell(known, told := merge([known.told, told]))
        return replace(known, told=told)

    def delete(self, known: Known) -> None:
        self.connection.execute(delete(recordings).where(recordings.c.number == known.number))

    def _set(self, known: Known, **values: object) -> None:
        self.connection.execute(update(recordings).where(recordings.c.number == known.number).values(values))


def _stored(clues: Clues) -> dict[str, object]:
    return clues.model_dump(mode="json", exclude_none=True)
