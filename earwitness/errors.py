"""The errors that a user can act on. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class EarwitnessError(Exception):
    """The base of every error that Earwitness raises on purpose."""


class RecordingError(EarwitnessError):
    """A file cannot be analysed."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class NotHeardError(EarwitnessError):
    """A source that was asked for is not in the recording."""


class ModelError(EarwitnessError):
    """A model cannot be loaded."""


class LibraryError(EarwitnessError):
    """A library cannot be read or written, or lacks what was asked of it."""


class QueryError(EarwitnessError):
    """A query or a search is malformed or not allowed, or has run into a limit."""


@contextmanager
def writing_to(folder: Path | str) -> Iterator[None]:
    """An OSError in here names the folder, which a full disk's does not."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error
