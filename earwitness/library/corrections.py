"""What a person says of a stretch of a recording. It names no source, and so outlives a new analysis."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import count
from operator import attrgetter
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from earwitness.scene.nodes import KINDS, Concept, Confidence, Event, Kind, Label, Node, Source
from earwitness.scene.scene import Scene

INSIDE = 0.5  # of an event's time; from this share within a span, the whole event is meant
SLIVER = 0.2  # seconds; less than this, left over from an event, is no event
AROUND = 2  # events on each side of a span, which tell apart two sources that both fill it
START = attrgetter("start")
Times = tuple[float, float]
Action = Literal["confirm", "rename", "label", "reject", "retime", "name", "guess"]


class Correction(Node):
    recording: str  # its id
    kind: Kind = "sound"
    start: float = Field(ge=0)
    end: float
    label: str | None  # a concept's. None alone says that `instead_of` is not heard here
    instead_of: str | None = None
    source_times: tuple[Times, ...] = ()  # when the source that is meant sounded, as speakers share a concept
    to: Times | None = None  # where the event really lies
    speaker: str | None = None  # what to call them. An empty name takes an earlier one off
    clip: str | None = None  # the one that active labelling has settled or guessed
    odds: Confidence | None = None  # of a guess, which is no person's word
    by: str | None = None
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        spans = (self.start, self.end), *self.source_times, *filter(None, [self.to])
        if not all(0 <= start < end for start, end in spans):
            raise ValueError("a span must end after it starts")
        return self

    @property
    def action(self) -> Action:
        holds: dict[Action, object] = {
            "name": self.speaker is not None,
            "retime": self.to,
            "guess": self.odds,
            "reject": not self.label,
            "confirm": self.label == self.instead_of,
            "rename": self.instead_of,
        }
        return next((action for action in holds if holds[action]), "label")

    def __str__(self) -> str:
        old, new, (start, end) = self.instead_of, self.label, self.to or (0, 0)
        return {
            "name": f"Speaker named {self.speaker}" if self.speaker else "Speaker's name taken off",
            "retime": f"{old} retimed to {start:g}-{end:g} s",
            "guess": f"{old} taken for {new}, from people's answers",
            "reject": f"{old} rejected",
            "confirm": f"{old} confirmed",
            "rename": f"{old} renamed to {new}",
            "label": f"Labelled as {new}",
        }[self.action]

    def touched(self, events: Iterable[Event]) -> list[Event]:
        return _split(events, (self.start, self.end))[0]

    def covers(self, event: Event) -> bool:
        return min(self.end, event.end) - max(self.start, event.start) >= INSIDE * (event.end - event.start)

    def covered(self, source: Source) -> list[Event]:
        return list(filter(self.covers, self.touched(source.events)))


def times_around(source: Source, start: float, end: float) -> tuple[Times, ...]:
    """What a correction of that span holds as `source_times`."""
    times = _times(source.events)
    within = [at for at, (a, b) in enumerate(times) if a < end and b > start]
    return tuple(times[max(0, within[0] - AROUND) : within[-1] + AROUND + 1])


def corrected(scene: Scene, corrections: Iterable[Correction], ground: Callable[[str], Concept]) -> Scene:
    """A later correction wins over an earlier one, but one made in the scene wins over active labelling."""
    sources, taken = list(scene.sources), {source.id for source in scene.sources}
    new_ids = (id for number in count(1) if (id := f"s{number}") not in taken)
    for one in sorted(corrections, key=lambda one: not one.clip):
        if one.label:
            sources = _labelled(sources, one, ground(one.label), lambda: next(new_ids))
        if one.to:
            sources = _retimed(sources, one, one.to)
        elif one.action == "reject":
            sources = _rejected(sources, one)
        elif one.action == "name" and scene.depth == "scene":  # a quick pass has one source for all speech
            sources = _named(sources, one)
        sources = [source for source in sources if source.events]
    if sources == scene.sources:
        return scene
    sources = sorted(map(_settled, sources), key=lambda one: (KINDS.index(one.kind), one.events[0].start))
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
    if correction.odds and not meant:  # a guess is no evidence that anything sounds
        return sources
    events = correction.covered(meant) if meant else []
    home = meant if meant and _is(meant, concept.label) else None
    home = home or next((s for s in sources if _is(s, concept.label) and s.kind != "speech"), None)
    if not home:
        home = Source(
            id="", kind=correction.kind, concept=concept, confidence=0, events=_asserted(correction)
        )
        whole = meant if meant and events == meant.events else None
        home = home.model_copy(
            update={"events": [], **(_lasting(whole, home) if whole else {"id": new_id()})}
        )
        sources = [*sources, home]
    if meant and meant.kind != home.kind:
        events = [event.model_copy(update={"text": None, "states": {}}) for event in events]
    events = [
        _signed(e, correction, meant.concept if meant else None) for e in events or _asserted(correction)
    ]
    left = _without(meant, correction) if meant else None
    own = _joined(left if left and home is meant else home, events)
    own = own.model_copy(update={"confidence": max(home.confidence, events[0].confidence), "unknown": False})
    return [own if source is home else left if left and source is meant else source for source in sources]


def _rejected(sources: list[Source], correction: Correction) -> list[Source]:
    """From every source of the concept, unless the correction tells them apart."""
    struck = _heard_as(sources, correction, correction.instead_of)
    if correction.source_times:
        struck = [source for source in struck if _is_the_same(source, correction)][:1]
    ids = {source.id for source in struck}
    return [_without(source, correction) if source.id in ids else source for source in sources]


def _retimed(sources: list[Source], correction: Correction, to: Times) -> list[Source]:
    """A new analysis may have cut the event in several, which become one."""
    for meant in _heard_as(sources, correction, correction.instead_of)[:1]:
        events = correction.covered(meant)
        first = events[0] if events else correction.touched(meant.events)[0]
        moved = first.model_copy(update={"start": to[0], "end": to[1], "text": _words(events)})
        own = _joined(_without(meant, correction), [moved])
        return [own if source is meant else source for source in sources]
    return sources


def _named(sources: list[Source], correction: Correction) -> list[Source]:
    """Nobody takes the name of a speaker whom a new analysis has lost, or has merged into a busier one."""
    speakers = [s for s in sources if s.kind == "speech" and _is_the_same(s, correction)]
    meant = max(speakers, key=lambda source: _fit(source, correction), default=None)
    return [
        s.model_copy(update={"speaker": correction.speaker or None}) if s is meant else s for s in sources
    ]


def _meant(sources: list[Source], correction: Correction) -> Source | None:
    """The source that is named, or that has the label already, or else the one that best fills the span."""
    for label in (correction.instead_of, correction.label):
        if named := _heard_as(sources, correction, label):
            return named[0]
    if correction.odds:  # it was made from what an earlier analysis heard
        return None
    inside = [s for s in sources if s.kind == correction.kind and correction.covered(s)]
    inside = [s for s in inside if not correction.source_times or _is_the_same(s, correction)]
    return max(inside, key=lambda source: _fit(source, correction), default=None)


def _heard_as(sources: list[Source], correction: Correction, label: str | None) -> list[Source]:
    """Those of that concept that sound in the span, the best fit first."""
    there = [s for s in sources if _is(s, label) and correction.touched(s.events)]
    return sorted(there, key=lambda source: _fit(source, correction), reverse=True) if there[1:] else there


def _fit(source: Source, correction: Correction) -> tuple[float, float]:
    """Intersection over union with what was meant in the span. What lay around it breaks a tie."""
    own, meant = _times(correction.touched(source.events)), _meant_times(correction)
    shared = _shared(own, meant)
    around = correction.source_times or meant
    near = _times(_split(source.events, (around[0][0], around[-1][1]))[0])
    return shared / (_total(own) + _total(meant) - shared), _shared(near, around)


def _is_the_same(source: Source, correction: Correction) -> bool:
    own = _times(correction.touched(source.events))
    return bool(own) and _shared(own, _meant_times(correction)) >= INSIDE * _total(own)


def _meant_times(correction: Correction) -> list[Times]:
    start, end = correction.start, correction.end
    return [(a, b) for a, b in correction.source_times if a < end and b > start] or [(start, end)]


def _asserted(correction: Correction) -> list[Event]:
    """What is there by the correction's word alone."""
    return [
        Event(id="", start=max(start, correction.start), end=min(end, correction.end), confidence=1)
        for start, end in _meant_times(correction)
    ]


def _lasting(old: Source, new: Source) -> dict[str, object]:
    """Only its name was wrong: its stem and measurements hold, and a speaker stays who they are."""
    voice = ("speaker", "traits", "states") if old.kind == new.kind == "speech" else ()
    return {name: getattr(old, name) for name in ("id", "levels", "attributes", "saliency", *voice)}


def _is(source: Source, label: str | None) -> bool:
    return bool(source.concept and source.concept.label == label)


def _signed(event: Event, correction: Correction, heard: Concept | None) -> Event:
    guess = event.guess if event.label else event.guess or heard
    if correction.odds:
        return event.model_copy(update={"formerly": guess, "confidence": correction.odds})
    label = Label(by=correction.by, at=correction.at, guess=guess)
    return event.model_copy(update={"label": label, "formerly": None, "confidence": 1.0})


def _without(source: Source, correction: Correction) -> Source:
    """An event that mostly lies outside the span loses only the part within."""
    touched, apart = _split(source.events, span := (correction.start, correction.end))
    parts = [part for event in touched if not correction.covers(event) for part in _outside(event, span)]
    return source.model_copy(update={"events": sorted(apart + parts, key=START)})


def _joined(source: Source, new: Iterable[Event]) -> Source:
    """With these events in place of what it had at their times. They take over the words of what goes."""
    events, placed = source.events, []
    for one in new:
        touched, apart = _split(events, (one.start, one.end))
        parts = [_outside(event, (one.start, one.end)) for event in touched]
        gone = [event for event, own in zip(touched, parts, strict=True) if not own]
        placed.append(one.model_copy(update={"text": _words([one, *gone])}) if gone else one)
        events = [*apart, *(part for own in parts for part in own)]
    return source.model_copy(update={"events": sorted(events + placed, key=START)})


def _split(events: Iterable[Event], span: Times) -> tuple[list[Event], list[Event]]:
    """Those that sound in the span, and the others."""
    (start, end), touched, apart = span, list[Event](), list[Event]()
    for event in events:
        (touched if event.start < end and event.end > start else apart).append(event)
    return touched, apart


def _outside(event: Event, span: Times) -> list[Event]:
    """The longer part keeps the words, which are not timed."""
    parts = [(a, b) for a, b in ((event.start, span[0]), (span[1], event.end)) if b - a >= SLIVER]
    longest = max(parts, key=lambda part: part[1] - part[0], default=None)
    return [
        event.model_copy(update={"start": a, "end": b, "text": event.text if (a, b) == longest else None})
        for a, b in parts
    ]


def _words(events: Iterable[Event]) -> str | None:
    return " ".join(e.text for e in sorted(events, key=START) if e.text) or None


def _times(events: Iterable[Event]) -> list[Times]:
    return [(event.start, event.end) for event in events]


def _total(times: Iterable[Times]) -> float:
    return sum(end - start for start, end in times)


def _shared(first: Sequence[Times], second: Sequence[Times]) -> float:
    """Neither overlaps itself, so the two sound together between a start and an earlier start's end."""
    shared, reach = 0.0, 0.0
    for start, end in sorted([*first, *second]):
        shared, reach = shared + max(0, min(end, reach) - start), max(reach, end)
    return shared


def _settled(source: Source) -> Source:
    ids = [f"{source.id}e{number}" for number in range(1, len(source.events) + 1)]
    pairs = zip(source.events, ids, strict=True)
    events = [event if event.id == id else event.model_copy(update={"id": id}) for event, id in pairs]
    return source.model_copy(update={"events": events})
