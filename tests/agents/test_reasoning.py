import subprocess
import sys
from datetime import UTC, datetime
from itertools import pairwise, permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.agents.ontology.agent import OntologyAgent
from earwitness.agents.ontology.reasoning import reason
from earwitness.ontology.use_cases import use_case
from earwitness.scene.edits import Grounding, Split
from earwitness.scene.nodes import Concept, Label
from tests.agents.scenes import short_scene, sound, with_turtle
from tests.builders import graph, source, spans

BABY, STEPS, COW, HORN = (
    "Baby cry, infant cry",
    "Walk, footsteps",
    "Cattle, bovinae",
    "Vehicle horn, car horn, honking",
)
RUMBLE, WHISTLE = {"63": -10, "125": -12, "2000": -60}, {"63": -90, "125": -90, "2000": -40}


@pytest.fixture
def inferred(ontology):
    return lambda *sources, **fields: reason(short_scene(list(sources), **fields), ontology)


def ids(scene):
    return [situation.id for situation in scene.situations]


def masks(scene):
    return [(one.subject, one.object) for one in scene.relations if one.predicate == "masks"]


def test_a_louder_sound_in_the_same_bands_masks(inferred):
    scene = inferred(
        sound("Drill", (0, 20), bands=WHISTLE | {"2000": -20}), sound("Clock", (5, 9), bands=WHISTLE)
    )
    assert masks(scene) == [("Drill", "Clock")]
    assert "A clock ticks near the start, hard to hear while a drill runs." in scene.description


@pytest.mark.parametrize(
    ("times", "bands"), [((0, 20), RUMBLE), ((8, 20), WHISTLE | {"2000": -20}), ((0, 20), None)]
)
def test_nothing_masks_from_other_bands_or_times_or_without_levels(inferred, times, bands):
    assert not masks(inferred(sound("Engine", times, bands=bands), sound("Clock", (5, 9), bands=WHISTLE)))


def test_masking_goes_by_the_level_of_the_events_that_meet(inferred):
    drill = sound("Drill", (0, 10), (15, 25), bands=WHISTLE | {"2000": -20})
    events = [e.model_copy(update={"level": db}) for e, db in zip(drill.events, (-45, -17), strict=True)]
    drill = drill.model_copy(update={"events": events})
    assert not masks(inferred(drill, sound("Clock", (5, 9), bands=WHISTLE)))
    assert masks(inferred(drill, sound("Clock", (16, 19), bands=WHISTLE)))


@given(spans(60), spans(60))
def test_each_pair_has_one_relation_in_time(ontology, first, second):
    scene = reason(short_scene([sound("Dog", *first), sound("Cat", *second)], 60), ontology)
    [relation] = scene.relations
    subject, object = (first, second) if relation.subject == "Dog" else (second, first)
    assert (relation.predicate == "after") == (subject[0][0] >= object[-1][1])


def test_cues_that_agree_give_a_setting(inferred):
    scene = inferred(sound(COW, (1, 3)), sound("Cluck", (4, 8)), sound("Rain", (0, 30)))
    assert (scene.setting.id, scene.setting.evidence) == ("ew:Farm", ["Cattle", "Cluck"])
    assert scene.description.endswith("It sounds like a farm.")


def test_a_runner_up_is_a_cue_but_one_source_leaves_the_place_in_doubt(inferred):
    scene = inferred(sound(COW, (1, 3)).model_copy(update={"alternatives": {"Sheep": 0.3}}))
    assert (scene.setting.evidence, scene.description.split(". ")[-1]) == (
        ["Cattle"],
        "The place may be a farm.",
    )


@pytest.mark.parametrize(
    ("labels", "confidence"),
    [([], 1), ([COW], 1), (["Dog", "Crow"], 1), ([COW, "Pig"], 0.25), ([COW, "Pig", HORN, "Siren"], 1)],
)
def test_thin_or_split_evidence_gives_no_setting(inferred, labels, confidence):
    assert inferred(*(sound(label, (1, 3), confidence=confidence) for label in labels)).setting is None


def quarrel(voices=(1, 4), slam=(6, 7), crying=(9, 14), emotion="angry"):
    return sound("Speech", voices, emotion=emotion), sound("Slam", slam, confidence=0.7), sound(BABY, crying)


def test_a_situation_names_its_evidence_and_is_as_sure_as_its_weakest_step(inferred):
    scene = inferred(*quarrel())
    [found] = [one for one in scene.situations if one.id == "ew:Quarrel"]
    assert (found.start, found.end, found.confidence) == (1, 14, 0.7)
    assert found.evidence == ["Speeche1", "Slame1", "Baby crye1"]
    assert scene.description.endswith(
        "At 0:01 there are signs of a quarrel (raised voices, a bang, then crying)."
    )
    assert "angry" not in scene.description


def test_only_one_order_of_the_same_sounds_is_a_quarrel(inferred):
    times = ((1, 4), (6, 7), (9, 14))
    assert [order for order in permutations(times) if "ew:Quarrel" in ids(inferred(*quarrel(*order)))] == [
        times
    ]


@pytest.mark.parametrize("change", [{"emotion": "calm"}, {"emotion": None}, {"crying": (27.1, 29)}])
def test_a_calm_voice_or_a_long_gap_is_no_quarrel(inferred, change):
    assert "ew:Quarrel" not in ids(inferred(*quarrel(**change)))


def test_no_event_is_evidence_twice(inferred):
    scene = inferred(sound("Shatter", (1, 2), (61, 62)), sound(STEPS, (3, 4), (5, 6), (64, 66)), seconds=70)
    assert [one.evidence for one in scene.situations] == [["Shattere1", "Walke1"], ["Shattere2", "Walke3"]]
    assert "Twice, first at 0:01, there are signs of a break-in" in scene.description


def test_a_doubtful_situation_is_hedged_and_a_persons_label_is_sure(inferred):
    glass, steps = sound("Shatter", (1, 2), confidence=0.45), sound(STEPS, (3, 4))
    assert "weak signs of a break-in" in inferred(glass, steps).description
    event = glass.events[0].model_copy(update={"label": Label(at=datetime(2024, 1, 1, tzinfo=UTC))})
    assert inferred(glass.model_copy(update={"events": [event]}), steps).situations[0].confidence == 0.9


@pytest.fixture(scope="module")
def gapped():
    return with_turtle("""
        ew:Gapped a ew:SituationRule ; skos:prefLabel "Gapped" ; ew:steps (
            [ ew:sound "Cat" ; ew:minDuration 2 ] [ ew:sound "Pig" ; ew:minGap 1 ; ew:maxGap 6 ]
            [ ew:sound "Cat", "Owl" ; ew:maxGap 3 ] ) .""")


@given(st.lists(spans(40), min_size=3, max_size=3))
def test_matching_agrees_with_trying_every_sequence(gapped, times):
    cat, pig, owl = sources = [sound(n, *own) for n, own in zip(("Cat", "Pig", "Owl"), times, strict=True)]
    valid = [
        [a.id, b.id, c.id]
        for a, b, c in product(cat.events, pig.events, cat.events + owl.events)
        if a.end - a.start >= 2 and 1 <= b.start - a.end <= 6 and b.start < c.start <= b.end + 3
    ]
    found = [one.evidence for one in reason(short_scene(sources, 40), gapped).situations]
    assert bool(found) == bool(valid)
    assert all(evidence in valid for evidence in found)


def test_every_quarrel_of_a_long_recording_is_found_once(ontology):
    starts, labels = range(0, 3600, 60), enumerate(("Speech", "Shatter", BABY))
    sources = [sound(n, *((s + 4 * at, s + 4 * at + 3) for s in starts), emotion="angry") for at, n in labels]
    found = reason(short_scene(sources, 3600), ontology).situations
    assert [one.start for one in found if one.id == "ew:Quarrel"] == list(starts)


def test_a_concept_that_the_ontology_lacks_is_only_told(inferred):
    zipper = source("s1", "sound", [(1, 2)], Concept(id="ew:own:a%20zip", label="a zip"))
    assert inferred(zipper, use_case="gone").description == "A zip is heard near the start."


def test_reasoning_again_follows_the_sources(inferred, ontology):
    scene = inferred(*quarrel(), use_case="home care")
    assert reason(scene, ontology) == scene
    assert [hit.label for hit in scene.hits] == ["Quarrel", BABY]
    assert not reason(scene.model_copy(update={"sources": scene.sources[1:2]}), ontology).hits


def concluded(sources, agent):
    scene = graph()
    for edit in (Split("sounds", sources, {}), *(Grounding(s.id, 1, s.concept) for s in sources)):
        scene.apply(edit, edit.agent)
    assert all(scene.apply(edit, agent.name) for edit in agent.step(scene))
    assert not any(scene.apply(edit, agent.name) for edit in agent.step(scene))
    return scene.snapshot("compact")


def test_a_use_case_narrows_the_scene_and_lists_its_hits(ontology):
    agent = OntologyAgent(ontology, use_case=use_case("outdoor security", ontology))
    voices = sound("Speech", (1, 4), emotion="angry"), sound("Speech", (5, 8), id="other", emotion="calm")
    scene = concluded([*voices, sound("Bark", (9, 10), (12, 13)), sound("Rain", (0, 30))], agent)
    assert ([s.id for s in scene.sources], scene.use_case) == (["Speech", "Bark"], "outdoor security")
    assert [hit.label for hit in scene.hits] == ["Angry speech", "Bark", "Bark"]
    assert all(first.start <= second.start for first, second in pairwise(scene.hits))
    assert reason(scene, ontology) == scene
    quiet = concluded([sound("Rain", (0, 30))], agent)
    assert quiet.description == "Nothing that bears on outdoor security is heard."


def test_the_agent_and_a_stored_scene_reason_alike(garage, ontology):
    assert reason(garage, ontology) == garage
    assert all(event.level is not None for _, event in garage.timeline())


def test_reasoning_loads_no_torch():
    code = "import sys, earwitness.agents.ontology.reasoning; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
