"""The parts of a scene. Times are seconds from the start of the recording."""

import math
from typing import Annotated, Literal, Self, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from earwitness.audio.units import STEPS_PER_SECOND, Facts, Span

Kind = Literal["speech", "music", "sound"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # also the order of the layers
Confidence = Annotated[float, Field(ge=0, le=1)]
UNKNOWN_ID = "ew:UnknownSound"


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Levels(Node):
    """What a sound level meter would show: A-weighted and fast, and unweighted in the bands."""

    unit: Literal["dBFS", "dB SPL"]
    LAeq: float
    Lmax: float
    L10: float
    L90: float
    third_octaves: dict[str, float]  # by nominal centre, in hertz


class LoggedLevels(Levels):
    by_second: list[float] = []  # the LAeq of each second, as a noise logger keeps it


class Origin(Node):
    """When, where and on what a recording was made, as far as that is known."""

    started_at: AwareDatetime | None = None
    zone: str | None = None  # such as Europe/Berlin. Without one, the start's offset holds throughout
    place: str | None = None
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    device: str | None = None


class Recording(Origin):
    id: str  # the SHA-256 of the file
    path: str
    duration: float = Field(gt=0)
    channel: int | None = Field(None, ge=1)  # the only one that was heard
    levels: LoggedLevels | None = None


class Concept(Node):
    id: str  # AudioSet's, where it has the concept
    label: str

    @property
    def short_label(self) -> str:
        """The first of the label's synonyms: "Walk" for "Walk, footsteps"."""
        return self.label.split(",")[0]


class Estimate(Node):
    """A trait or a state. One that is not likelier than not is left out."""

    value: int | float | str
    confidence: Confidence


Estimates = dict[str, Estimate | list[Estimate]]  # by name. A list holds all that apply, such as instruments


def listed(estimates: Estimates) -> list[tuple[str, Estimate]]:
    return [
        (name, one) for name, own in estimates.items() for one in (own if isinstance(own, list) else [own])
    ]


class Label(Node):
    """A person's word that an event belongs to its source's concept."""

    by: str | None = None
    at: AwareDatetime
    guess: Concept | None = None  # what the models took it for, if they heard it


class Event(Node):
    """A stretch of time in which one source sounds."""

    id: str
    start: float = Field(ge=0)
    end: float
    confidence: Confidence
    at: AwareDatetime | None = None  # its start on the clock of the place
    level: float | None = None  # the LAeq of its stem, in the unit of its source's levels
    states: Estimates = {}
    text: str | None = None
    label: Label | None = None
    formerly: Concept | None = None  # what the models took it for, if labels of like sounds have renamed it

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError("an event must end after it starts")
        return self

    @property
    def guess(self) -> Concept | None:
        """What the models took it for, if a correction has touched it."""
        return self.label.guess if self.label else self.formerly

    @property
    def span(self) -> Span:
        """The steps that the event touches."""
        return math.floor(self.start * STEPS_PER_SECOND + 1e-6), math.ceil(self.end * STEPS_PER_SECOND - 1e-6)


class Source(Node):
    """One speaker, the music, or one kind of sound."""

    id: str
    kind: Kind
    concept: Concept | None = None  # set in every finished scene
    unknown: bool = False  # no name fits, and the concept is the nearest broader one
    speaker: str | None = None  # the name that a person has given them
    confidence: Confidence
    alternatives: dict[str, Confidence] = {}  # by label, the odds of the names that came next
    saliency: Confidence | None = None  # its share of all that draws the ear
    events: list[Event] = Field(min_length=1)
    stem: str | None = None
    levels: Levels | None = None
    attributes: Facts = {}
    traits: Estimates = {}
    states: Estimates = {}

    @property
    def name(self) -> str:
        if self.concept and self.unknown and self.concept.id != UNKNOWN_ID:
            return f"Unknown ({self.concept.short_label.lower()})"
        return self.concept.label if self.concept else self.kind

    @property
    def spans(self) -> list[Span]:
        return [event.span for event in self.events]


class Relation(Node):
    subject: str
    predicate: str = Field(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$")
    object: str


class Answer(Node):
    """What was found of something that the user listens for."""

    words: str
    sources: dict[str, Confidence]  # by id, how well each fits. Empty if it is not heard


class TraceEntry(Node):
    """One edit that an agent made."""

    round: int
    agent: str
    edit: str
    target: str
    model: str | None = None
