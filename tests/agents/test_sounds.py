"""The rounds that split, review and gather sounds."""

import numpy as np
import pytest

from earwitness.agents.decomposition.events import find_events, sound_events, with_leftovers
from earwitness.agents.decomposition.gathering import gather
from earwitness.agents.decomposition.sounds import first_leads
from earwitness.agents.interpretation.review import Reviewer
from earwitness.agents.ontology.priors import expect
from earwitness.audio.spans import join, total
from earwitness.models.classes import ANY_SOUND, DETECTED, MUSIC, NOTHING, SOUNDS
from earwitness.scene.bouts import LONGEST, Lead, standing
from earwitness.scene.nodes import KINDS
from tests.builders import heard, track


def scores(*stretches):
    table = np.zeros((300, len(DETECTED)), np.float32)
    for output, (start, end), score in stretches:
        table[start:end, DETECTED.index(output)] = score
    return table


def reviewer(bouts, *stretches, expected=()):
    return Reviewer(bouts, track(scores(*stretches), len(DETECTED)), list(expected))


def test_a_long_sound_is_split_whole_into_bouts_that_fit():
    leads = first_leads({"Rain": [(0, 1000)], "Dog": [(10, 15), (22, 30), (200, 205)]})
    assert [lead.spans for lead in leads if lead.cue == "Dog"] == [((10, 15), (22, 30)), ((200, 205),)]
    assert join(lead.extent for lead in leads if lead.cue == "Rain") == [(0, 1000)]
    assert max(total([lead.extent]) for lead in leads) <= LONGEST


def test_the_residue_is_what_sounds_outside_the_bouts():
    bouts = [heard("b1", (10, 30), {"Dog": 0.9}), heard("b2", (100, 120), {NOTHING: 0.9})]
    review = reviewer(bouts, *((ANY_SOUND, span, 0.95) for span in [(10, 30), (100, 120), (200, 220)]))
    assert [lead.spans for lead in review.residue([(0, 150)])] == [((100, 120),)]


def test_neighbours_that_may_share_a_name_are_tried_as_one():
    halves = [
        heard("b1", (10, 30), {"Pig": 0.5, "Frog": 0.4}),
        heard("b2", (32, 50), {"Crow": 0.5, "Frog": 0.4}),
    ]
    stranger = heard("b3", (52, 60), {"Rain": 0.9})
    assert list(reviewer([*halves, stranger]).stems()) == [Lead(((10, 30), (32, 50)), "Frog", ("b1", "b2"))]


@pytest.mark.parametrize(("name", "goes_on"), [("Rain", True), ("Shatter", False)])
def test_priors_stretch_a_sound_that_usually_goes_on(ontology, name, goes_on):
    bouts, faint = [heard("b1", (20, 50), {name: 0.9})], (name, (20, 70), 0.1)
    assert not list(reviewer(bouts, faint).stems())
    leads = reviewer(bouts, faint, expected=expect(bouts, ontology)).stems()
    assert list(leads) == [Lead(((20, 70),), name, ("b1",))] * goes_on


def test_priors_question_a_doubtful_bout_amid_a_sure_sound(ontology):
    bouts = [heard("b1", (0, 60), {"Rain": 0.9}), heard("b2", (60, 120), {"Fire": 0.45, "Rain": 0.3})]
    assert list(reviewer(bouts, expected=expect(bouts, ontology)).stems()) == [
        Lead(((60, 120),), "Rain", ("b2",))
    ]


def test_a_second_try_stands_only_if_it_does_as_well():
    tries = [
        heard("b1", (0, 20), {"Dog": 0.8}),
        heard("b2", (0, 40), {"Dog": 0.4}, ("b1",)),
        heard("b3", (50, 70), {"Pig": 0.4}),
        heard("b4", (50, 70), {"Frog": 0.9}, ("b3",)),
    ]
    assert [one.bout.id for one in standing(tries)] == ["b1", "b4"]


def test_repeats_are_one_source_and_doubt_is_no_name():
    unsure = {"Pig": 0.1, "Sheep": 0.1}
    groups = gather(
        [
            heard("b1", (0, 20), {"Dog": 0.9}),
            heard("b2", (30, 50), unsure),
            heard("b3", (60, 80), {NOTHING: 0.8}),
            heard("b4", (90, 110), {ANY_SOUND: 0.9}, embedding=(0, 1)),
            heard("b5", (120, 140), unsure, embedding=(1, 0.1)),
            heard("b6", (250, 270), {"Dog": 0.6}),
        ]
    )
    found = [(name, [one.bout.id for one in own]) for name, own in groups]
    assert found == [("Dog", ["b1", "b6"]), (ANY_SOUND, ["b2", "b5"]), (ANY_SOUND, ["b4"])]


@pytest.mark.parametrize(("embedding", "names"), [((1, 0.1), ["Engine"]), ((0, 1), ["Engine", "Helicopter"])])
def test_an_unbroken_sound_keeps_its_name(embedding, names):
    middle = heard("b2", (50, 100), {"Helicopter": 0.5, "Engine": 0.3}, embedding=embedding)
    bouts = [heard("b1", (0, 50), {"Engine": 0.8}), middle, heard("b3", (100, 150), {"Engine": 0.7})]
    assert [name for name, _ in gather(bouts)] == names


def test_the_quick_pass_gives_a_faint_repeat_to_its_source_and_the_rest_to_none():
    spans = (10, 30), (100, 120), (200, 220)
    table = scores(
        *((ANY_SOUND, span, 0.95) for span in spans), ("Dog", spans[0], 0.9), ("Dog", spans[1], 0.25)
    )
    column = dict(zip(DETECTED, table.T, strict=True))
    assert with_leftovers(sound_events(column), column) == {"Dog": [(9, 31), spans[1]], ANY_SOUND: [spans[2]]}


def test_what_the_detector_takes_a_taught_sound_for_gives_way():
    table = scores((MUSIC, (10, 50), 0.9), ("Siren", (12, 48), 0.9), ("Dog", (100, 120), 0.9))
    taught = {"our ringtone": scores((MUSIC, (5, 55), 0.9)).max(axis=1)}
    found = find_events(dict(zip(DETECTED, table.T, strict=True)), taught, KINDS, quick=False)
    assert found == {"Dog": [(99, 121)], "our ringtone": [(10, 50)]}


def test_each_name_has_its_own_threshold():
    named = [gather([heard("b1", (0, 20), {name: 0.3})])[0][0] != ANY_SOUND for name in SOUNDS]
    assert any(named)
    assert not all(named)
