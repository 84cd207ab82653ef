"""The library's SQLite file. Any number of processes read it at once, and take turns to write."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, exc

from earwitness.errors import LibraryError
from earwitness.library.folder import DATABASE, Library, explaining
from earwitness.library.schema import VERSION, metadata

PATIENCE = 600  # seconds that a writer waits for its turn
PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "mmap_size = 2147418112")


class Database:
    def __init__(self, library: Library) -> None:
        self.path = library.folder / DATABASE

    @property
    def exists(self) -> bool:
        with explaining(self.path):
            return self.path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot. A library that is not there yet reads as empty, and is not made."""
        with self._transaction("BEGIN") if self.exists else _empty() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on disk by the end."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def scrub(self) -> None:
        """Drops what is left of deleted rows in the word index and the write-ahead log."""
        with self.writing() as connection:
            connection.exec_driver_sql("INSERT INTO words (words) VALUES ('optimize')")
        with self._explaining(), self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 5000")  # a long reader need not be waited for
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explaining(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @cached_property
    def _engine(self) -> Engine:
        """Holds no connection between transactions, so that a folder may be moved or deleted meanwhile."""
        url = URL.create("sqlite", database=str(self.path))
        arguments = {"timeout": PATIENCE, "isolation_level": None}
        engine = create_engine(url, connect_args=arguments, poolclass=NullPool)
        event.listen(engine, "connect", _configure)
        if not self.exists or _version(engine) != VERSION:
            with explaining(self.path), FileLock(self.path.with_name(".migration.lock")):
                self._migrate(engine)
        return engine

    def _migrate(self, engine: Engine) -> None:
        from alembic import command, config, util

        with explaining(self.path):
            self.path.touch(0o600)  # transcripts are private
        scripts = config.Config()
        scripts.set_main_option(
            "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
        )
        with engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            scripts.attributes["connection"] = connection
            try:
                command.upgrade(scripts, "head")
            except util.CommandError:
                raise LibraryError(f"{self.path} is from a later version of Earwitness: upgrade it") from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except exc.DatabaseError as error:
            raise LibraryError(f"cannot use {self.path}: {self._lack() or error.orig}") from error

    def _lack(self) -> str | None:
        """What SQLite calls an I/O error, or a file that it cannot open."""
        with explaining(self.path):
            if not os.access(self.path.parent, os.W_OK):
                return "its folder is read-only, and SQLite needs to write beside it even to read"
            return "the disk is full" if shutil.disk_usage(self.path.parent).free < 2**20 else None


@contextmanager
def _empty() -> Iterator[Connection]:
    with create_engine("sqlite://", poolclass=NullPool).begin() as connection:
        metadata.create_all(connection)
        connection.exec_driver_sql("CREATE VIRTUAL TABLE words USING fts5(text)")
        yield connection


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _version(engine: Engine) -> str | None:
    with engine.connect() as connection:
        if not engine.dialect.has_table(connection, "alembic_version"):
            return None
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
