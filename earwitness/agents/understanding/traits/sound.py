"""What a sound's source is doing and, where its attributes show it, its size and material."""

import math
from collections.abc import Mapping

from earwitness.agents.understanding.traits.estimates import estimate, graded, present
from earwitness.ontology.concepts import Ontology
from earwitness.scene.nodes import Estimate, Estimates, Source

# Rules of thumb, with confidences set by judgement.
ENGINE = "Engine"
STEADY, SWEEPING = 0.7, 0.75  # that an even engine idles rather than drives, and that a gliding one revs
MIDDLING, PITCH_ERROR = 0.4, 0.3  # octaves around the usual pitch; and by which one source's pitch varies
RINGS, THUDS = 0.8, 0.75  # that a struck thing which rings is metal or glass, and that a dull one is wood


def action(source: Source, ontology: Ontology, tags: Mapping[str, float]) -> Estimates:
    """A tagger's narrower classes, such as a purr, tell one action from another."""
    if source.unknown or not source.concept:
        return {}
    label, facts = source.concept.label, source.attributes
    narrower = {own: score for own, score in tags.items() if label in ontology.lineage(own)[1:]}
    options = [
        estimate(doing, score) for own, score in narrower.items() if (doing := ontology.fact(own, "action"))
    ]
    if tagged := [one for one in options if one]:
        return present(action=max(tagged, key=lambda one: one.confidence))
    if label == ENGINE and "glide" in facts:
        options = [estimate("revving", SWEEPING * source.confidence)]
    elif label == ENGINE and facts["continuity"] == "continuous" and "motion" not in facts:
        options = [estimate("idling", STEADY * source.confidence)]
    if usual := ontology.fact(label, "action"):
        options.append(estimate(usual, source.confidence))
    return present(action=next(filter(None, options), None))


def build(source: Source, ontology: Ontology) -> Estimates:
    label = source.concept.label if source.concept and not source.unknown else None
    size = None
    if label and (usual := ontology.fact(label, "usualPitch")) and "pitch_hz" in source.attributes:
        octaves = math.log2(float(source.attributes["pitch_hz"]) / float(usual))
        size = graded(octaves, PITCH_ERROR, (-MIDDLING, MIDDLING), ("large", "medium", "small"))
    material = _material(source, ontology.qualities(label) if label else {"percussive"})
    return present(size=_scaled(size, source.confidence), material=_scaled(material, source.confidence))


def _material(source: Source, usual: set[str]) -> Estimate | None:
    resonance = source.attributes.get("resonance") if "percussive" in usual else None
    if resonance == "resonant":
        either = [term for quality, term in (("metallic", "metal"), ("glassy", "glass")) if quality in usual]
        return estimate(either[0] if len(either) == 1 else "metal or glass", RINGS)
    return estimate("wood", THUDS) if resonance == "damped" and "wooden" in usual else None


def _scaled(found: Estimate | None, confidence: float) -> Estimate | None:
    return estimate(found.value, found.confidence * confidence) if found else None
