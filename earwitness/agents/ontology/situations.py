"""Find the sequences of events that the situations' rules describe, and a use case's hits."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from earwitness.agents.ontology.evidence import label_of, sureness
from earwitness.ontology.rulebook import SituationRule, Step
from earwitness.ontology.use_cases import UseCase
from earwitness.scene.findings import Hit, Situation
from earwitness.scene.nodes import Event, Source, listed

EPSILON = 1e-6  # seconds, for sums of decimal times


class Chain(NamedTuple):
    """Events that fit a rule's first steps. It is as sure as its weakest."""

    sure: float
    events: tuple[Event, ...]


def find_situations(sources: list[Source], rules: list[SituationRule]) -> list[Situation]:
    found = [situation for rule in rules for situation in _matches(sources, rule)]
    return sorted(found, key=lambda one: (one.start, one.end, one.id))


def find_hits(sources: list[Source], situations: list[Situation], case: UseCase) -> list[Hit]:
    hits = [
        Hit(label=s.name, start=e.start, end=e.end, confidence=round(sureness(s, e), 3), evidence=[e.id])
        for s in sources
        if label_of(s) in case.sounds
        for e in s.events
    ]
    hits += [Hit(**one.model_dump(exclude={"id"})) for one in situations if one.id in case.situations]
    return sorted(hits, key=lambda hit: (hit.start, hit.end))


def _matches(sources: list[Source], rule: SituationRule) -> Iterator[Situation]:
    """The surest come first, and no event is evidence twice."""
    chains, used = _fitting(sources, rule.steps[0]), set[str]()
    for step in rule.steps[1:]:
        chains = list(_extended(chains, _fitting(sources, step), step)) if chains else []
    for sure, events in sorted(chains, key=lambda chain: -chain.sure):
        if used.isdisjoint(ids := [event.id for event in events]):
            used.update(ids)
            start, end = events[0].start, max(event.end for event in events)
            yield Situation(
                id=rule.id, label=rule.label, start=start, end=end, confidence=round(sure, 3), evidence=ids
            )


def _fitting(sources: list[Source], step: Step) -> list[Chain]:
    """The events that could be this step, in order of time."""
    found = []
    for source in sources:
        for event in source.events if label_of(source) in step.sounds else ():
            sure = min(sureness(source, event), _in_state(source, event, step))
            if (
                sure
                and sure >= step.least_confidence
                and event.end - event.start + EPSILON >= step.least_duration
            ):
                found.append(Chain(sure, (event,)))
    return sorted(found, key=lambda chain: chain.events[0].start)


def _in_state(source: Source, event: Event, step: Step) -> float:
    """Speech and music have states for each event, and a sound has them as a whole."""
    if not step.state:
        return 1
    states = listed(source.states | event.states if source.kind == "sound" else event.states)
    return max(
        (s.confidence for name, s in states if name == step.state and str(s.value) in step.values), default=0
    )


def _extended(chains: list[Chain], nexts: list[Chain], step: Step) -> Iterator[Chain]:
    """One sweep through time, in which each event carries on the surest chain that is open, or the latest."""

    def opens(chain: Chain) -> float:
        last = chain.events[-1]
        return max(last.start + EPSILON, last.end + step.least_gap - EPSILON)

    waiting, heap = sorted(chains, key=opens, reverse=True), list[tuple[float, int, Chain]]()
    for sure, (event,) in nexts:
        while waiting and opens(waiting[-1]) <= event.start:
            chain = waiting.pop()
            heapq.heappush(heap, (-chain.sure, len(waiting), chain))
        while heap and heap[0][2].events[-1].end + step.most_gap + EPSILON < event.start:
            heapq.heappop(heap)
        if heap:
            best = heap[0][2]
            yield Chain(min(best.sure, sure), (*best.events, event))
