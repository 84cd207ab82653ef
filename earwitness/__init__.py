"""Says who and what is heard in a recording, and when, and hands back each source as its own track."""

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

__all__ = [
    "EarwitnessError",
    "Found",
    "LibraryError",
    "ModelError",
    "NotHeardError",
    "QueryError",
    "RecordingError",
    "Scene",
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
