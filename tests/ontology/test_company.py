from types import SimpleNamespace

import numpy as np
import pytest

from earwitness.agents.decomposition.agent import DecompositionAgent
from earwitness.agents.ontology.agent import OntologyAgent
from earwitness.agents.ontology.priors import EARSHOT, favour
from earwitness.models.classes import NOTHING, SOUNDS
from earwitness.ontology.changes import Change
from earwitness.ontology.company import company, learn_company, priors_key
from earwitness.scene.edits import Verdicts
from earwitness.scene.options import Options
from tests.agents.scenes import with_turtle
from tests.builders import graph, heard

PONDS = [{"Frog", "Train"}, {"Rain"}, {"Clock"}, {"Cough", "a zip"}]


def learnt(scenes, ontology):
    added, removed = learn_company(scenes, ontology)
    return ontology.changed([Change(added=added, removed=removed)])


def test_company_comes_from_environments_and_from_audioset(ontology):
    weights = company(ontology)
    assert weights["Pig"]["Sheep"] == weights["Sheep"]["Pig"] == weights["Rain"]["Thunder"] == 1
    assert "Toilet flush" not in weights["Pig"]


def test_priors_can_bear_on_every_trained_sound(ontology):
    assert all(ontology.qualities(name) for name in SOUNDS)


def test_a_small_library_says_nothing_and_a_large_one_more(ontology):
    assert learn_company(PONDS * 3, ontology) == learn_company([], ontology) == ("", "")
    some, many = (company(learnt(PONDS * count, ontology))["Frog"]["Train"] for count in (15, 500))
    assert 0 < some < many


def test_sounds_that_meet_by_chance_are_no_company(ontology):
    rng = np.random.default_rng(0)
    scenes = [set(rng.choice(list(SOUNDS)[:20], 3)) for _ in range(5000)]
    assert learn_company(scenes, ontology) == ("", "")


def test_learning_again_replaces_only_what_was_learnt(ontology):
    once = learnt(PONDS * 50, ontology)
    assert learn_company(PONDS * 50, once) == ("", "")
    assert priors_key(once) != priors_key(ontology)
    assert company(learnt([], once)) == company(ontology)


def test_the_key_ignores_what_cannot_change_a_name(ontology):
    rule = 'ew:X a ew:SituationRule ; skos:prefLabel "X" ; ew:steps ( [ ew:sound "Dog" ] ) .'
    assert priors_key(with_turtle(rule).extended({"my hen": "Cluck"})) == priors_key(ontology)
    assert priors_key(with_turtle('ew:Farm ew:cue [ ew:sound "Owl" ; ew:weight 1 ] .')) != priors_key(
        ontology
    )


def test_company_tips_a_doubtful_name_but_makes_no_sound_likelier(ontology):
    doubtful = heard("b1", (0, 10), {"Snoring": 0.45, "Pig": 0.35, NOTHING: 0.2})
    near, far = (heard("b2", (at, at + 10), {"Sheep": 0.9}) for at in (50, 20 + EARSHOT))
    tipped = doubtful.favouring(favour([doubtful, near], ontology)["b1"])
    assert tipped.name == "Pig"
    assert (tipped.odds[NOTHING], sum(tipped.odds.values())) == (0.2, pytest.approx(1))
    assert favour([doubtful, far], ontology) == {}


@pytest.mark.parametrize(
    ("priors", "taught", "name"), [(True, (), "Pig"), (False, (), "Snoring"), (True, ("Snoring",), "Snoring")]
)
def test_company_reaches_the_sources_unless_it_is_off_or_a_person_knows_better(
    ontology, priors, taught, name
):
    scene = graph()
    scene.options = Options(priors=priors)
    bouts = [heard("b1", (0, 10), {"Snoring": 0.55, "Pig": 0.45}), heard("b2", (50, 60), {"Sheep": 0.9})]
    scene.apply(Verdicts("sounds", bouts), "understanding")
    for edit in OntologyAgent(ontology).step(scene):
        scene.apply(edit, "ontology")
    split = DecompositionAgent(None, SimpleNamespace(labels=taught))._gather(scene)
    assert list(split.cues.values()) == [name, "Sheep"]
