import re

import pytest

from earwitness.agents.ontology.reasoning import reason
from earwitness.errors import EarwitnessError
from earwitness.ontology.company import company
from earwitness.ontology.rules import check_rules, settings, situations
from earwitness.ontology.use_cases import use_case, use_cases
from tests.agents.scenes import short_scene, sound, with_turtle
from tests.builders import ROOT

RULE = 'ew:X a ew:SituationRule ; skos:prefLabel "X" ; ew:steps'
PLACE = 'ew:X a ew:Environment ; skos:prefLabel "X" ; ew:cue'
RELATION = 'ew:X a ew:RelationRule ; ew:gives "x" ; ew:when'
CASE = 'ew:X a ew:UseCase ; skos:prefLabel "x"'


def test_the_shipped_rules_are_well_formed_and_named_in_four_languages(ontology):
    check_rules(ontology)
    assert {place.id for place in settings(ontology)} == {"ew:Street", "ew:Kitchen", "ew:Garage", "ew:Farm"}
    assert all(len(rule.other_labels) >= 3 for rule in settings(ontology) + situations(ontology))


@pytest.mark.parametrize(
    ("turtle", "message"),
    [
        (f'{RULE} ( [ ew:sound "Dragon" ] )', "situation ew:X, step 1: 'Dragon' is no concept"),
        (f'{RULE} ( [ ew:sound "footsteps" ] )', 'did you mean "Walk, footsteps"'),
        (f"{RULE} ( [ ew:sound ew:Dragon ] )", "ew:Dragon is no concept"),
        (f"{RULE} ( )", "must be a list of one step or more"),
        (f'{RULE} [ ew:sound "Dog" ]', "must be a list"),
        (f"{RULE} ew:Ring . ew:Ring rdf:first [] ; rdf:rest ew:Ring", "must be a list"),
        (f"{RULE} ( [] )", "step 1: ew:sound is missing"),
        (f'{RULE} ( [ ew:sound "Dog" ] [ ew:sound "Cat" ] )', "step 2: ew:maxGap is missing"),
        (
            f'{RULE} ( [ ew:sound "Dog" ] [ ew:sound "Cat" ; ew:maxGap "soon" ] )',
            "a number from 0, not 'soon'",
        ),
        (f'{RULE} ( [ ew:sound "Dog" ] [ ew:sound "Cat" ; ew:maxGap 1 ; ew:minGap 2 ] )', "from 0 to 1"),
        (f'{RULE} ( [ ew:sound "Dog" ; ew:minDuration "NaN"^^xsd:double ] )', "must be a number"),
        (f'{RULE} ( [ ew:sound "Dog" ; ew:minDuration true ] )', "must be a number"),
        (f'{RULE} ( [ ew:sound "Dog" ; ew:minconfidence 1 ] )', "ew:minconfidence is none of"),
        (f'{RULE} ( [ ew:sound "Dog" ; ew:stateName "action" ] )', "go together"),
        ('ew:X ew:steps ( [ ew:sound "Dog" ] )', "needs 'a ew:SituationRule'"),
        ('[] a ew:SituationRule ; ew:steps ( [ ew:sound "Dog" ] )', "needs an IRI"),
        ('ew:X a ew:SituationRule ; ew:steps ( [ ew:sound "Dog" ] )', "needs a skos:prefLabel"),
        ('ew:Quarrel ew:steps ( [ ew:sound "Dog" ] )', "may have one value"),
        (f'{PLACE} [ ew:sound "Dog" ; ew:weight 3 ]', "environment ew:X, cue: ew:weight must be a number"),
        (f"{RELATION} [ ew:measure ew:colour ; ew:atLeast 1 ]", "ew:measure must be one of ew:gap"),
        (f"{RELATION} [ ew:measure ew:gap ]", "needs ew:atLeast or ew:atMost"),
        ('ew:X a ew:RelationRule ; ew:gives "Louder than"', "predicate in lower case"),
        (CASE, "needs ew:listensFor or ew:watchesFor"),
        (f"{CASE} ; ew:watchesFor ew:Party", "use case ew:X: ew:Party is no situation"),
        ('ew:X a ew:UseCase ; skos:prefLabel "Home-Care" ; ew:listensFor "Dog"', "already called"),
        ('[] a ew:Company ; ew:between "Dog" ; ew:weight 1', "needs two concepts"),
    ],
)
def test_a_malformed_rule_is_refused_in_one_line(turtle, message):
    with pytest.raises(EarwitnessError, match=re.escape(message)) as caught:
        check_rules(with_turtle(turtle + " ."))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("words", ["outdoor security", "Outdoor-Security", " OUTDOOR_security "])
def test_a_use_case_is_found_however_it_is_spelt(ontology, words):
    case = use_case(words, ontology)
    assert {"Run", "Dog", "Shatter"} <= set(case.concepts)
    assert "ew:AngrySpeech" in case.situations
    assert (case.kinds, case.needs_states) == ({"speech", "sound"}, True)


def test_an_unknown_use_case_lists_those_there_are(ontology):
    with pytest.raises(EarwitnessError, match="city noise, home care, outdoor security"):
        use_case("indoor", ontology)
    assert use_cases(ontology)[0].kinds == {"sound"}


def test_the_manuals_examples_do_what_it_says():
    manual = (ROOT / "docs/reasoning.md").read_text(encoding="utf-8")
    ontology = with_turtle("\n".join(re.findall(r"```turtle\n(.*?)```", manual, re.DOTALL)))
    check_rules(ontology)
    heard = [
        sound("Dog", (1, 3), bands={"1000": -10}),
        sound("Cluck", (5, 9), bands={"1000": -30}),
        sound("Waves, surf", (0, 30)),
        sound("Gull, seagull", (12, 14)),
    ]
    scene = reason(short_scene(heard[:2], use_case=use_case("hen-house", ontology).name), ontology)
    assert ("Dog", "louder_than", "Cluck") in [(r.subject, r.predicate, r.object) for r in scene.relations]
    assert [hit.label for hit in scene.hits] == ["Hens disturbed"]
    assert scene.description.endswith("At 0:01 there are signs of something at the hen house.")
    assert reason(short_scene(heard[2:]), ontology).description.endswith("It sounds like a beach.")
    assert company(ontology)["Frog"]["Cricket"] == 0.8
