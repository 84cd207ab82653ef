"""What a person says of a stretch of a recording. It names no source, and so outlives a new analysis."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import count

from pydantic import AwareDatetime, Field

from earwitness.scene.nodes import KINDS, Concept, Event, Kind, Label, Node, Source
from earwitness.scene.scene import Scene

INSIDE = 0.5  # of an event's time; from this share within a span, the whole event is meant
SLIVER = 0.2  # seconds; less than this, left over from an event, is no event


class Correction(Node):
    recording: str  # its id
    kind: Kind = "sound"
    start: float = Field(ge=0)
    end: float
    label: str | None  # a concept's. None says that `instead_of` is not heard here
    instead_of: str | None = None
    by: str | None = None
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    def overlap(self, event: Event) -> float:
        return max(0, min(self.end, event.end) - max(self.start, event.start))

    def covers(self, event: Event) -> bool:
        return self.overlap(event) >= INSIDE * (event.end - event.start)


def corrected(scene: Scene, corrections: Iterable[Correction], ground: Callable[[str], Concept]) -> Scene:
    """A later correction wins over an earlier one."""
    sources, taken = list(scene.sources), {source.id for source in scene.sources}
    new_ids = (id for number in count(1) if (id := f"s{number}") not in taken)
    for correction in corrections:
        if correction.label is None:
            sources = [_without(s, correction) if _is(s, correction.instead_of) else s for s in sources]
        else:
            sources = _labelled(sources, correction, ground(correction.label), lambda: next(new_ids))
        sources = [_settled(source) for source in sources if source.events]
    if sources == scene.sources:
        return scene
    sources.sort(key=lambda source: (KINDS.index(source.kind), source.events[0].start))
    ids = {source.id for source in sources}
    answers = [
        answer.model_copy(update={"sources": {id: fit for id, fit in answer.sources.items() if id in ids}})
        for answer in scene.answers
    ]
    return scene.model_copy(update={"sources": sources, "answers": answers})


def _labelled(
    sources: list[Source], correction: Correction, concept: Concept, new_id: Callable[[], str]
) -> list[Source]:
    """The events that are meant go to the concept's source. Where there are none, the span becomes one."""
    meant = _meant(sources, correction)
    if meant and _is(meant, concept.label):
        agreed = [_signed(e, correction, concept) if correction.covers(e) else e for e in meant.events]
        if agreed != meant.events:
            return [s.model_copy(update={"events": agreed}) if s is meant else s for s in sources]
    guess = meant.concept if meant else None
    events = [event for event in meant.events if correction.covers(event)] if meant else []
    events = events or [Event(id="", start=correction.start, end=correction.end, confidence=1)]
    rest = [_without(source, correction) if source is meant else source for source in sources]
    home = next((source for source in rest if _is(source, concept.label) and source.kind != "speech"), None)
    if not home:
        home = Source(id=new_id(), kind=correction.kind, concept=concept, confidence=1, events=events)
        if meant and events == meant.events:  # only its name was wrong: its stem and measurements hold
            kept = {name: getattr(meant, name) for name in ("id", "levels", "attributes", "saliency")}
            home = home.model_copy(update=kept)
        rest.append(home)
    own = [*_without(home, correction).events, *(_signed(event, correction, guess) for event in events)]
    return [source.model_copy(update={"events": own}) if source is home else source for source in rest]


def _meant(sources: list[Source], correction: Correction) -> Source | None:
    """The source that is named, or that has the label already, or else the one that best fills the span."""

    def shared(source: Source) -> float:
        return sum(map(correction.overlap, source.events))

    for label in (correction.instead_of, correction.label):
        if named := [source for source in sources if _is(source, label) and shared(source)]:
            return max(named, key=shared)
    inside = [s for s in sources if s.kind == correction.kind and any(map(correction.covers, s.events))]
    return max(inside, key=shared, default=None)


def _is(source: Source, label: str | None) -> bool:
    return bool(source.concept and source.concept.label == label)


def _signed(event: Event, correction: Correction, guess: Concept | None) -> Event:
    label = Label(by=correction.by, at=correction.at, guess=event.label.guess if event.label else guess)
    return event.model_copy(update={"label": label, "confidence": 1.0})


def _without(source: Source, correction: Correction) -> Source:
    """An event that mostly lies outside the span loses only the part within."""
    events = []
    for event in source.events:
        if not correction.overlap(event):
            events.append(event)
        elif not correction.covers(event):
            parts = [(event.start, correction.start), (correction.end, event.end)]
            events += [event.model_copy(update={"start": a, "end": b}) for a, b in parts if b - a >= SLIVER]
    return source if events == source.events else source.model_copy(update={"events": events})


def _settled(source: Source) -> Source:
    ordered = sorted(source.events, key=lambda event: event.start)
    ids = [f"{source.id}e{number}" for number in range(1, len(ordered) + 1)]
    events = [
        e if e.id == id else e.model_copy(update={"id": id}) for e, id in zip(ordered, ids, strict=True)
    ]
    if not any(event.label for event in events):
        return source if events == source.events else source.model_copy(update={"events": events})
    return source.model_copy(update={"events": events, "confidence": 1.0, "unknown": False})
