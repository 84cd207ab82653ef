"""People's word on scenes: corrections, teaching from a selection, and active labelling."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from earwitness.agents.interpretation.agreement import Rater
from earwitness.library.corrections import Action
from earwitness.library.ratings import Trust
from earwitness.scene.nodes import Node
from earwitness.scene.scene import Scene
from earwitness.services import labelling, questioning, rating
from earwitness.services.labelling import Selection
from earwitness.services.server.messages import Asked, Number, RecordingId, Seconds, Words
from earwitness.services.server.scene_routes import Recording
from earwitness.services.server.service import Served

router = APIRouter(prefix="/api", tags=["labels"])


class Pointing(Asked):
    """At an event, by its own start and end, or without those at all of a source."""

    source: Words = Field(min_length=1, description="Its id, or words for it such as 'speaker 2'.")
    start: Seconds = 0
    end: Seconds | None = None
    by: Words | None = None


class Judging(Pointing):
    action: Literal["confirm", "reject"]


class Renaming(Pointing):
    action: Literal["rename"]
    words: Words = Field(min_length=1)


class Retiming(Pointing):
    action: Literal["retime"]
    to: tuple[Seconds, Seconds]


class Naming(Pointing):
    action: Literal["name"]
    name: Words = Field(description="An empty one takes the speaker's name off.")


Correcting = Annotated[Judging | Renaming | Retiming | Naming, Field(discriminator="action")]


class Corrected(Node):
    number: int
    action: Action
    text: str
    start: float
    end: float
    by: str | None
    at: datetime


class Teaching(Asked):
    label: Words
    start: Seconds
    end: Seconds
    parent: Words | None = None
    by: Words | None = None


class Taught(Node):
    label: str
    examples: int
    scene: Scene


class Asking(Asked):
    rater: Words = rating.ALONE
    count: int = Field(8, ge=1, le=50)


class Answering(Asked):
    rater: Words = rating.ALONE
    recording: RecordingId
    clip: Words
    words: Words | None = Field(
        description="A concept, 'nothing' for no such sound, or null for cannot tell."
    )


class Trusting(Asked):
    name: Words
    trust: Trust | None


@router.post("/scenes/{id}/corrections")
async def correct(service: Served, known: Recording, said: Correcting) -> Scene:
    """It is kept by time and concept, not by the source's id, and so outlives a new analysis."""

    def keep() -> Scene:
        selection = Selection.of(service.archive, known.id, said.start, said.end, said.by)
        match said:
            case Renaming():
                return selection.label(said.words, said.source)
            case Retiming():
                return selection.retime(said.source, said.to)
            case Naming():
                return selection.name(said.source, said.name)
        return (
            selection.confirm(said.source) if said.action == "confirm" else selection.label(None, said.source)
        )

    return await service.write(keep)


@router.get("/scenes/{id}/corrections")
def list_corrections(service: Served, known: Recording) -> list[Corrected]:
    """The oldest first."""
    return [
        Corrected(number=number, action=one.action, text=str(one), **dict(one))
        for number, one in labelling.corrections_of(service.archive, known.id).items()
    ]


@router.delete("/scenes/{id}/corrections/{number}")
async def undo_correction(service: Served, known: Recording, number: Number) -> Scene:
    """One that raters' answers gave takes those answers along."""
    return await service.write(labelling.undo, service.archive, known.id, number)


@router.post("/scenes/{id}/lessons")
async def teach_selection(service: Served, known: Recording, lesson: Teaching) -> Taught:
    """Teaches a sound from a span of the recording, and labels the span. It counts from the next job on."""

    def teach() -> Taught:
        selection = Selection.of(service.archive, known.id, lesson.start, lesson.end, lesson.by)
        taught, scene = selection.teach(lesson.label, lesson.parent)
        return Taught(label=taught.label, examples=len(taught.examples), scene=scene)

    return await service.write(teach)


@router.post("/labelling/rounds")
async def next_round(service: Served, asking: Asking) -> questioning.Round:
    """Learns from all labels so far, accepts the confident guesses, and asks what would tell the most."""
    return await service.write(questioning.next_round, service.archive, asking.rater, asking.count)


@router.post("/labelling/answers")
async def add_answer(service: Served, said: Answering) -> rating.Answered:
    """It replaces that rater's earlier one. The reply is where the clip now stands."""
    return await service.write(
        rating.answer, service.archive, said.recording, said.clip, said.rater, said.words
    )


@router.post("/labelling/acceptance")
def accept_guesses(service: Served) -> questioning.Tally:
    """In all of the library, of which a round takes only a sample. Other writes go on meanwhile."""
    return questioning.accept_all(service.archive)


@router.get("/labelling/raters")
def list_raters(service: Served) -> list[Rater]:
    """With their agreement, and the trust that follows from it."""
    return rating.raters(service.archive)


@router.put("/labelling/raters")
async def state_trust(service: Served, rater: Trusting) -> list[Rater]:
    """The trust that a rater starts from, or with null the usual."""
    return await service.write(rating.state_trust, service.archive, rater.name, rater.trust)
