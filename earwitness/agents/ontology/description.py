"""Say in plain words what a scene holds, and nothing that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earwitness.audio.spans import join, shared, total
from earwitness.audio.units import STEPS_PER_SECOND, Span
from earwitness.ontology.concepts import Ontology, Wording
from earwitness.scene.nodes import Answer, Source, listed

NOTHING = "Nothing is heard but silence or steady noise."
NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight", 9: "nine"}
SURE = 0.5  # a source less sure than this is only "possibly" there
STRIKING, SURE_OF_FEELING = {"angry", "fearful", "happy", "sad"}, 0.85
BACKDROP = 0.6  # of the lead's time; what sounds for this long joins the lead's sentence
SHORT = 12  # steps; a longer event may hold several barks, so it is not counted as one
BRIEF_RECORDING = 6 * STEPS_PER_SECOND  # has no start, middle and end worth telling apart
SENTENCES = 6  # after the lead; further sounds are only listed


@dataclass(frozen=True)
class Heard:
    wording: Wording
    name: str
    spans: list[Span]
    sure: bool = True
    saliency: float = 0

    def backs(self, lead: "Heard") -> bool:
        return self.sure and shared(self.spans, lead.spans) >= BACKDROP * total(lead.spans)


def describe(
    sources: list[Source], steps: int, ontology: Ontology, diarised: bool, answers: Sequence[Answer] = ()
) -> str:
    """Talk leads. The rest follows by saliency or, in a quick pass, by time."""
    speakers = [source for source in sources if source.kind == "speech"]
    others = sorted(_others(sources, ontology), key=lambda h: (not h.sure, -h.saliency, -total(h.spans)))
    sentences = []
    if speakers:
        talk = Heard(
            _talk(len(speakers), diarised), "speech", join(span for s in speakers for span in s.spans)
        )
        backdrop = [heard for heard in others if heard.backs(talk)][:3]
        sentences.append(_lead(talk, backdrop, steps))
        others = [heard for heard in others if heard not in backdrop]
        sentences += _feelings(speakers)
    for heard in sorted(others[:SENTENCES], key=lambda h: (not h.sure, -h.saliency, h.spans[0])):
        sentences.append(("" if heard.sure else "possibly ") + _clause(heard, steps))
    if rest := others[SENTENCES:]:
        sentences.append("also heard: " + ", ".join(("" if h.sure else "possibly ") + h.name for h in rest))
    sentences += _answers(answers)
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences) or NOTHING


def _answers(answers: Sequence[Answer]) -> Iterator[str]:
    if answers and not any(answer.sources for answer in answers):
        yield "none of these is heard: " + "; ".join(answer.words for answer in answers)
        return
    verdicts = defaultdict(list)
    for answer in answers:
        best = max(answer.sources.values(), default=0)
        verdicts["heard" if best >= SURE else "possibly heard" if best else "not heard"].append(answer.words)
    yield from (f"{verdict}: {'; '.join(words)}" for verdict, words in sorted(verdicts.items()))


def _feelings(speakers: list[Source]) -> Iterator[str]:
    for number, speaker in enumerate(speakers, 1):
        for name, state in listed(speaker.states):
            if name == "emotion" and state.value in STRIKING and state.confidence >= SURE_OF_FEELING:
                yield f"{f'speaker {number}' if len(speakers) > 1 else 'the speaker'} sounds {state.value}"


def _others(sources: list[Source], ontology: Ontology) -> Iterator[Heard]:
    """Unknown sources that would read alike are told together."""
    alike = defaultdict(list)
    for source in sources:
        if source.kind != "speech" and source.concept:
            wording = ontology.wording(source.concept, source.unknown)
            alike[wording, source.name.split(",")[0].lower()].append(source)
    for (wording, name), own in alike.items():
        spans, sure = join(span for s in own for span in s.spans), max(s.confidence for s in own) >= SURE
        yield Heard(wording, name, spans, sure, sum(s.saliency or 0 for s in own))


def _talk(speakers: int, diarised: bool) -> Wording:
    if not diarised:
        return Wording("there is speech", False)
    return Wording(
        "one person talks" if speakers == 1 else f"{NUMBERS.get(speakers, speakers)} people talk", False
    )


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
        count = "twice" if len(spans) == 2 else f"{NUMBERS[len(spans)]} times"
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
