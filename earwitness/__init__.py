"""Says who and what is heard in a recording, and when, and hands back each source as its own track."""

from importlib import import_module
from typing import TYPE_CHECKING

from earwitness.errors import (
    EarwitnessError,
    LibraryError,
    ModelError,
    NotHeardError,
    QueryError,
    RecordingError,
)

if TYPE_CHECKING:
    from earwitness.client import AsyncClient, Client, ServerError
    from earwitness.library.found import Found
    from earwitness.scene.scene import Scene
    from earwitness.services.api import analyze, extract, forget, taught, teach
    from earwitness.services.consulting import label, query, search, stored
    from earwitness.services.evaluating import evaluate
    from earwitness.services.foraging import crawl, learn
    from earwitness.services.ranking import novelty
    from earwitness.services.training import train

__all__ = [
    "AsyncClient",
    "Client",
    "EarwitnessError",
    "Found",
    "LibraryError",
    "ModelError",
    "NotHeardError",
    "QueryError",
    "RecordingError",
    "Scene",
    "ServerError",
    "analyze",
    "crawl",
    "evaluate",
    "extract",
    "forget",
    "label",
    "learn",
    "novelty",
    "query",
    "search",
    "stored",
    "taught",
    "teach",
    "train",
]
_HOMES = {
    "client": ("AsyncClient", "Client", "ServerError"),
    "library.found": ("Found",),
    "scene.scene": ("Scene",),
    "services.api": ("analyze", "extract", "forget", "taught", "teach"),
    "services.consulting": ("label", "query", "search", "stored"),
    "services.evaluating": ("evaluate",),
    "services.foraging": ("crawl", "learn"),
    "services.ranking": ("novelty",),
    "services.training": ("train",),
}


def __getattr__(name: str) -> object:
    """Some of them load torch or httpx, so each waits until it is asked for."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"earwitness.{module}"), name)
    raise AttributeError(f"module 'earwitness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
