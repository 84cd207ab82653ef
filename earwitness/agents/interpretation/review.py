"""Where a finer split may pay: in what the stems leave, and in stems that are in doubt."""

from collections.abc import Iterator
from itertools import chain

from scipy.ndimage import uniform_filter1d

from earwitness.audio.spans import Timetable, clip, flags_of, join, shift, spans_of, total, widen
from earwitness.audio.tracks import Track
from earwitness.audio.units import Span
from earwitness.models.classes import ANY_SOUND, DETECTED, NOTHING, SOUNDS
from earwitness.scene.bouts import LONGEST, Expectation, Heard, Lead, leads_in

# The first two were chosen on the validation scenes, for F1, and the rest by judgement.
SOUNDING = 0.6  # the detector's score for any sound, from which the residue is worth a try
EXPECTED = 0.04  # its score for a sound that is expected, from which that sound may be going on
SHORTEST = 4  # steps that a try must add
BRIDGE = 6  # steps; a gap no longer than this does not end a sound
NEAR = 10  # steps between two bouts that may be one
ALIKE = 0.05  # the odds that two bouts have one name, from which they are tried as one
SURE = 0.7  # the odds below which a name is in doubt


class Reviewer:
    """Gives leads for the bouts that stand."""

    def __init__(self, heard: list[Heard], scores: Track, expected: list[Expectation]) -> None:
        self.heard = {one.bout.id: one for one in heard if one.name != NOTHING}
        self.scores, self.expected = scores, expected
        self.bouts = Timetable((one.extent, one) for one in self.heard.values())

    def residue(self, audible: list[Span]) -> list[Lead]:
        """Where something sounds, and no bout explains it."""
        steps = self.scores.steps
        explained = widen((span for one in self.heard.values() for span in one.bout.spans), 1, steps)
        free = flags_of(audible, steps) & ~flags_of(explained, steps)
        sounding = uniform_filter1d(self.scores.column(DETECTED.index(ANY_SOUND)), 3) > SOUNDING
        spans = spans_of(flags_of(spans_of(sounding & free, BRIDGE), steps) & free)
        return [lead for span in spans if total([span]) >= SHORTEST for lead in leads_in([span], None)]

    def stems(self) -> Iterator[Lead]:
        """The most promising kinds of doubt come first."""
        leads = chain(self._halves(), self._cut_short(), self._unexpected())
        return (lead for lead in leads if total([lead.extent]) <= LONGEST)

    def _halves(self) -> Iterator[Lead]:
        """Neighbours that may be one sound, which is easier to name whole."""
        for first in self.heard.values():
            for _, second in self.bouts.during((first.extent[0], first.extent[1] + NEAR + 1)):
                both = {n: odds * second.odds.get(n, 0) for n, odds in first.odds.items() if n != NOTHING}
                settled = first.name == second.name and min(first.sure, second.sure) >= SURE
                if first.extent < second.extent and sum(both.values()) > ALIKE and not settled:
                    name, spans = max(both, key=both.__getitem__), join(first.bout.spans + second.bout.spans)
                    yield Lead(
                        tuple(spans), name if name in SOUNDS else None, (first.bout.id, second.bout.id)
                    )

    def _cut_short(self) -> Iterator[Lead]:
        """A sound that is expected to go on needs less evidence that it does."""
        for expected in self.expected:
            own = self.heard[expected.origin].bout.spans
            near = (own[0][0] - expected.pause, own[-1][1] + expected.pause)
            more = [s for s in self._traces(expected) if clip([s], near)]
            known = [h.extent for _, h in self.bouts.during(expected.span) if h.name == expected.name]
            if total(join(known + more)) - total(join(known)) >= SHORTEST:
                yield Lead(tuple(join(own + more, BRIDGE)), expected.name, (expected.origin,))

    def _unexpected(self) -> Iterator[Lead]:
        """A doubtful bout may be more of what is heard beside it."""
        for expected in self.expected:
            for _, one in self.bouts.during(expected.span):
                if one.name != expected.name and one.sure < SURE and one.odds.get(expected.name, 0) > ALIKE:
                    yield Lead(tuple(one.bout.spans), expected.name, (one.bout.id,))

    def _traces(self, expected: Expectation) -> list[Span]:
        scores = uniform_filter1d(self.scores.read(*expected.span)[:, DETECTED.index(expected.name)], 3)
        return clip(shift(spans_of(scores > EXPECTED, BRIDGE), expected.span[0]), (0, self.scores.steps))
