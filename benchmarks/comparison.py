"""How far two scenes of one recording differ, as they may between machines or thread counts."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from earwitness.scene.scene import Scene


@dataclass(frozen=True)
class Difference:
    cast: bool  # other sources, or other numbers of events. The rest is then not measured
    seconds: float = 0  # the largest, at an event's edge
    confidence: float = 0
    words: float = 0  # the share that differs


def difference(first: Scene, second: Scene) -> Difference:
    casts = [[(source.name, len(source.events)) for source in scene.sources] for scene in (first, second)]
    if casts[0] != casts[1]:
        return Difference(cast=True)
    events = [[event for source in scene.sources for event in source.events] for scene in (first, second)]
    pairs, words = (
        list(zip(*events, strict=True)),
        [" ".join(e.text or "" for e in own).split() for own in events],
    )
    return Difference(
        False,
        round(max((max(abs(a.start - b.start), abs(a.end - b.end)) for a, b in pairs), default=0), 3),
        round(max((abs(a.confidence - b.confidence) for a, b in pairs), default=0), 3),
        round(1 - SequenceMatcher(None, words[0], words[1], autojunk=False).ratio(), 3),
    )


def summary(expected: list[Scene], found: list[Scene]) -> str:
    apart = list(map(difference, expected, found))
    worst = [max(getattr(one, name) for one in apart) for name in ("seconds", "confidence", "words")]
    same, alike = sum(one == Difference(False) for one in apart), sum(not one.cast for one in apart)
    return f"Of {len(apart)} scenes {same} are the same, and {alike} have the same sources and events: " + (
        "at most {} s, {} in confidence and {:.0%} of the words apart".format(*worst)
    )
