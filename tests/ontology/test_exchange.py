"""Changes, and Turtle going in and out."""

import pytest
from rdflib import RDF, Graph

from earwitness import EarwitnessError
from earwitness.ontology.changes import Change, touches_reasoning
from earwitness.ontology.exchange import from_turtle, to_turtle
from earwitness.ontology.growth import adding
from earwitness.ontology.rulebook import situations
from earwitness.ontology.selection import concepts_called
from earwitness.ontology.triples import EW
from earwitness.services.words import check_words

HEAD = """@prefix : <http://example.org/> . @prefix ew: <urn:earwitness:> .
@prefix audioset: <urn:earwitness:audioset:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
FOX = ':fox a skos:Concept ; skos:prefLabel "Fox"@en, "Fuchs"@de ; skos:broader audioset:m.01280g .\n'
RAID = """:raid a ew:SituationRule ; skos:prefLabel "Raid"@en ; ew:toldAs "a raid on the hens"@en ;
    ew:steps ( [ ew:sound :fox ] [ ew:sound "Cluck" ; ew:maxGap 5 ] [ ew:sound "Cluck" ; ew:maxGap 5 ] ) ."""


def read(text, ontology):
    return from_turtle((HEAD + text).encode(), ontology, check_words)


def test_concepts_and_rules_come_in_with_their_lists(ontology):
    change = read(FOX + RAID, ontology)
    grown = ontology.changed([change])
    assert "_:" not in change.added
    assert grown.lineage("Fox") == ["Fox", "Wild animals", "Animal"]
    assert (grown.ground("Fox").id, concepts_called("Füchse", grown)) == ("http://example.org/fox", ["Fox"])
    [raid] = [rule for rule in situations(grown) if rule.label == "Raid"]
    assert [set(step.sounds) for step in raid.steps] == [{"Fox"}, {"Cluck"}, {"Cluck"}]
    assert not read(FOX + RAID, grown)
    assert "Fox" not in grown.changed([Change(removed=change.added)]).nodes
    assert ontology.changed([]) is ontology


def test_an_export_loads_in_rdflib_and_adds_only_what_was_grown(ontology):
    grown = ontology.changed([change := read(FOX + RAID, ontology)])
    text = to_turtle(grown)
    assert len(Graph().parse(data=text)) == len(grown.graph)
    assert from_turtle(text.encode(), ontology, check_words) == change


def test_plain_skos_is_completed(ontology):
    text = """<a> a skos:Concept ; skos:prefLabel "Plant" ; skos:narrower <b> .
        <b> a skos:Concept ; skos:prefLabel "Digger"@en-GB ; skos:notation "7" ."""
    grown = ontology.changed([read(text, ontology)])
    assert (grown.lineage("Digger"), grown.ground("Digger").id) == (["Digger", "Plant"], "7")


def test_no_iri_is_followed(ontology, tmp_path):
    (other := tmp_path / "other.ttl").write_text(HEAD + FOX)
    change = read(f"<> <http://www.w3.org/2002/07/owl#imports> <{other.as_uri()}> .", ontology)
    assert len(ontology.changed([change]).graph) == len(ontology.graph) + 1


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (":a :b :c .\n:a :b ?c .", "line 4, column 7: "),
        (":a a skos:Concept .", "example.org/a needs one English skos:prefLabel, and has none"),
        (':a a skos:Concept ; skos:prefLabel "Fuchs"@de .', "and has none"),
        (':a a skos:Concept ; skos:prefLabel "dog"@en .', "the same English skos:prefLabel"),
        ('audioset:m.0bt9lr skos:prefLabel "Hound"@en .', "and has 2"),
        (FOX + ':fox skos:notation "/m/0bt9lr" .', "the same skos:notation"),
        (':a a skos:Concept ; skos:prefLabel "=1+1"@en .', "starts with a letter or digit"),
        (':a a skos:Concept ; skos:prefLabel "nothing"@en .', "cannot be a name"),
        (FOX + "audioset:m.0jbk skos:broader :fox .", "goes in a circle: .*Fox"),
        (FOX + ":fox skos:broader :missing .", "needs http://example.org/missing to be a skos:Concept"),
        (FOX + ":fox ew:usually ew:Barking .", "to be a ew:Attribute"),
        (FOX + ':fox ew:usualPitch "high" .', "whole number"),
        (FOX + ":fox ew:classIndex 3 .", "527"),
        (':a :b "abc"^^<http://www.w3.org/2001/XMLSchema#integer> .', "'abc' is no value of the type"),
        (":s a ew:Scene .", "is a scene"),
        ("_:a :b _:c . _:c :b _:a .", "blank nodes"),
        (":a :b <<( :c :d :e )>> .", "part of another"),
        (RAID, "example.org/fox is no concept"),
    ],
)
def test_what_would_break_the_ontology_is_refused(ontology, text, problem):
    with pytest.raises(EarwitnessError, match=problem):
        read(text, ontology)


def test_only_some_changes_call_for_new_reasoning(ontology):
    company = '[] a ew:Company ; ew:between "Dog", "Cat" ; ew:weight 0.5 .'
    for text in (FOX, 'audioset:m.0bt9lr skos:altLabel "hound"@en ; skos:prefLabel "cane"@it .', company):
        assert not touches_reasoning(read(text, ontology), ontology)
    for text in (FOX + RAID, "audioset:m.0bt9lr skos:broader audioset:m.01280g ."):
        assert touches_reasoning(read(text, ontology), ontology)


def test_words_never_become_syntax(ontology):
    label = 'a" . <urn:x> a <urn:earwitness:Scene> . #\\'
    grown = ontology.changed([adding(ontology, {label: "Dog"}, [(label, label + "\n", "de")])])
    assert grown.lineage(label)[:2] == [label, "Dog"]
    assert (None, RDF.type, EW.Scene) not in grown.graph
