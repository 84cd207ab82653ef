import pytest
from rdflib import SKOS, Graph

from earwitness import ModelError
from earwitness.models.classes import INSTRUMENTS, MUSIC, QUALITIES, SOUNDS, SPEECH
from earwitness.ontology.rdf import turtle
from tests.builders import scene, source


def broader(ontology, label):
    return ontology.lineage(label)


def test_every_class_of_the_detector_has_a_concept_and_words_of_its_own(ontology):
    for label in (SPEECH, MUSIC, *SOUNDS):
        concept = ontology.ground(label)
        assert ontology.wording(concept).clause != f"{label.split(',')[0].lower()} is heard", label


def test_concepts_keep_their_audioset_ids(ontology):
    assert ontology.ground("Dog").id == "/m/0bt9lr"
    assert sum(id.startswith("/") for id in ontology.graph.objects(None, SKOS.notation)) == 632


@pytest.mark.parametrize(
    ("label", "holds", "does_not"),
    [
        ("Dog", "Animal", "Music"),
        ("Hiss", "Onomatopoeia", "Animal"),
        ("Buzz", "Brief tone", "Animal"),
        ("Growling", "Animal", "Cat"),
        ("Church bell", "Bell", "Music"),
        ("Washing machine", "Sounds of things", "Animal"),
    ],
)
def test_broader_concepts_hold_for_every_instance(ontology, label, holds, does_not):
    assert holds in broader(ontology, label)
    assert does_not not in broader(ontology, label)


def test_a_turtle_file_answers_queries_by_itself(ontology):
    words = 'say "x" .\n<a> <b> <c> .'
    found = [
        source("s1", "sound", [(3.2, 4.1)], ontology.ground("Dog")),
        source("s2", "speech", [(1, 2)], ontology.ground("Speech"), text=words),
    ]
    graph = Graph().parse(data=turtle(scene(found), ontology), format="turtle")
    animals = """SELECT ?start WHERE { ?scene a ew:Scene ; ew:hasSource ?source .
        ?source ew:concept/skos:broader*/skos:prefLabel "Animal"@en ; ew:hasEvent/ew:start ?start }"""
    assert [row.start.value for row in graph.query(animals)] == [3.2]
    assert [row.text.value for row in graph.query("SELECT ?text { ?event ew:text ?text }")] == [words]


def test_every_instrument_and_quality_is_in_the_ontology(ontology):
    assert all("Musical instrument" in ontology.lineage(label) for label in INSTRUMENTS)
    assert set().union(*map(ontology.qualities, ontology.nodes)) == set(QUALITIES)
    assert all(ontology.course(label) for label in SOUNDS)


def test_a_taggers_classes_resolve_by_name_id_or_order(ontology):
    assert ontology.resolve(["dog", "/m/04rlf"]) == ["Dog", "Music"]
    labels = ontology.resolve([f"LABEL_{number}" for number in range(527)])
    assert (labels[0], labels[137], labels[526], len(set(labels))) == (SPEECH, MUSIC, "Field recording", 527)
    with pytest.raises(ModelError, match="'tabby' is no concept"):
        ontology.resolve(["Dog", "tabby"])


def test_a_coined_label_stays_text_and_leaves_the_shipped_ontology_alone(ontology):
    label = 'a> <b> "c" . #'
    extended = ontology.extended({label: "Dog"})
    graph = Graph().parse(
        data=turtle(scene([source("s1", "sound", [(0, 1)], extended.ground(label))]), extended)
    )
    assert {label, "Animal"} < set(map(str, graph.objects(None, SKOS.prefLabel)))
    assert label not in ontology.nodes
