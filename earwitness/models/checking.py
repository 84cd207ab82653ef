"""Try a checkpoint on the example before it is trusted, and find out whether it bears reduced precision."""

import hashlib
import json
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np
import platformdirs

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE, Floats
from earwitness.errors import ModelError
from earwitness.models.checkpoints import SHIPPED
from earwitness.models.hardware import best_device, reduction

EXAMPLE = SHIPPED / "example.opus"
# In seconds. Music plays under the first two turns, and the engine runs from then on.
TURNS = ((0.8, 5.3), (5.8, 9.3), (13.0, 16.7), (17.8, 21.3))  # the two speakers alternate
NO_TALK = (21.4, 23.6)


class Checked(ABC):
    """A model that is made from a folder."""

    # How far reduced precision may move `probe`. With None it is never tried.
    TOLERANCE: ClassVar[float | None] = None

    @abstractmethod
    def __init__(self, folder: Path, reduced: bool = False) -> None: ...

    @abstractmethod
    def probe(self) -> Floats:
        """Some outputs for the example. Raises UnfitError if they cannot be right."""


class UnfitError(Exception):
    """Says what a model made of the example."""


Model = TypeVar("Model", bound=Checked)


def example(seconds: tuple[float, float]) -> Floats:
    return _example()[round(seconds[0] * RATE) : round(seconds[1] * RATE)].copy()


@cache
def _example() -> Floats:
    return read_whole(EXAMPLE)


def load_checked(kind: type[Model], folder: Path, name: str) -> Model:
    """The check runs once for each set of files and kind of hardware."""
    reduced = passed(folder)
    return _guarded(kind, folder, check(kind, folder, name) if reduced is None else reduced, name)


def passed(folder: Path) -> bool | None:
    """Whether reduced precision is safe, or None if the files have passed no check."""
    with suppress(OSError, ValueError):
        return bool(json.loads(_record(folder).read_bytes()))
    return None


def check(kind: type[Checked], folder: Path, name: str) -> bool:
    """Returns whether reduced precision is safe. Raises ModelError if the model is wrong even without."""
    with suppress(OSError):
        _record(folder).unlink()
    try:
        exact = _guarded(kind, folder, False, name).probe()
    except UnfitError as error:
        raise ModelError(f"{name} fails its check on the example: {error}") from None
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"{name} cannot be run: {_line(error)}") from error
    reduced = False
    with suppress(
        UnfitError, ModelError, RuntimeError
    ):  # which torch raises for what it cannot do in 16 bits
        if kind.TOLERANCE is not None:
            moved = _guarded(kind, folder, True, name).probe() - exact
            reduced = bool(np.abs(moved).max() <= kind.TOLERANCE)
    with suppress(OSError):  # it is then checked again next time
        _record(folder).parent.mkdir(parents=True, exist_ok=True)
        _record(folder).write_text(json.dumps(reduced))
    return reduced


def _guarded(kind: type[Model], folder: Path, reduced: bool, name: str) -> Model:
    try:
        return kind(folder, reduced)
    except ModelError:
        raise
    except Exception as error:  # each library has errors of its own for a file that is not what it expects
        raise ModelError(f"{name} cannot be loaded: {_line(error)}") from error


def _line(error: Exception) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def _record(folder: Path) -> Path:
    files = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(folder.iterdir())]
    digest = hashlib.sha256(repr((files, best_device().type, reduction())).encode()).hexdigest()
    return platformdirs.user_cache_path("earwitness") / "checks" / f"{digest[:16]}.json"
