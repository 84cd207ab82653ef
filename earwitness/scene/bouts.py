"""The pieces that sources are pulled out in. Each is short enough for a network to hear at once."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from earwitness.audio.spans import clip, cut, total
from earwitness.audio.tracks import Track
from earwitness.audio.units import BINS, FRAMES_PER_STEP, Floats, Span

LONGEST = 64  # steps in a bout
GUESSES = 8  # names kept for a bout
LEEWAY = 0.1  # in the odds, for a second try, which takes in more of the audio than the first


@dataclass(frozen=True)
class Patch:
    """A source's mask over one span. Many patches share a track, so that they wait on disk."""

    span: Span
    masks: Track
    offset: int

    @classmethod
    def store(cls, masks: Track, start: int, mask: Floats) -> Self:
        offset = masks.steps
        masks.append(mask)
        return cls((start, start + masks.steps - offset), masks, offset)

    def read(self, span: Span | None = None) -> Floats:
        """(frame, bin), for its own span or one inside it."""
        first, (start, end) = self.offset - self.span[0], span or self.span
        return self.masks.read(first + start, first + end).reshape(-1, BINS)


def mask_track() -> Track:
    return Track(FRAMES_PER_STEP, BINS)


@dataclass(frozen=True)
class Lead:
    """Where to pull a sound out, and what to listen for."""

    spans: tuple[Span, ...]
    cue: str | None  # a name. Without one, whatever is there
    former: tuple[str, ...] = ()  # the bouts that this is a second try at

    @property
    def extent(self) -> Span:
        return self.spans[0][0], self.spans[-1][1]


@dataclass(frozen=True)
class Bout:
    """A few seconds of one sound, such as a run of barks. Bouts are named one by one, then gathered."""

    id: str
    lead: Lead
    spans: list[Span]  # in which its stem really sounds
    patch: Patch


@dataclass(frozen=True)
class Heard:
    """A bout, and what it was taken for."""

    bout: Bout
    odds: dict[str, float]  # of the likeliest names, the likeliest first
    embedding: Floats = field(compare=False)
    tags: dict[str, float] = field(default_factory=dict)  # a tagger's clear scores

    def with_odds(self, odds: Mapping[str, float]) -> Self:
        """Keeps the likeliest few."""
        return replace(self, odds=dict(sorted(odds.items(), key=lambda pair: -pair[1])[:GUESSES]))

    def giving_way(self, shares: Mapping[str, float]) -> Self:
        return self.with_odds(giving_way(self.odds, shares))

    def favouring(self, gains: Mapping[str, float]) -> Self:
        """These names share their odds anew, by these gains in the log. All other guesses keep theirs."""
        raised = {
            name: self.odds[name] * math.exp(gain) for name, gain in gains.items() if self.odds.get(name)
        }
        scale = sum(self.odds[name] for name in raised) / sum(raised.values()) if raised else 1
        return self.with_odds(self.odds | {name: odds * scale for name, odds in raised.items()})

    @property
    def name(self) -> str:
        return next(iter(self.odds))

    @property
    def sure(self) -> float:
        return self.odds[self.name]

    @property
    def extent(self) -> Span:
        return self.bout.spans[0][0], self.bout.spans[-1][1]


@dataclass(frozen=True)
class Expectation:
    """The ontology's prior: this sound is likelier than others around here."""

    name: str
    span: Span
    pause: int  # steps of silence that it may keep
    weight: float  # 0 to 1
    origin: str  # the bout that gave rise to it


def giving_way(odds: Mapping[str, float], shares: Mapping[str, float]) -> dict[str, float]:
    """These names take their shares of the odds, and the former guesses have the rest."""
    rest = max(0, 1 - sum(shares.values()))
    return {name: rest * odds.get(name, 0) + shares.get(name, 0) for name in {**odds, **shares}}


def leads_in(spans: list[Span], cue: str | None) -> list[Lead]:
    """As few as hold all of the spans."""
    pieces = cut((spans[0][0], spans[-1][1]), math.ceil((spans[-1][1] - spans[0][0]) / LONGEST))
    return [Lead(tuple(own), cue) for piece in pieces if (own := clip(spans, piece))]


def pooled_odds(heard: list[Heard]) -> dict[str, float]:
    """The bouts' odds, averaged by their time. The likeliest name comes first."""
    pooled, whole = defaultdict[str, float](float), sum(total(one.bout.spans) for one in heard)
    for one in heard:
        for name, odds in one.odds.items():
            pooled[name] += odds * total(one.bout.spans) / whole
    return dict(sorted(pooled.items(), key=lambda pair: -pair[1]))


def standing(tries: Iterable[Heard]) -> list[Heard]:
    """In order of time. A second try stands only if it is about as sure as what it replaces."""
    kept: dict[str, Heard] = {}
    for heard in tries:
        former = [kept[id] for id in heard.bout.lead.former if id in kept]
        lengths = [total(old.bout.spans) for old in former]
        bar = np.average([old.sure for old in former], weights=lengths) - LEEWAY if former else 0
        if heard.sure >= bar:
            for old in former:
                del kept[old.bout.id]
            kept[heard.bout.id] = heard
    return sorted(kept.values(), key=lambda heard: heard.extent)
