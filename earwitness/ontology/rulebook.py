"""The rules for relations, settings and situations, read from the ontology as plain values."""

import re
from dataclasses import dataclass
from math import inf

from earwitness.ontology.concepts import Ontology
from earwitness.ontology.reading import Named, Part, members, per_ontology, short, with_narrower

# What a relation's rule may ask of two sources, the cheapest first. rules.ttl defines each.
MEASURES = ("gap", "lag", "lagOnLast", "timeRatio", "timeShared", "timeCovered", "levelMargin", "bandMargin")


@dataclass(frozen=True)
class Condition:
    measure: str
    least: float
    most: float


@dataclass(frozen=True)
class RelationRule:
    predicate: str
    conditions: tuple[Condition, ...]
    rank: float  # of the rules with a finite one, only the lowest that holds relates a pair


@dataclass(frozen=True)
class Environment(Named):
    told_as: str  # "a farm"
    cues: dict[str, float]  # by a concept's label, narrower ones included


@dataclass(frozen=True)
class Step:
    sounds: frozenset[str]  # labels, narrower ones included
    state: str | None
    values: frozenset[str]  # that the state may have
    least_confidence: float
    least_duration: float  # seconds, as are the gaps from the end of the step before
    least_gap: float
    most_gap: float


@dataclass(frozen=True)
class SituationRule(Named):
    told_as: str  # "a break-in"
    steps: tuple[Step, ...]


@per_ontology
def relation_rules(ontology: Ontology) -> list[RelationRule]:
    """In order of rank."""
    rules = map(_relation, members(ontology, "RelationRule", "relation", "gives", "when"))
    return sorted(rules, key=lambda rule: rule.rank)


@per_ontology
def settings(ontology: Ontology) -> list[Environment]:
    return [_environment(part) for part in members(ontology, "Environment", "environment", "cue")]


@per_ontology
def situations(ontology: Ontology) -> list[SituationRule]:
    return [_situation(part) for part in members(ontology, "SituationRule", "situation", "steps")]


def _relation(rule: Part) -> RelationRule:
    rule.allow("gives", "when", "rank")
    predicate = str(rule.value("gives"))
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", predicate):
        rule.fail('ew:gives must be a predicate in lower case, such as "louder_than"')
    conditions = [_condition(part) for part in rule.parts("when", "condition")]
    if not conditions:
        rule.fail("ew:when is missing")
    conditions.sort(key=lambda condition: MEASURES.index(condition.measure))
    return RelationRule(predicate, tuple(conditions), rule.number("rank", 0, inf, inf))


def _condition(part: Part) -> Condition:
    part.allow("measure", "atLeast", "atMost")
    value = part.value("measure")
    if not value or (measure := short(value).removeprefix("ew:")) not in MEASURES:
        part.fail(f"ew:measure must be one of {', '.join(f'ew:{name}' for name in MEASURES)}")
    least = part.number("atLeast", -inf, inf, -inf)
    most = part.number("atMost", least, inf, inf)
    if (least, most) == (-inf, inf):
        part.fail("it needs ew:atLeast or ew:atMost")
    return Condition(measure, least, most)


def _environment(part: Part) -> Environment:
    """Where two cues cover a concept, the narrower one gives its weight."""
    id, label, others = part.names()
    cues = []
    for cue in part.parts("cue", "cue"):
        cue.allow("sound", "weight")
        weight = cue.number("weight", 0, 1)
        cues += [(with_narrower(part.ontology, sound), weight) for sound in cue.concepts("sound")]
    if not cues:
        part.fail("ew:cue is missing")
    cues.sort(key=lambda cue: (-len(cue[0]), cue[1]))
    weights = {sound: weight for sounds, weight in cues for sound in sorted(sounds)}
    told = part.text("toldAs") or f"{'an' if label[0].lower() in 'aeiou' else 'a'} {label.lower()}"
    return Environment(id, label, others, told, {sound: w for sound, w in weights.items() if w})


def _situation(rule: Part) -> SituationRule:
    rule.allow("steps", "toldAs")
    id, label, others = rule.names()
    steps = tuple(_step(part, first=not at) for at, part in enumerate(rule.sequence("steps", "step")))
    return SituationRule(id, label, others, rule.text("toldAs") or f"'{label}'", steps)


def _step(part: Part, first: bool) -> Step:
    gaps = () if first else ("minGap", "maxGap")
    part.allow("sound", "stateName", "stateValue", "minConfidence", "minDuration", *gaps)
    sounds = with_narrower(part.ontology, *part.concepts("sound"))
    state, values = part.text("stateName"), frozenset(map(str, part.values("stateValue")))
    if bool(state) != bool(values):
        part.fail("ew:stateName and ew:stateValue go together")
    most_gap = part.number("maxGap", 0, inf, inf if first else None)
    return Step(
        sounds,
        state,
        values,
        part.number("minConfidence", 0, 1, 0),
        part.number("minDuration", 0, inf, 0),
        part.number("minGap", 0, most_gap, -inf),
        most_gap,
    )
