"""What a search gives. Importing this loads no database library."""

from datetime import datetime

from earwitness.scene.nodes import Node


class Found(Node):
    """A stretch of a recording."""

    recording: str  # its id
    path: str | None  # None once other content has been seen there
    start: float
    end: float
    name: str  # of the source, the situation or the setting
    score: float  # the confidence or, by example, the likeness
    source: str | None  # its id in the scene
    at: datetime | None  # the start on the clock of the place
    place: str | None
    text: str | None
