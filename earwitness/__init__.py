"""Says who and what is heard in a recording, and when, and hands back each source as its own track."""

from earwitness.errors import EarwitnessError, ModelError, NotHeardError, RecordingError
from earwitness.scene.scene import Scene
from earwitness.services.api import analyze, extract

__all__ = ["EarwitnessError", "ModelError", "NotHeardError", "RecordingError", "Scene", "analyze", "extract"]
