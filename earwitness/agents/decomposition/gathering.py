"""Diarise sounds: gather named bouts into sources."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from earwitness.audio.units import Floats
from earwitness.models.calibration import calibrated
from earwitness.models.classes import ANY_SOUND, NOTHING
from earwitness.scene.bouts import Heard, pooled_odds

# NAMED and the cosines were chosen on validation clips, the rest by judgement.
NAMED = 0.2  # the calibrated confidence from which a bout takes its likeliest name
THERE = 0.5  # the odds from which a bout with no name is a sound at all
SAME_SOUND = 0.35  # the cosine at which two bouts with no name are one source
UNBROKEN = 0.6  # the cosine at which a bout carries on the one that it touches
TOUCH = 2  # steps
AROUND = 3  # bouts on each side that have a say in a name


def gather(heard: list[Heard]) -> list[tuple[str, list[Heard]]]:
    """Each source's name and bouts, in order of first appearance. Bouts with no name go by their sound."""
    named, unknown = defaultdict(list), list[list[Heard]]()
    for one in sorted(_steadied(heard), key=lambda one: one.extent):
        if one.name not in (ANY_SOUND, NOTHING) and confidence(one, one.name) >= NAMED:
            named[one.name].append(one)
        elif confidence(one, ANY_SOUND) >= THERE:
            likeness = [_cosine(one.embedding, group[0].embedding) for group in unknown]
            if max(likeness, default=0) >= SAME_SOUND:
                unknown[np.argmax(likeness)].append(one)
            else:
                unknown.append([one])
    groups = [*named.items(), *((ANY_SOUND, group) for group in unknown)]
    return sorted(groups, key=lambda group: group[1][0].extent)


def confidence(heard: Heard, name: str) -> float:
    return 1 - heard.odds.get(NOTHING, 0) if name == ANY_SOUND else calibrated(name, heard.odds[name])


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))


def _steadied(heard: list[Heard]) -> Iterator[Heard]:
    """A sound that goes on unbroken does not change its name from one bout to the next."""
    runs: list[list[Heard]] = []
    open_runs: list[list[Heard]] = []
    for one in heard:
        open_runs = [run for run in open_runs if run[-1].extent[1] >= one.extent[0] - TOUCH]
        touched = [run for run in open_runs if run[-1].extent[1] < one.extent[1]]
        run = max(touched, key=lambda run: _cosine(run[-1].embedding, one.embedding), default=None)
        if run and _cosine(run[-1].embedding, one.embedding) >= UNBROKEN:
            run.append(one)
        else:
            runs.append([one])
            open_runs.append(runs[-1])
    for run in runs:
        for at, one in enumerate(run):
            yield replace(one, odds=pooled_odds(run[max(0, at - AROUND) : at + AROUND + 1]))
