"""A description names every salient source, and nothing that the graph lacks."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from earwitness.agents.ontology.description import NOTHING
from earwitness.agents.ontology.reasoning import reason
from earwitness.models.classes import SOUNDS
from earwitness.ontology import rules
from tests.agents.scenes import short_scene, sound
from tests.builders import spans

TELLING = ["Speech", "Speech", "Music", "Shatter", "Walk, footsteps", "Knock", "Dog", "Pig", "Sheep"]
# Words for time, number and doubt, which name no source, place or happening.
PLAIN = """possibly also heard and while near the start end midway in first second half throughout most of
    time now then for a twice times two three four five six seven eight nine at there are weak signs"""


@st.composite
def sources(draw):
    labels = draw(st.lists(st.sampled_from(TELLING) | st.sampled_from(sorted(SOUNDS)), max_size=10))
    labels = [label for n, label in enumerate(labels) if label == "Speech" or label not in labels[:n]]
    return [
        sound(
            label,
            *((start / 10, end / 10) for start, end in draw(spans(300) | st.just([(0, 300)]))),
            id=f"s{n}",
            confidence=draw(st.sampled_from([0.9, 0.6, 0.3])),
            emotion=draw(st.sampled_from([None, "angry", "sad"])) if label == "Speech" else None,
            bands={"1000": draw(st.integers(-60, -20))},
        ).model_copy(update={"saliency": draw(st.none() | st.floats(0, 1))})
        for n, label in enumerate(labels)
    ]


def names_for(source, scene, ontology):
    """The phrases that would name the source."""
    if source.kind == "speech":
        count = sum(one.kind == "speech" for one in scene.sources)
        number = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "10"][count - 1]
        return [f"{number} {'people talk' if count > 1 else 'person talks'}"]
    return [ontology.wording(source.concept).clause, source.concept.short_label.lower()]


def warranted(scene, ontology):
    """Every phrase that something in the graph allows."""
    kinds = {source.id: source.kind for source in scene.sources}
    ties = {(kinds[r.subject], r.predicate, kinds[r.object]) for r in scene.relations}
    masking = {subject for subject, predicate, _ in ties if predicate == "masks"}
    told = {rule.id: rule.told_as for rule in rules.situations(ontology) + rules.settings(ontology)}
    phrases = [name for source in scene.sources for name in names_for(source, scene, ontology)]
    phrases += [told[situation.id] for situation in scene.situations]
    if scene.setting:
        phrases += [f"{hedge} {told[scene.setting.id]}" for hedge in ("it sounds like", "the place may be")]
    for number, speaker in enumerate((s for s in scene.sources if s.kind == "speech"), 1):
        if state := speaker.states.get("emotion"):
            phrases += [f"speaker {number} sounds {state.value}", f"the speaker sounds {state.value}"]
    conditional = {
        "over music": "music" in kinds.values(),
        "in turn": ("speech", "alternates_with", "speech") in ties,
        "at once": ("speech", "during", "speech") in ties,
        "hard to hear while": "sound" in masking,
        "hard to hear under the talk": "speech" in masking,
        "hard to hear under the music": "music" in masking,
    }
    return phrases + [phrase for phrase, holds in conditional.items() if holds]


def unexplained(text, scene, ontology):
    text = text.lower()
    for phrase in sorted(warranted(scene, ontology), key=len, reverse=True):
        text = re.sub(rf"\b{re.escape(phrase.lower())}(?!\w)", " ", text)
    return set(re.findall(r"[a-z]+", text)) - set(PLAIN.split())


@settings(max_examples=300)
@given(sources())
@example(
    [sound("Shatter", (1, 2)), sound("Walk, footsteps", (3, 4)), sound("Pig", (5, 6)), sound("Sheep", (7, 8))]
)
def test_a_description_names_every_source_and_nothing_that_the_graph_lacks(ontology, heard):
    scene = reason(short_scene(heard), ontology)
    if not heard:
        assert scene.description == NOTHING
        return
    for source in heard:  # all of them, and so the salient ones
        assert any(name.lower() in scene.description.lower() for name in names_for(source, scene, ontology))
    assert unexplained(scene.description, scene, ontology) == set()
    clocks = {f"0:{int(situation.start):02}" for situation in scene.situations}
    assert set(re.findall(r"\d+:\d\d", scene.description)) <= clocks


def test_the_property_sees_a_claim_that_the_graph_lacks(ontology):
    scene = reason(short_scene([sound("Dog", (1, 2))]), ontology)
    for claim in (
        "A cat meows.",
        "It sounds like a farm.",
        "There are signs of angry speech.",
        "Hard to hear.",
    ):
        assert unexplained(f"{scene.description} {claim}", scene, ontology)
