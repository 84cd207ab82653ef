"""How sources relate in time and level: the measures of a pair, and the rules that they meet."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from earwitness.audio.levels import a_weighting
from earwitness.audio.spans import Timetable, shared, total
from earwitness.audio.units import STEPS_PER_SECOND, Span
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rulebook import RelationRule, relation_rules
from earwitness.scene.nodes import Relation, Source

MAIN_DB = 10  # below a source's strongest A-weighted band; by judgement, weaker bands add little to it


@dataclass(frozen=True)
class Pair:
    subject: Source
    object: Source
    own: list[Span]  # the subject's
    other: list[Span]
    common: int  # steps

    def meets(self, rule: RelationRule) -> bool:
        return all(c.least <= MEASURE[c.measure](self) <= c.most for c in rule.conditions)


def relate(sources: list[Source], ontology: Ontology) -> list[Relation]:
    spans, rules = {source.id: source.spans for source in sources}, relation_rules(ontology)
    found: list[tuple[str, str, str]] = []
    for both in combinations(sources, 2):
        earlier, later = sorted(both, key=lambda source: spans[source.id][0])
        common = shared(spans[earlier.id], spans[later.id])
        ways = [Pair(a, b, spans[a.id], spans[b.id], common) for a, b in ((later, earlier), (earlier, later))]
        found += dict.fromkeys(_holding(rules, ways))
    return [Relation(subject=subject, predicate=name, object=object) for subject, name, object in found]


def _holding(rules: list[RelationRule], ways: list[Pair]) -> Iterator[tuple[str, str, str]]:
    ranked = False
    for rule in rules:
        for pair in ways:
            if not (ranked and rule.rank < math.inf) and pair.meets(rule):
                ranked = True  # the rules with no rank come last
                yield pair.subject.id, rule.predicate, pair.object.id


def _level_margin(pair: Pair) -> float:
    own, other = pair.subject.levels, pair.object.levels
    return own.LAeq - other.LAeq if own and other else math.nan


def _band_margin(pair: Pair) -> float:
    """A source is heard as long as one of its main bands stands out, so a rumble does not mask a whistle."""
    own, other = pair.subject.levels, pair.object.levels
    if not (own and other and pair.common and other.third_octaves):
        return math.nan
    heard = {band: level + _weighting(band) for band, level in other.third_octaves.items()}
    floor = max(heard.values()) - MAIN_DB
    main = [band for band in heard if heard[band] >= floor]
    margin = min(own.third_octaves.get(band, -math.inf) - other.third_octaves[band] for band in main)
    return margin + _louder_during(pair.subject, pair.other) - _louder_during(pair.object, pair.own)


def _louder_during(source: Source, spans: list[Span]) -> float:
    """Decibels by which the events that meet the spans exceed the source as a whole."""
    others, energy, time = Timetable((span, None) for span in spans), 0.0, 0
    for event in source.events:
        if event.level is not None:
            steps = shared([event.span], (span for span, _ in others.during(event.span)))
            energy, time = energy + steps * 10 ** (event.level / 10), time + steps
    return 10 * math.log10(energy / time) - source.levels.LAeq if energy and source.levels else 0


@cache
def _weighting(band: str) -> float:
    return 20 * math.log10(a_weighting(np.array([float(band)], np.float32))[0])


# A measure that cannot be taken is NaN, which meets no condition.
MEASURE: dict[str, Callable[[Pair], float]] = {
    "gap": lambda pair: (pair.own[0][0] - pair.other[-1][1]) / STEPS_PER_SECOND,
    "lag": lambda pair: (pair.own[0][0] - pair.other[0][0]) / STEPS_PER_SECOND,
    "lagOnLast": lambda pair: (pair.own[0][0] - pair.other[-1][0]) / STEPS_PER_SECOND,
    "timeRatio": lambda pair: total(pair.own) / total(pair.other),
    "timeShared": lambda pair: pair.common / min(total(pair.own), total(pair.other)),
    "timeCovered": lambda pair: pair.common / total(pair.other),
    "levelMargin": _level_margin,
    "bandMargin": _band_margin,
}
