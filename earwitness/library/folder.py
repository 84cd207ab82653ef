"""A library's folder, and its settings."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeVar

import platformdirs
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from earwitness.errors import LibraryError

# A library may be put into a folder of the user's, and its caches get deleted, so the names are its own.
DATABASE, INDEX, STEMS = "earwitness.db", "earwitness-index", "earwitness-stems"
CLASSIFIERS, NO_CLASSIFIER = "earwitness-classifiers", "none"
Stored = TypeVar("Stored", bound=BaseModel)


class Settings(BaseModel, extra="allow"):
    format: Literal[1] = 1
    models: Literal["full", "compact"] | None = None
    transcribe: bool = True
    zone: str | None = None  # of its recordings' clocks
    classifier: str | None = None  # the name of the user's own model, in CLASSIFIERS, that analyses use


@dataclass(frozen=True)
class Library:
    """Nothing is made on disk until something is kept."""

    folder: Path
    classifier: str | None = None  # a model's folder or name, or NO_CLASSIFIER, in place of the setting

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None = None, classifier: str | None = None) -> Self:
        chosen = folder or os.environ.get("EARWITNESS_LIBRARY")
        path = Path(chosen).expanduser() if chosen else platformdirs.user_data_path("earwitness")
        if path.is_file():
            raise LibraryError(f"{path} is a file, but a library is a folder")
        return cls(path.absolute(), classifier or os.environ.get("EARWITNESS_CLASSIFIER"))

    @property
    def settings(self) -> Settings:
        return read(Settings, self._settings) if os.path.exists(self._settings) else Settings()  # noqa: PTH110

    def use(self, model_set: Literal["full", "compact"]) -> None:
        self.set(models=model_set)

    def set(self, **settings: object) -> None:
        with explaining(self.folder), FileLock(self.folder / ".settings.lock"):
            write(self.settings.model_copy(update=settings), self._settings)

    @property
    def _settings(self) -> Path:
        return self.folder / "earwitness-library.json"


def read(kind: type[Stored], path: Path) -> Stored:
    with explaining(path):
        try:
            return kind.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise LibraryError(
                f"{path} is damaged or from a later version: {error.errors()[0]['msg']}"
            ) from None


def write(value: BaseModel, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(value.model_dump_json(indent=1) + "\n", "utf-8")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which moves into place once it is whole."""
    with explaining(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            yield Path(scratch, path.name)
            Path(scratch, path.name).replace(path)


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LibraryError(f"cannot use {path}: {error.strerror or error}") from error
