"""Spans of time, to and from per-step flags."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from earwitness.audio.units import Flags, Span

Item = TypeVar("Item")


def join(spans: Iterable[Span], bridge: int = 0) -> list[Span]:
    """Sort the spans, and merge those that touch or lie at most `bridge` apart."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] <= bridge:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def spans_of(flags: Flags, bridge: int = 0) -> list[Span]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return join(zip(edges[::2], edges[1::2], strict=True), bridge)


def flags_of(spans: Iterable[Span], length: int) -> Flags:
    flags = np.zeros(length, bool)
    for start, end in spans:
        flags[max(start, 0) : max(end, 0)] = True
    return flags


def widen(spans: Iterable[Span], margin: int, length: int) -> list[Span]:
    """Add `margin` to both sides of each span, within 0 and `length`."""
    return join((max(0, start - margin), min(length, end + margin)) for start, end in spans)


def total(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in spans)


def shared(first: Iterable[Span], second: Iterable[Span]) -> int:
    """How much time the two have in common."""
    first, second = join(first), join(second)
    return total(first) + total(second) - total(join(first + second))


def cut(span: Span, pieces: int) -> list[Span]:
    """Into pieces of one length, give or take a step."""
    return list(pairwise(np.linspace(*span, max(1, pieces) + 1).round().astype(int).tolist()))


def spread(spans: Sequence[Span], most: int) -> list[Span]:
    """Up to `most` of the spans, evenly from the first to the last."""
    return [spans[at] for at in np.unique(np.linspace(0, len(spans) - 1, most).round().astype(int))]


def clip(spans: Iterable[Span], limits: Span) -> list[Span]:
    """The parts of the spans that lie within the limits."""
    parts = ((max(start, limits[0]), min(end, limits[1])) for start, end in spans)
    return [(start, end) for start, end in parts if start < end]


def shift(spans: Iterable[Span], by: int) -> list[Span]:
    return [(start + by, end + by) for start, end in spans]


def flags_in(spans: Iterable[Span], window: Span) -> Flags:
    """A flag for each step of the window."""
    return flags_of(shift(spans, -window[0]), window[1] - window[0])


class Timetable(Generic[Item]):
    """Finds the items that touch a span, at a cost that does not grow with the recording."""

    PAGE = 100  # steps

    def __init__(self, entries: Iterable[tuple[Span, Item]]) -> None:
        self._entries = list(entries)
        self._pages = defaultdict[int, list[int]](list)
        for number, (span, _) in enumerate(self._entries):
            for page in self._pages_of(span):
                self._pages[page].append(number)

    def during(self, span: Span) -> list[tuple[Span, Item]]:
        numbers = sorted({number for page in self._pages_of(span) for number in self._pages.get(page, ())})
        near = (self._entries[number] for number in numbers)
        return [((start, end), item) for (start, end), item in near if start < span[1] and end > span[0]]

    def _pages_of(self, span: Span) -> range:
        return range(span[0] // self.PAGE, span[1] // self.PAGE + 1)
