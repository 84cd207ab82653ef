import pytest

from earwitness.agents.ontology.description import NOTHING
from earwitness.agents.ontology.reasoning import reason
from earwitness.agents.ontology.relations import relate
from tests.agents.scenes import short_scene
from tests.builders import source

KINDS = {"Speech": "speech", "Music": "music"}
TALK = [("Speech", [(1, 8), (15, 22)]), ("Speech", [(9, 14), (23, 29)])]


def told(sources, ontology):
    return reason(short_scene(sources), ontology).description


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ([], NOTHING),
        (
            [*TALK, ("Music", [(0, 30)]), ("Engine", [(2, 30)]), ("Dog", [(25, 25.5), (27, 27.4)])],
            "Two people talk in turn over music while an engine runs. A dog barks twice near the end.",
        ),
        (
            [("Speech", [(1, 9)]), ("Music", [(16, 30)])],
            "One person talks near the start. Music plays in the second half.",
        ),
        ([("Dog", [(2, 6), (22, 26)])], "A dog barks for a while."),
        (
            [("Rain", [(0, 30)]), ("Knock", [(1, 2), (14, 15), (25, 26)])],
            "Rain falls throughout. Someone knocks now and then.",
        ),
        ([*TALK, ("Siren", [(0, 30)], 0.3)], "Two people talk in turn. Possibly a siren wails throughout."),
        ([(None, [(12, 15)])], "An unidentified sound is heard midway."),
    ],
)
def test_the_description_claims_only_what_the_scene_holds(ontology, heard, expected):
    named = [
        source(f"s{n}", KINDS.get(label, "sound"), times, ontology.ground(label), *confidence)
        for n, (label, times, *confidence) in enumerate(heard)
    ]
    assert told(named, ontology) == expected


def test_a_crowded_scene_still_mentions_every_sound(ontology):
    labels = ["Dog", "Cat", "Pig", "Sheep", "Frog", "Crow", "Rain", "Wind"]
    named = [source(label, "sound", [(0, 9 - n)], ontology.ground(label)) for n, label in enumerate(labels)]
    assert "Also heard: rain, wind." in told(named, ontology)


def test_the_most_salient_sound_is_told_first(ontology):
    rain = source("s1", "sound", [(0, 30)], ontology.ground("Rain")).model_copy(update={"saliency": 0.1})
    beast = source("s2", "sound", [(26, 28)], ontology.ground("Animal"))
    beast = beast.model_copy(update={"saliency": 0.6, "unknown": True})
    assert beast.name == "Unknown (animal)"
    expected = "An unidentified animal is heard near the end. Rain falls throughout."
    assert told([rain, beast], ontology) == expected


@pytest.mark.parametrize(
    ("guesses", "label"),
    [
        ({"Pig": 0.25, "Sheep": 0.2, "Cluck": 0.2, "Dog": 0.1}, "Livestock, farm animals, working animals"),
        ({"Pig": 0.25, "Crow": 0.2, "Dog": 0.2}, "Animal"),
        ({"Pig": 0.25, "Rain": 0.25, "Drill": 0.25}, "Unknown sound"),
        ({}, "Unknown sound"),
    ],
)
def test_an_unknown_sound_gets_the_nearest_concept_that_covers_the_guesses(ontology, guesses, label):
    assert ontology.cover(guesses).label == label


@pytest.mark.parametrize(
    ("other", "predicate"),
    [([(1, 3)], "during"), ([(3, 7)], "overlaps"), ([(6, 9)], "alternates_with"), ([(15, 20)], "after")],
)
def test_relations_follow_the_events(ontology, other, predicate):
    [relation] = relate([source("a", "speech", [(0, 5), (10, 15)]), source("b", "sound", other)], ontology)
    assert (relation.subject, relation.predicate, relation.object) == ("b", predicate, "a")
