"""The process that holds a library's triples. Oxigraph cannot stop a query, so this ends itself instead.

It reads one request a line, and answers with lines of progress, then a last line and the bytes of a result.
It keeps the store open between requests, until another process wants it.
"""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NoReturn

import psutil
from filelock import FileLock, Timeout

from earwitness.errors import EarwitnessError, QueryError
from earwitness.library.folder import INDEX, Library, explaining
from earwitness.ontology.sparql import answer, answer_as
from earwitness.services.indexing import Indexer

MOST_GIGABYTES = 2  # of memory, that a query may add
GLANCE = 0.02  # seconds between looks at the limits, and at who else waits
IDLE = 60  # seconds, after which the store is closed


def reply(body: bytes = b"", **fields: object) -> None:
    with _speaking:
        sys.stdout.buffer.write(json.dumps(fields | {"size": len(body)}).encode() + b"\n" + body)
        sys.stdout.buffer.flush()


_speaking = threading.RLock()


class Keeper:
    """Whoever waits for the index holds the turnstile, which tells its owner to let go."""

    def __init__(self, library: Library, folder: Path) -> None:
        self.indexer = Indexer(library, folder / INDEX, lambda stage, done: reply(stage=stage, done=done))
        self.owner, self.turnstile = FileLock(folder / ".index.lock"), FileLock(folder / ".index-turn.lock")

    def serve(self, request: dict[str, Any]) -> tuple[str | None, bytes]:
        """The result comes with its media type, if the request offers some."""
        with explaining(self.indexer.folder):
            self.give_way()
            if not self.owner.is_locked:
                with self.turnstile.acquire(poll_interval=GLANCE):
                    self.owner.acquire(poll_interval=GLANCE)
            if request["drop"]:
                self.indexer.drop()
                return None, b""
            store = self.indexer.current().store
            if request["query"] is None:
                return None, b""
            with Watch(request["timeout"]):
                if "offer" in request:
                    return answer_as(store, request["query"], **request["offer"])
                return None, answer(store, request["query"], request["format"])

    def give_way(self) -> None:
        try:
            if self.owner.is_locked:
                self.turnstile.acquire(blocking=False)
                self.turnstile.release()
        except (Timeout, OSError):
            self.let_go()

    def let_go(self) -> None:
        self.indexer.close()
        self.owner.release()


class Watch(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.seconds, self.over = seconds, threading.Event()

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self.over.set()
        self.join()

    def run(self) -> None:
        process, deadline = psutil.Process(), time.monotonic() + self.seconds
        most = process.memory_info().rss + MOST_GIGABYTES * 2**30
        while not self.over.wait(GLANCE):
            if time.monotonic() > deadline:
                self._end(f"after {self.seconds:g} s: narrow it, or raise the timeout")
            if process.memory_info().rss > most:
                self._end(f"at {MOST_GIGABYTES} GB of memory: narrow it")

    def _end(self, when: str) -> NoReturn:
        reply(error=f"the query was stopped {when}", of_query=True, last=True)
        os._exit(1)


def listen(requests: SimpleQueue[bytes]) -> NoReturn:
    """The input ends when the caller does, however that came about."""
    for line in open(0, "rb"):  # noqa: SIM115  (Python cannot end while a thread reads sys.stdin)
        requests.put(line)
    os._exit(0)


def main(library: Library, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    keeper, requests, asked = Keeper(library, folder), SimpleQueue[bytes](), time.monotonic()
    threading.Thread(target=listen, args=(requests,), daemon=True).start()
    while True:
        try:
            request = requests.get(timeout=GLANCE if keeper.owner.is_locked else None)
        except Empty:
            (keeper.let_go if time.monotonic() > asked + IDLE else keeper.give_way)()
            continue
        try:
            media, body = keeper.serve(json.loads(request))
            reply(body, media=media)
        except EarwitnessError as error:
            reply(error=str(error), of_query=isinstance(error, QueryError))
        asked = time.monotonic()


if __name__ == "__main__":
    main(Library(Path(sys.argv[1])), Path(sys.argv[2]))
