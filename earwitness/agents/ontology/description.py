"""Say in plain words what a scene holds, and nothing that it lacks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from earwitness.agents.ontology.evidence import labelled
from earwitness.agents.ontology.telling import NUMBERS, SURE, tell_findings, times
from earwitness.audio.spans import join, shared, total
from earwitness.audio.units import STEPS_PER_SECOND, Span
from earwitness.ontology.concepts import Ontology, Wording
from earwitness.scene.nodes import Answer, Concept, Relation, Source, listed
from earwitness.scene.scene import Scene

NOTHING = "Nothing is heard but silence or steady noise."
STRIKING, SURE_OF_FEELING = {"angry", "fearful", "happy", "sad"}, 0.85
BACKDROP = 0.6  # of the lead's time; what sounds for this long joins the lead's sentence
SHORT = 12  # steps; a longer event may hold several barks, so it is not counted as one
BRIEF_RECORDING = 6 * STEPS_PER_SECOND  # has no start, middle and end worth telling apart
SENTENCES = 6  # after the lead; further sounds are only listed
MASKINGS = 2  # that are told
UNDER = {"speech": "under the talk", "music": "under the music"}


@dataclass(frozen=True)
class Heard:
    """The sources that one clause tells of."""

    wording: Wording
    name: str
    spans: list[Span]
    ids: frozenset[str]
    sure: bool = True
    saliency: float = 0

    def backs(self, lead: "Heard") -> bool:
        return self.sure and shared(self.spans, lead.spans) >= BACKDROP * total(lead.spans)


def describe(scene: Scene, ontology: Ontology) -> str:
    """The sources come first, then what is inferred from them, then what was asked."""
    sentences = [*_sources(scene, ontology), *tell_findings(scene, ontology), *_answers(scene.answers)]
    if scene.use_case and not scene.sources:
        sentences.append(f"nothing that bears on {scene.use_case} is heard")
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences) or NOTHING


def _sources(scene: Scene, ontology: Ontology) -> Iterator[str]:
    """Talk leads. The rest follows by saliency or, in a quick pass, by time."""
    steps = math.ceil(scene.recording.duration * STEPS_PER_SECOND - 1e-6)
    speakers = [source for source in scene.sources if source.kind == "speech"]
    others = sorted(
        _others(scene.sources, ontology), key=lambda h: (not h.sure, -h.saliency, -total(h.spans))
    )
    talk = [_talk(speakers, scene)] if speakers else []
    masked = dict(islice(_maskings([*talk, *others], scene.relations), MASKINGS))
    for lead in talk:
        backdrop = [heard for heard in others if heard.backs(lead) and heard.ids not in masked][:3]
        if lead.ids in masked:
            backdrop = []
        yield _lead(lead, backdrop, steps) + masked.get(lead.ids, "")
        others = [heard for heard in others if heard not in backdrop]
        yield from _feelings(speakers, {id for one in scene.situations for id in one.evidence})
    for heard in sorted(others[:SENTENCES], key=lambda h: (not h.sure, -h.saliency, h.spans[0])):
        yield ("" if heard.sure else "possibly ") + _clause(heard, steps) + masked.get(heard.ids, "")
    if rest := others[SENTENCES:]:
        yield "also heard: " + ", ".join(("" if h.sure else "possibly ") + h.name for h in rest)


def _maskings(heard: list[Heard], relations: list[Relation]) -> Iterator[tuple[frozenset[str], str]]:
    """The sources of a clause that are all masked by those of one other, with the words that say so."""
    masks = {(one.subject, one.object) for one in relations if one.predicate == "masks"}
    sure = [one for one in heard if one.sure and masks]
    for weak in sure:
        for strong in sure:
            if strong != weak and all(any((a, b) in masks for a in strong.ids) for b in weak.ids):
                under = UNDER.get(strong.name, f"while {strong.wording.clause}")
                yield weak.ids, f", hard to hear {under}"
                break


def _answers(answers: Sequence[Answer]) -> Iterator[str]:
    if answers and not any(answer.sources for answer in answers):
        yield "none of these is heard: " + "; ".join(answer.words for answer in answers)
        return
    verdicts = defaultdict(list)
    for answer in answers:
        best = max(answer.sources.values(), default=0)
        verdicts["heard" if best >= SURE else "possibly heard" if best else "not heard"].append(answer.words)
    yield from (f"{verdict}: {'; '.join(words)}" for verdict, words in sorted(verdicts.items()))


def _feelings(speakers: list[Source], evidence: set[str]) -> Iterator[str]:
    """A lone speaker who is part of a situation is told of there."""
    if len(speakers) == 1 and any(event.id in evidence for event in speakers[0].events):
        return
    for number, speaker in enumerate(speakers, 1):
        for name, state in listed(speaker.states):
            if name == "emotion" and state.value in STRIKING and state.confidence >= SURE_OF_FEELING:
                nameless = f"speaker {number}" if len(speakers) > 1 else "the speaker"
                yield f"{speaker.speaker or nameless} sounds {state.value}"


def _others(sources: list[Source], ontology: Ontology) -> Iterator[Heard]:
    """Unknown sources that would read alike are told together."""
    alike = defaultdict(list)
    for source in sources:
        if source.kind != "speech" and source.concept:
            wording = _wording(source.concept, source.unknown, ontology)
            alike[wording, source.name.split(",")[0].lower()].append(source)
    for (wording, name), own in alike.items():
        spans, ids = join(span for s in own for span in s.spans), frozenset(s.id for s in own)
        sure = any(labelled(s) or s.confidence >= SURE for s in own)
        yield Heard(wording, name, spans, ids, sure, sum(s.saliency or 0 for s in own))


def _wording(concept: Concept, unknown: bool, ontology: Ontology) -> Wording:
    """Words that were only listened for are no concept of the ontology."""
    if concept.label in ontology.nodes:
        return ontology.wording(concept, unknown)
    return Wording(f"{concept.label} is heard", False)


def _talk(speakers: list[Source], scene: Scene) -> Heard:
    ids, (who, count) = frozenset(speaker.id for speaker in speakers), _who(speakers)
    ties = [r.predicate for r in scene.relations if r.subject in ids and r.object in ids]
    clause = f"{who} talks" if count == 1 else f"{who} talk"
    if scene.depth != "scene":
        clause = "there is speech"
    elif count > 1 and "alternates_with" in ties and not {"during", "overlaps"} & set(ties):
        clause += " in turn"
    elif "during" in ties and count == 2:
        clause += " at once"
    return Heard(Wording(clause, False), "speech", join(span for s in speakers for span in s.spans), ids)


def _who(speakers: list[Source]) -> tuple[str, int]:
    """With how many they are. Speakers who have been given one name are one person."""
    names = list(dict.fromkeys(speaker.speaker for speaker in speakers if speaker.speaker))
    rest, other = sum(not speaker.speaker for speaker in speakers), "other " * bool(names)
    nameless = f"one {other}person" if rest == 1 else f"{NUMBERS.get(rest, rest)} {other}people"
    *first, last = [*names, nameless] if rest else names
    return " and ".join(filter(None, (", ".join(first), last))), len(names) + rest


def _lead(talk: Heard, backdrop: list[Heard], steps: int) -> str:
    place = _place(talk.spans, steps)
    words = [talk.wording.clause, place]
    if any(heard.name == "music" for heard in backdrop):
        words.append("over music")
    if clauses := [heard.wording.clause for heard in backdrop if heard.name != "music"]:
        words.append("while " + " and ".join(clauses))
    return " ".join(filter(None, words))


def _clause(heard: Heard, steps: int) -> str:
    spans, count = heard.spans, ""
    if (
        heard.wording.countable
        and len(spans) in NUMBERS
        and all(end - start <= SHORT for start, end in spans)
    ):
        count = times(len(spans))
    when = _place(spans, steps) or ("" if count else _extent(spans, steps))
    return " ".join(filter(None, (heard.wording.clause, count, when)))


def _place(spans: list[Span], steps: int) -> str:
    """Where the spans lie, if they keep to one part of the recording."""
    first, last = spans[0][0] / steps, spans[-1][1] / steps
    places = {
        "near the start": last <= 0.35,
        "near the end": first >= 0.65,
        "midway": first >= 0.3 and last <= 0.7,
        "in the first half": last <= 0.55,
        "in the second half": first >= 0.45,
    }
    return next((place for place, holds in places.items() if holds and steps > BRIEF_RECORDING), "")


def _extent(spans: list[Span], steps: int) -> str:
    share = total(spans) / steps
    extents = {
        "throughout": share >= 0.9,
        "most of the time": share >= 0.6,
        "now and then": len(spans) > 2,
        "for a while": share >= 0.2,
    }
    return next((extent for extent, holds in extents.items() if holds and steps > BRIEF_RECORDING), "")
