"""Says who and what is heard in a recording, and when, and hands back each source as its own track."""

from typing import TYPE_CHECKING

from earwitness.errors import (
    EarwitnessError,
    LibraryError,
    ModelError,
    NotHeardError,
    QueryError,
    RecordingError,
)
from earwitness.library.found import Found
from earwitness.scene.scene import Scene
from earwitness.services.api import analyze, extract, forget, taught, teach
from earwitness.services.consulting import label, query, search, stored

if TYPE_CHECKING:
    from earwitness.client import AsyncClient, Client, ServerError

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
    "extract",
    "forget",
    "label",
    "query",
    "search",
    "stored",
    "taught",
    "teach",
]


def __getattr__(name: str) -> object:
    """The client loads httpx, so it waits until it is asked for."""
    if name in ("AsyncClient", "Client", "ServerError"):
        from earwitness import client

        return getattr(client, name)
    raise AttributeError(f"module 'earwitness' has no attribute {name!r}")
