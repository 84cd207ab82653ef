"""Begin, end, list and forget a library's crawls, of which one runs at a time. This loads no model."""

import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from earwitness.agents.interpretation.crawl.sources import SERVICES
from earwitness.agents.interpretation.crawl.sources.base import Source, checked_address
from earwitness.agents.interpretation.crawl.sources.feed import Feed
from earwitness.agents.interpretation.crawl.sources.folder import Folder
from earwitness.errors import EarwitnessError
from earwitness.library.crawls import BROKE_OFF, Crawls
from earwitness.library.finds import Clip, Finds, crawled_folder
from earwitness.library.folder import Library, explaining
from earwitness.library.plans import Crawl, Plan
from earwitness.library.recordings import Recordings
from earwitness.services.archive import Archive
from earwitness.services.credits import write_credits
from earwitness.services.destination import printable
from earwitness.services.inputs import find_recordings
from earwitness.services.upkeep import remove

# Seconds that a crawl waits for the lock, and that a listing does, which then holds it for a moment.
PATIENCE, GLIMPSE = 1, 0.05


class CrawlingError(EarwitnessError):
    """Another crawl is running."""


class Logbook:
    """The lock ends with its process, so it tells a crawl that runs from one that was killed."""

    def __init__(self, archive: Archive) -> None:
        self.archive, self.database = archive, archive.database
        self.lock = FileLock(archive.library.folder / ".crawl.lock", thread_local=False)

    def begin(self, plan: Plan, id: int | None) -> int:
        self._acquire()
        try:
            with self.database.writing() as connection:
                if id is not None and Crawls(connection).get(id).state == "done":
                    raise CrawlingError(f"crawl {id} is done: start a new one")
                return Crawls(connection).begin(plan, id)
        except BaseException:
            self.lock.release()
            raise

    def end(self, id: int, state: str, reason: str) -> None:
        try:
            if state == "done":
                self._clear(id)
            write_credits(self.archive)
            with self.database.writing() as connection:
                Crawls(connection).end(id, state, reason)
        finally:
            self.lock.release()

    def stop(self, id: int) -> None:
        self.get(id)
        with self.database.writing() as connection:
            Crawls(connection).ask_to_stop(id)

    def is_stopping(self, id: int) -> bool:
        with self.database.reading() as connection:
            return Crawls(connection).is_stopping(id)

    def forget(self, id: int) -> None:
        """Its graph and its candidates. What it has kept stays."""
        self.get(id)
        self._acquire()
        try:
            self._clear(id)
            with self.database.writing() as connection:
                Crawls(connection).forget(id)
            write_credits(self.archive)
        finally:
            self.lock.release()

    def get(self, id: int) -> Crawl:
        alive = self._is_held()
        with self.database.reading() as connection:
            return self._as_it_is(Crawls(connection).get(id), alive)

    def latest(self, offset: int = 0, limit: int | None = None) -> list[Crawl]:
        alive = self._is_held()
        with self.database.reading() as connection:
            return [self._as_it_is(crawl, alive) for crawl in Crawls(connection).latest(offset, limit)]

    def unfinished(self, plan: Plan) -> int | None:
        """The latest crawl with this very plan, if it can go on."""
        latest = next((crawl for crawl in self.latest() if crawl.plan == plan), None)
        return latest.id if latest and latest.state != "done" else None

    def kept(self, id: int, offset: int = 0, limit: int | None = None) -> list[Clip]:
        with self.database.reading() as connection:
            return list(Finds(connection).kept(id, offset, limit))

    def _clear(self, id: int) -> None:
        """Of its candidates. One may have been on its way into the library when the crawl broke off."""
        with self.database.writing() as connection:
            for clip in (finds := Finds(connection)).candidates(id):
                copy = crawled_folder(self.archive.library, clip.scene)
                if Recordings(connection).get(clip.scene) and copy.exists():
                    finds.keep(clip, id)
                else:
                    finds.drop(clip, id)
                    remove(copy)
        remove(waiting_folder(self.archive.library, id))

    def _acquire(self) -> None:
        with explaining(self.archive.library.folder):
            try:
                self.lock.acquire(PATIENCE)
            except Timeout:
                raise CrawlingError("a crawl is running in this library: wait for it, or stop it") from None

    def _as_it_is(self, crawl: Crawl, alive: bool) -> Crawl:
        killed = crawl.state == "running" and not (alive or self._is_held())
        return crawl.model_copy(update=BROKE_OFF) if killed else crawl

    def _is_held(self) -> bool:
        if not self.database.exists:
            return False
        try:
            with FileLock(self.lock.lock_file, timeout=GLIMPSE):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only library
            return False


def waiting_folder(library: Library, id: int) -> Path:
    """Of a crawl's candidates."""
    return crawled_folder(library, ".waiting") / str(id)


def named_sources(sources: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    """As a plan holds them, so that they mean the same in any working folder."""

    def named(source: str | os.PathLike[str]) -> str:
        if isinstance(source, str) and source.lower() in SERVICES:
            return source.lower()
        if isinstance(source, str) and "://" in source:
            return checked_address(source)
        if not (os.fspath(source) and os.path.isdir(source)):  # noqa: PTH112
            choices = f"{', '.join(SERVICES)}, a feed's http or https address, or a folder"
            raise EarwitnessError(f"'{printable(Path(source))}' is no source: name {choices}")
        if printable(folder := os.path.abspath(source)) != folder:  # noqa: PTH100
            raise EarwitnessError(f"the name of the folder {printable(folder)} is not UTF-8")
        return folder

    return tuple(dict.fromkeys(map(named, sources)))


def open_source(name: str) -> Source:
    if name in SERVICES:
        return SERVICES[name]()
    if "://" in name:
        return Feed(name)
    if not (folder := Path(name)).is_dir():
        raise EarwitnessError(f"the folder {name} is gone")
    return Folder(folder, (file for file in find_recordings([folder]) if file.is_file()))
