import pytest

from earwitness.agents.understanding.traits import music, sound, speech
from earwitness.agents.understanding.traits.estimates import consensus, estimate
from earwitness.models.classes import INSTRUMENTS, SINGING
from tests.builders import source


def values(estimates):
    return {name: one.value for name, one in estimates.items()}


@pytest.mark.parametrize(
    ("label", "attributes", "expected"),
    [
        ("Engine", {"continuity": "continuous"}, {"action": "idling"}),
        ("Engine", {"continuity": "continuous", "glide": "rising"}, {"action": "revving"}),
        ("Engine", {"continuity": "continuous", "motion": "passing"}, {"action": "running"}),
        ("Dog", {"pitch_hz": 1000}, {"action": "barking", "size": "small"}),
        ("Dog", {"pitch_hz": 690}, {"action": "barking"}),
        ("Knock", {"resonance": "damped"}, {"material": "wood"}),
        ("Hammer", {"resonance": "resonant"}, {"material": "metal or glass"}),
        ("Cat", {"resonance": "resonant"}, {"action": "meowing"}),
    ],
)
def test_a_sound_says_no_more_than_its_attributes_support(ontology, label, attributes, expected):
    one = source("s1", "sound", [(0, 3)], ontology.ground(label)).model_copy(
        update={"attributes": attributes}
    )
    assert values(sound.action(one, ontology, {}) | sound.build(one, ontology)) == expected
    doubtful = one.model_copy(update={"confidence": 0.4})
    assert sound.action(doubtful, ontology, {}) | sound.build(doubtful, ontology) == {}


def test_a_tagger_tells_a_purr_from_a_meow(ontology):
    cat = source("s1", "sound", [(0, 3)], ontology.ground("Cat"))
    assert values(sound.action(cat, ontology, {"Purr": 0.8, "Bark": 0.9})) == {"action": "purring"}


def test_parts_that_disagree_give_no_estimate():
    assert consensus([(estimate(120, 0.9), 1), (estimate(121, 0.9), 1), (None, 1)]).value == 120
    assert consensus([(estimate(120, 0.9), 1), (estimate(90, 0.9), 1)]) is None


def test_a_raised_voice_is_held_against_the_speakers_other_turns():
    turns = speech.loudness({"a": -30, "b": -31, "c": -20})
    assert [turn["loudness"].value for turn in turns.values()] == ["usual", "usual", "raised"]
    assert speech.loudness({"a": -3}) == {}


def test_instruments_in_doubt_fall_back_to_their_family():
    scores = dict.fromkeys([SINGING, *INSTRUMENTS], 0.001) | {
        "Drum kit": 0.99,
        "Double bass": 0.9,
        "Trumpet": 0.35,
        "Trombone": 0.35,
        "French horn": 0.3,
    }
    assert [one.value for one in music.line_up(scores, {})["instruments"]] == [
        "Drum kit",
        "Bass (instrument role)",
        "Brass instrument",
    ]
