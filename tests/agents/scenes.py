"""Finished scenes and added rules, for the tests of reasoning."""

from earwitness.ontology.concepts import Ontology, shipped_ontology
from earwitness.ontology.triples import PREFIXES, graph_of, parse
from earwitness.scene.nodes import Estimate, Levels, Recording
from tests.builders import scene, source

KINDS = {"Speech": "speech", "Music": "music"}


def short_scene(sources, seconds=30, **fields):
    recording = Recording(id="abc", path="a.wav", duration=seconds)
    return scene(sources).model_copy(update={"recording": recording, **fields})


def sound(label, *times, id=None, confidence=0.9, emotion=None, bands=None):
    """Its id is its label's first word. `bands` are its third octaves."""
    concept = shipped_ontology().ground(label)
    made = source(id or label.split(",")[0], KINDS.get(label, "sound"), times, concept, confidence)
    felt = {"emotion": emotion, "arousal": "high" if emotion == "angry" else "low"} if emotion else {}
    states = {name: Estimate(value=value, confidence=0.95) for name, value in felt.items()}
    events = [event.model_copy(update={"states": states}) for event in made.events]
    level = max(bands.values()) if bands else 0
    levels = Levels(unit="dBFS", LAeq=level, Lmax=level, L10=level, L90=level, third_octaves=bands or {})
    return made.model_copy(update={"events": events, "states": states, "levels": levels if bands else None})


def with_turtle(turtle):
    prefixes = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
    return Ontology(graph_of([*shipped_ontology().graph, *parse(prefixes + turtle)]))
