"""Says who and what is heard in a recording, and when, and hands back each source as its own track."""

from earwitness.errors import EarwitnessError, LibraryError, ModelError, NotHeardError, RecordingError
from earwitness.scene.scene import Scene
from earwitness.services.api import analyze, extract, forget, taught, teach

__all__ = [
    "EarwitnessError",
    "LibraryError",
    "ModelError",
    "NotHeardError",
    "RecordingError",
    "Scene",
    "analyze",
    "extract",
    "forget",
    "taught",
    "teach",
]
