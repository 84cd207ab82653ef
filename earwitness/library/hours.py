"""Levels and counts for each hour on the clock, as a noise survey reports them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from earwitness.audio.units import Floats
from earwitness.library.origins.clues import clock
from earwitness.scene.nodes import Recording
from earwitness.scene.scene import Scene

COLUMNS = ("place", "device", "hour", "seconds", "unit", "LAeq", "L10", "L90", "LAeq_1s_max")
Row = dict[str, object]


@dataclass
class Hour:
    seconds: float = 0
    levels: list[Floats] = field(default_factory=list)  # of each second
    counts: Counter[str] = field(default_factory=Counter)  # events, by what they are


def hourly(scenes: Iterable[Scene]) -> tuple[list[str], list[Row], int]:
    """The columns, the rows, and how many recordings have no start. An event counts where it starts."""
    untimed = 0
    hours = defaultdict[tuple[str, str, datetime, str], Hour](Hour)
    for scene in scenes:
        about, events = scene.recording, iter(scene.timeline())
        logged = np.array(about.levels.by_second if about.levels else [], np.float32)
        upcoming, untimed = next(events, None), untimed + (not about.started_at)
        for start, first, last in _hours_of(about):
            hour = hours[
                about.place or "", about.device or "", start, about.levels.unit if about.levels else ""
            ]
            hour.seconds += last - first
            hour.levels.append(logged[round(first) : round(last) if last < about.duration else None])
            while upcoming and upcoming[1].start < last:
                hour.counts[upcoming[0].name] += 1
                upcoming = next(events, None)
    names, rows = sorted({name for hour in hours.values() for name in hour.counts}), list[Row]()
    for (place, device, start, unit), hour in sorted(hours.items(), key=lambda pair: pair[0]):
        values = place, device, start, round(hour.seconds, 1), unit, *_statistics(np.concatenate(hour.levels))
        rows.append(dict(zip(COLUMNS, values, strict=True)) | {f"{n} events": hour.counts[n] for n in names})
    return [*COLUMNS, *(f"{name} events" for name in names)], rows, untimed


def _hours_of(recording: Recording) -> Iterator[tuple[datetime, float, float]]:
    """Each hour that it touches, with the seconds of the recording that lie in it."""
    first = 0.0
    while first < recording.duration and (now := clock(recording, first)):
        start = now.replace(minute=0, second=0, microsecond=0)
        last = min(recording.duration, round(first + 3600 - (now - start).total_seconds(), 6))
        yield start, first, last
        first = last


def _statistics(levels: Floats) -> list[float | None]:
    if not len(levels):
        return [None] * 4
    found = 10 * np.log10(np.mean(10 ** (levels / 10))), *np.percentile(levels, [90, 10, 100])
    return [round(float(level), 1) for level in found]
