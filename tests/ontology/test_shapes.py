import pytest
from hypothesis import given, settings
from rdflib import PROV, RDF, Graph, Literal

import earwitness
from earwitness.agents.ontology.reasoning import reason
from earwitness.ontology.rdf import turtle
from earwitness.ontology.triples import AUDIOSET, EW
from earwitness.services.querying import index_of
from tests.builders import scene, sources
from tests.shelves import run, stock, village, violations


@pytest.fixture(scope="module")
def exported(tmp_path_factory, garage_folder, garage):
    archive = stock(folder := tmp_path_factory.mktemp("village"), *village())
    assert run(folder, "library", "import", garage_folder / "garage.json").exit_code == 0
    earwitness.label("/archive/farm.wav@22-30", "duck", by="me", library=folder)
    assert run(folder, "library", "export", folder / "all.ttl").exit_code == 0
    return archive, Graph().parse(folder / "all.ttl")


def test_the_export_the_index_and_a_scenes_own_file_meet_the_shapes(exported, garage_folder):
    archive, graph = exported
    indexed = Graph().parse(data=index_of(archive.library).query("CONSTRUCT WHERE { ?s ?p ?o }", "turtle"))
    for one, count in ((graph, 10), (indexed, 10), (Graph().parse(garage_folder / "garage.ttl"), 1)):
        assert (len(set(one.subjects(RDF.type, EW.Scene))), violations(one)) == (count, "")


def test_every_term_in_a_scene_is_declared(exported):
    _, graph = exported
    used = set(graph.predicates()) | set(graph.objects(None, RDF.type))
    assert [term for term in used if term.startswith(EW) and (term, None, None) not in graph] == []


@pytest.mark.parametrize(
    ("predicate", "value"),
    [
        (EW.end, Literal(0.0)),
        (EW.confidence, Literal(1.5)),
        (EW.concept, Literal("Dog")),
        (EW.at, Literal("2026-05-01T22:00:00", datatype="http://www.w3.org/2001/XMLSchema#dateTime")),
        (EW.says, AUDIOSET["m.07r04"]),
        (PROV.generatedAtTime, Literal("yesterday")),
    ],
)
def test_the_shapes_catch_a_fault(exported, predicate, value):
    archive, _ = exported
    earwitness.label("/archive/noon.wav", "birdsong", library=archive.library.folder)
    graph = Graph().parse(data=turtle(archive.stored("/archive/noon.wav"), archive.ontology))
    assert not violations(graph)
    for subject in set(graph.subjects(predicate)):
        graph.set((subject, predicate, value))
    assert violations(graph)


@settings(max_examples=15)
@given(sources())
def test_any_scene_meets_the_shapes_with_its_words_intact(ontology, heard):
    graph = Graph().parse(data=turtle(reason(scene(heard), ontology), ontology))
    assert not violations(graph)
    said = {event.text for source in heard for event in source.events} - {None}
    assert set(map(str, graph.objects(None, EW.text))) == said
