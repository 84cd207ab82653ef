"""Judge how novel a short clip is from its wave alone, with no separation."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from earwitness.agents.interpretation.familiar import Familiar
from earwitness.agents.understanding.impressions import impression_of, mean_of
from earwitness.audio.audibility import SILENT_DB
from earwitness.audio.levels import decibels, step_power
from earwitness.audio.spans import spans_of, widen
from earwitness.audio.units import STEP, Floats, Span
from earwitness.library.novelty import Novelty
from earwitness.library.prints import Impression, Prints, Rows, unpack
from earwitness.models.naming import StemNamer
from earwitness.models.taught import Taught
from earwitness.scene.bouts import leads_in

RANGE_DB, BRIDGE, MARGIN = 30, 15, 2  # and steps; a clip is cut into bouts as a taught example is
REMEMBERED = 500  # prints of the latest clips that were kept; learning one more then takes milliseconds


@dataclass(frozen=True)
class Verdict:
    embedding: Floats
    odds: dict[str, float]
    prints: Prints
    novelty: Novelty


class Judge:
    def __init__(self, familiar: Familiar, namer: StemNamer, taught: Taught | None = None) -> None:
        self.familiar, self.namer, self.taught = familiar, namer, taught
        self._start, self._kept = familiar, deque[Rows]()

    def hear(self, wave: Floats) -> Verdict | None:
        """None for silence."""
        if not (heard := hear_bouts(wave, self.namer, self.taught)):
            return None
        whole = mean_of([one for _, one in heard], [end - start for (start, end), _ in heard])
        prints = Prints.of(self.familiar.space, (("s1", *pair) for pair in heard))
        return Verdict(whole.vector, dict(whole.odds), prints, self.rate(prints))

    def rate(self, prints: Prints) -> Novelty:
        return self.familiar.novelty(unpack(prints.rows))

    def learn(self, prints: Prints) -> None:
        """This clip and its like are less novel from now on, to this judge."""
        self._kept.append(unpack(prints.rows)[:REMEMBERED])
        while sum(map(len, self._kept)) > REMEMBERED:
            self._kept.popleft()
        self.familiar = self._start.including(self._kept)


def hear_bouts(wave: Floats, namer: StemNamer, taught: Taught | None = None) -> list[tuple[Span, Impression]]:
    if not len(wave):
        return []
    wave = np.pad(wave - wave.mean(), (0, -len(wave) % STEP))
    levels = decibels(step_power(wave))
    runs = widen(spans_of(levels > max(levels.max() - RANGE_DB, SILENT_DB), BRIDGE), MARGIN, len(levels))
    spans = [lead.extent for run in runs for lead in leads_in([run], None)]
    return [((a, b), impression_of([wave[a * STEP : b * STEP]], namer, taught)) for a, b in spans]
