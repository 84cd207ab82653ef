"""Put a scene's setting and situations into words, no surer than their evidence."""

from collections import defaultdict
from collections.abc import Iterator

from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rulebook import settings, situations
from earwitness.scene.findings import Situation
from earwitness.scene.scene import Scene

NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight", 9: "nine"}
# Set by judgement.
SURE = 0.5  # a source or a situation that is less sure than this is only "possibly" there
SURE_OF_PLACE = 0.8  # two clear cues and no rival give more


def tell_findings(scene: Scene, ontology: Ontology) -> Iterator[str]:
    told = {place.id: place.told_as for place in settings(ontology)}
    told |= {rule.id: rule.told_as for rule in situations(ontology)}
    if setting := scene.setting:
        sure = setting.confidence >= SURE_OF_PLACE and len(setting.evidence) > 1
        hedge = "it sounds like" if sure else "the place may be"
        yield f"{hedge} {told[setting.id]}"
    for id, own in _worth_telling(scene.situations).items():
        signs = "signs" if max(one.confidence for one in own) >= SURE else "weak signs"
        when = (
            f"{times(len(own))}, first at {_clock(own[0].start)},"
            if own[1:]
            else f"at {_clock(own[0].start)}"
        )
        yield f"{when} there are {signs} of {told[id]}"


def times(count: int) -> str:
    return "twice" if count == 2 else f"{NUMBERS.get(count, count)} times"


def _worth_telling(found: list[Situation]) -> dict[str, list[Situation]]:
    """By rule. One whose events are all part of longer situations is told by those."""
    longest, by_rule = defaultdict[str, int](int), defaultdict(list)
    for one in found:
        by_rule[one.id].append(one)
        for event in one.evidence:
            longest[event] = max(longest[event], len(one.evidence))
    return {
        id: own
        for id, own in by_rule.items()
        if any(longest[event] == len(one.evidence) for one in own for event in one.evidence)
    }


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
