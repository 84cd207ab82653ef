"""Put SPARQL queries to a library, through the process that holds its triples."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import lru_cache
from typing import IO, Any, Literal

from earwitness.errors import LibraryError, QueryError
from earwitness.library.folder import Library
from earwitness.ontology.namespaces import PREFIXES
from earwitness.scene.options import Progress, ignore_progress

TIMEOUT = 30  # seconds
LONGEST = 1_000_000  # characters of a query
Value = str | int | float | bool | datetime | None
READERS: dict[str, Callable[[str], Value]] = {
    PREFIXES["xsd"] + name: reader
    for name, reader in dict[str, Callable[[str], Value]](
        integer=int,
        decimal=float,
        double=float,
        float=float,
        boolean="true".__eq__,
        dateTime=datetime.fromisoformat,
    ).items()
}


@dataclass(frozen=True)
class Offer:
    """What a client of the SPARQL Protocol asks for, beside its query."""

    results: str | None  # the media type that it takes for SELECT and ASK
    graph: str | None  # and for CONSTRUCT and DESCRIBE
    default_graphs: Sequence[str] = ()
    named_graphs: Sequence[str] = ()


class Index:
    """Starts the process when it is needed, and again after a query has ended it."""

    def __init__(self, library: Library) -> None:
        self.library, self._turn = library, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._made = False
        self._end: Callable[[], object] = lambda: None

    def query(
        self,
        query: str,
        format: Literal["json", "turtle"] = "json",
        timeout: float = TIMEOUT,
        progress: Progress = ignore_progress,
    ) -> bytes:
        """The time that it takes to bring the index up to date does not count."""
        _check(query, timeout)
        return self._ask(progress, query=query, format=format, timeout=timeout)[1]

    def negotiate(self, query: str, offer: Offer, timeout: float = TIMEOUT) -> tuple[str | None, bytes]:
        """With the media type, which is None if the offer has none for this form of query."""
        _check(query, timeout)
        return self._ask(ignore_progress, query=query, offer=asdict(offer), timeout=timeout)

    def update(self, progress: Progress = ignore_progress) -> None:
        self._ask(progress)

    def drop(self) -> None:
        self._ask(ignore_progress, drop=True)

    def _ask(self, progress: Progress, **request: object) -> tuple[str | None, bytes]:
        with self._turn:
            writing, reading = self._pipes()
            try:
                writing.write(json.dumps({"drop": False, "query": None} | request).encode() + b"\n")
                writing.flush()
                while "stage" in (reply := json.loads(reading.readline())):
                    progress(reply["stage"], reply["done"])
                body = reading.read(reply["size"])
            except (ValueError, OSError):
                self._end()
                raise QueryError(
                    "the index process ended unasked, as it does on a query that is nested too deeply"
                ) from None
            except BaseException:
                self._end()
                raise
            if reply.get("last"):
                self._end()
        if "error" in reply:
            raise (QueryError if reply["of_query"] else LibraryError)(reply["error"])
        return reply["media"], body

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        """A library that holds nothing yet is not made: its index lies in a temporary folder."""
        made = self.library.folder.is_dir()
        if not self._process or self._process.poll() is not None or made != self._made:
            self._end()
            scratch = None if made else tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            folders = self.library.folder, scratch.name if scratch else self.library.folder
            command = [sys.executable, "-P", "-m", f"{__package__}.index_process", *map(str, folders)]
            path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | path
            )
            self._made, self._end = made, weakref.finalize(self, _kill, self._process, os.getpid(), scratch)
        assert self._process.stdin and self._process.stdout
        return self._process.stdin, self._process.stdout


def _check(query: str, timeout: float) -> None:
    if len(query) > LONGEST:
        raise QueryError(f"a query may have {LONGEST:,} characters")
    if not timeout > 0:
        raise QueryError("the timeout must be more than 0 seconds")


def _kill(
    process: subprocess.Popen[bytes], parent: int, scratch: tempfile.TemporaryDirectory[str] | None
) -> None:
    if os.getpid() == parent:
        with suppress(OSError), process:
            process.kill()
        if scratch:
            scratch.cleanup()


def index_of(library: Library) -> Index:
    return _index_of(library, os.getpid())


@lru_cache(2)
def _index_of(library: Library, _: int) -> Index:
    """A forked process needs its own."""
    return Index(library)


def rows_of(results: bytes) -> tuple[list[str], list[dict[str, Value]]] | bool:
    """The names and the rows in SPARQL's JSON results, or the answer to ASK."""
    parsed = json.loads(results)
    if "boolean" in parsed:
        return bool(parsed["boolean"])
    names = parsed["head"]["vars"]
    return names, [{name: _value(row.get(name)) for name in names} for row in parsed["results"]["bindings"]]


def _value(term: dict[str, Any] | None) -> Value:
    if not term:
        return None
    try:
        return READERS.get(term.get("datatype", ""), str)(term["value"])
    except ValueError:
        return str(term["value"])
