import pytest
from hypothesis import given

from earwitness.agents.ontology.relations import relate
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.edits import (
    Description,
    Grounding,
    Naming,
    Narrowing,
    Portrayal,
    Relating,
    Split,
    Transcript,
)
from earwitness.scene.nodes import Estimate, Relation
from earwitness.scene.scene import Scene
from tests.builders import graph, source, sources

SURE = Estimate(value=120, confidence=0.9)


def apply(scene, *edits):
    return [scene.apply(edit, edit.agent) for edit in edits]


def edits_for(found):
    return [
        Split("recording", found, {}),
        *(Naming(s.id, 1, "x") for s in found),
        *(Transcript(s.id, 1, {s.events[0].id: "hello"}) for s in found),
        *(Grounding(s.id, 1, s.concept) for s in found),
        *(Portrayal(s.id, 1, {"a": [SURE]}, {"b": SURE}, {s.events[0].id: {"c": SURE}}) for s in found),
        Relating("scene", relate(found, shipped_ontology())),
        Description("scene", "Words."),
    ]


@given(sources())
def test_applying_edits_again_changes_nothing(found):
    scene = graph(1)
    assert all(apply(scene, *edits_for(found)))
    once = scene.snapshot("compact")
    assert not any(apply(scene, *edits_for(found)))
    assert scene.snapshot("compact") == once
    assert len(once.trace) == len(edits_for(found))
    assert len(once.relations) == len(found) * (len(found) - 1) // 2


@given(sources())
def test_a_scene_survives_its_file(found):
    scene = graph(1)
    apply(scene, *edits_for(found))
    assert Scene.model_validate_json(scene.snapshot("compact").model_dump_json()) == scene.snapshot("compact")


def test_a_new_split_makes_results_stale_and_late_ones_are_dropped():
    scene = graph(1)
    apply(scene, Split("recording", [source("s1", "sound", [(0, 1)])], {}), Naming("s1", 1, "Dog"))
    assert scene.sources_needing(Naming) == []
    apply(scene, Split("sounds", [source("s1", "sound", [(0, 1), (2, 3)])], {}))
    assert [s.id for s in scene.sources_needing(Naming)] == ["s1"]
    assert apply(scene, Naming("s1", 1, "Cat"), Naming("s1", 2, "Dog")) == [False, True]
    assert scene.result(Naming, "s1").label == "Dog"


def test_only_its_own_agent_may_make_an_edit():
    with pytest.raises(ValueError, match="may not"):
        graph(1).apply(Description("scene", "Words."), "understanding")


def test_a_relation_needs_both_its_sources():
    with pytest.raises(ValueError, match="no such sources"):
        apply(graph(1), Relating("scene", [Relation(subject="s1", predicate="after", object="s2")]))


@given(sources())
def test_narrowing_keeps_some_sources_and_only_their_relations(found):
    scene, kept = graph(1), {one.id for one in found[::2]}
    apply(scene, Split("recording", found, {}), Relating("scene", relate(found, shipped_ontology())))
    apply(scene, Narrowing("scene", frozenset(kept)))
    assert {one.id for one in scene.sources} == set(kept)
    assert all({relation.subject, relation.object} <= set(kept) for relation in scene.relations)
