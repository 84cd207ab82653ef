"""What a server takes before anything slow starts: the library, and its port."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from earwitness.errors import EarwitnessError, LibraryError
from earwitness.library.folder import Library, explaining

BACKLOG = 1024  # connections that wait while the server starts


@contextmanager
def occupying(library: Library, host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """Yields the socket and its URL. The lock ends with the process, however that ends."""
    lock, note = FileLock(library.folder / ".server.lock"), library.folder / ".server"
    with explaining(library.folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            where = f", at {note.read_text()}" if note.exists() else ""
            raise LibraryError(f"another server has the library {library.folder}{where}") from None
    try:
        with _listener(host, port) as listener:
            name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
            url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
            with explaining(note):
                note.write_text(url)
            yield listener, url
    finally:
        note.unlink(missing_ok=True)
        lock.release()


def _listener(host: str, port: int) -> socket.socket:
    if not host:
        raise EarwitnessError("name the address to listen on, such as 127.0.0.1")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise EarwitnessError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
