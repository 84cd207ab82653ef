"""The shipped vocabulary, and the words that find it."""

import re
from collections import Counter

import pytest
from rdflib import OWL, RDF, RDFS, SKOS, Graph

from earwitness.models.classes import EMOTIONS, FAMILIES, INSTRUMENTS, MUSIC, SOUNDS, SPEECH, VOICE_TYPES
from earwitness.ontology.namespaces import DATA
from earwitness.ontology.selection import concepts_called, concepts_named, select
from earwitness.ontology.triples import EW
from tests.builders import ROOT, scene, source


def test_every_term_that_the_vocabulary_uses_is_declared_with_its_domain_and_range(ontology):
    graph = Graph()
    for name in ("audioset", "vocabulary", "attributes", "profiles", "actions", "onomatopoeia", "traits"):
        graph.parse(DATA / f"{name}.ttl")
    for term in (term for term in set(graph.predicates()) if term.startswith(EW)):
        assert all(ontology.graph.value(term, p) for p in (RDFS.label, RDFS.comment, RDFS.domain, RDFS.range))
        if ontology.graph.value(term, RDF.type) == OWL.ObjectProperty:
            kind = ontology.graph.value(term, RDFS.range)
            assert all((value, RDF.type, kind) in ontology.graph for value in graph.objects(None, term)), term
    for kind in (kind for kind in set(graph.objects(None, RDF.type)) if kind.startswith(EW)):
        assert (kind, RDF.type, OWL.Class) in ontology.graph


def test_no_two_files_mean_different_things_by_one_iri(ontology):
    besides = {EW.Distinct, OWL.InverseFunctionalProperty, OWL.FunctionalProperty, OWL.SymmetricProperty}
    kinds = Counter(node for node, kind in ontology.graph.subject_objects(RDF.type) if kind not in besides)
    assert [node for node, count in kinds.items() if count > 1] == []


def test_a_source_leads_by_its_action_to_environments(ontology):
    rows = ontology.graph.query('SELECT ?at { [] skos:prefLabel "Dog"@en ; ew:action/ew:happensIn ?at }')
    assert {row.at for row in rows} == {EW.Street, EW.Farm}
    assert [ontology.fact(one, "action") for one in ("Dog", "Clock", "Fire")] == [
        "barking",
        "ticking",
        "crackling",
    ]


def test_traits_and_states_are_those_of_the_manual(ontology):
    rows = re.findall(r"^\| (`.*?) \| (?:trait|state)", (ROOT / "docs/traits.md").read_text(), re.M)
    query = "SELECT ?name { VALUES ?is { ew:Trait ew:State } [] a ?is ; skos:notation ?name }"
    assert {str(row.name) for row in ontology.graph.query(query)} == set(re.findall(r"\w+", " ".join(rows)))
    for node, values in ((EW.EmotionState, EMOTIONS), (EW.VoiceTypeTrait, VOICE_TYPES)):
        assert set(map(str, ontology.graph.objects(node, EW.mayBe))) == set(values)


def test_all_that_is_trained_has_one_name_in_each_language(ontology):
    trained = (SPEECH, MUSIC, *SOUNDS, *INSTRUMENTS, *FAMILIES, "Truck", "Bus", "Motorcycle", "Bicycle")
    for label in {above for one in trained for above in ontology.lineage(one)}:
        words = list(ontology.graph.objects(ontology.nodes[label], SKOS.prefLabel))
        assert sorted(word.language for word in words) == ["de", "en", "es", "fr"], label
        assert all(
            label in concepts_called(word, ontology) for word in words if not concepts_named(word, ontology)
        )


@pytest.mark.parametrize(
    ("label", "phrases"),
    [
        ("Dog", "Hunde, les chiens, perros, woof, wau wau, ouaf, guau, dogs barking, puppies"),
        ("Rain", "it rains, raining, it's raining, Regen, la pluie, llueve"),
        ("Truck", "trucks, lorries, LKW, camión, camion, camiones"),
        ("Car", "cars, Autos, voiture"),
        ("Bus", "buses, autobus"),
        ("Bird", "birds, Vögel, oiseaux, pajaro"),
        ("Engine", "engine running, vroum"),
        ("Coin (dropping)", "coin"),  # and not the French duck
    ],
)
def test_words_find_their_concept(ontology, label, phrases):
    assert {concepts_called(words, ontology)[0] for words in phrases.split(", ")} == {label}


@pytest.mark.parametrize("words", ["", "it", "the sound", "port", "fox", "?x } #"])
def test_other_words_find_nothing(ontology, words):
    assert concepts_called(words, ontology) == []


@pytest.mark.parametrize("words", ["hiss", "hissing", "zisch", "pschitt", "bzzz"])
def test_an_onomatopoeia_makes_steam_no_animal(ontology, words):
    found = concepts_called(words, ontology)
    assert found
    assert ontology.narrower("Animal").isdisjoint([*found, "Steam"])


def test_a_source_is_selected_in_another_language(ontology):
    heard = scene(
        [source(f"s{n}", "sound", [(0, 1)], ontology.ground(one)) for n, one in enumerate(["Dog", "Rain"])]
    )
    assert [select(heard, words, ontology) for words in ("Tiere", "raining")] == [["s0"], ["s1"]]
