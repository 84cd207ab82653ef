"""What the server and its clients say to each other. Importing this loads no web framework."""

from datetime import datetime
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, field_validator

from earwitness import errors
from earwitness.library.found import Found
from earwitness.scene.nodes import Node, Recording
from earwitness.scene.options import Depth, ModelSet, Options
from earwitness.services.consulting import LIMIT
from earwitness.services.destination import printable

PORT = 8470
LONGEST_WAIT = 60  # seconds that one request waits for a job; proxies tend to give up soon after
YEARS = range(1850, 3000)  # in which a recording may start
State = Literal["queued", "running", "done", "failed", "cancelled"]
Item = TypeVar("Item")
Words = Annotated[str, Field(max_length=500)]
Seconds = Annotated[float, Field(ge=0, le=10**6)]
Number = Annotated[int, Field(ge=1, le=10**15)]  # of a row; SQLite takes no integer of any size
RecordingId = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Asked(Node):
    """A misspelt field is an error."""

    model_config = ConfigDict(extra="forbid")


class Limits(Node):
    upload_megabytes: float = Field(4096, gt=0)  # the most that a WAV file holds
    hours: float = Field(24, gt=0)  # of one recording; the longest that field recorders write
    queue: int = Field(1000, ge=1)  # jobs that have not ended


class Order(Options, Asked):
    """What is asked of an analysis, and what the sender knows of the recording's origin."""

    name: str = Field("recording", max_length=1000, description="The file's name. It is never a path.")
    stems: bool = Field(False, description="Render the stems now, which saves a second analysis.")
    models: ModelSet | None = Field(None, description="By default, the server's.")
    again: bool = False
    started_at: datetime | None = None
    zone: Words | None = None
    place: Words | None = None
    device: Words | None = None

    @field_validator("started_at")
    @classmethod
    def _is_plausible(cls, start: datetime | None) -> datetime | None:
        if start and start.year not in YEARS:
            raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
        return start

    @property
    def options(self) -> Options:
        return Options(**{name: getattr(self, name) for name in Options.model_fields})


class Problem(Node):
    kind: str = Field("EarwitnessError", description="The class of the error in Python.")
    message: str
    file: str | None = Field(None, description="The name of the recording that the message is about.")

    @classmethod
    def of(cls, error: errors.EarwitnessError, name: str | None = None) -> Self:
        if isinstance(error, errors.RecordingError):
            return cls(kind="RecordingError", message=error.cause, file=name or printable(error.path.name))
        return cls(kind=type(error).__name__, message=str(error))


class JobStatus(Node):
    id: str
    state: State
    recording: str = Field(description="The SHA-256 of the file, which is also the id of its scene.")
    name: str
    attempts: int = Field(description="How often it has been started.")
    accepted_at: datetime
    ended_at: datetime | None = None
    stage: str | None = None
    progress: float | None = Field(None, description="The share of the stage that is done.")
    recalled: bool = Field(False, description="The library had the scene, so no model ran.")
    error: Problem | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class Summary(Node):
    """A scene in a list."""

    recording: Recording
    name: str
    description: str
    depth: Depth
    labels: list[str]


class Page(Node, Generic[Item]):
    items: list[Item]
    total: int


class Paging(Asked):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)


class Search(Asked):
    text: Words = ""
    use_case: Words | None = None
    place: Words | None = None
    device: Words | None = None
    since: Words | None = None
    until: Words | None = None
    between: Words | None = None
    confidence: float = Field(0, ge=0, le=1)
    limit: int = Field(LIMIT, ge=1, le=10_000)


class Hits(Node):
    found: list[Found]
    reading: str = Field(description="How the words were understood.")


class Labelling(Asked):
    """What is heard in a span or, with `instead_of` alone, what is not."""

    words: Words | None = None
    instead_of: Words | None = None
    by: Words | None = None
    start: Seconds = 0
    end: Seconds | None = None


class Pool(Node):
    name: str
    role: str
    running: int
    wanted: int
    gpus: float
    calls: int = Field(description="How many it has answered since the server started.")
    seconds: float = Field(description="The time spent in those.")


class Status(Node):
    version: str
    ready: bool
    capacity: int = Field(description="How many recordings are analysed at once.")
    scenes: int
    jobs: dict[State, int]
    pools: list[Pool]
    limits: Limits
