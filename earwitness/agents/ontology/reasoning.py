"""All that follows from a scene's sources by the ontology's rules. It needs no audio and no network."""

import math

from earwitness.agents.ontology.description import describe
from earwitness.agents.ontology.relations import relate
from earwitness.audio.units import STEPS_PER_SECOND
from earwitness.ontology.concepts import Ontology
from earwitness.scene.scene import Scene


def reason(scene: Scene, ontology: Ontology) -> Scene:
    """The scene with its relations, setting, situations, hits and description made anew."""
    steps = math.ceil(scene.recording.duration * STEPS_PER_SECOND - 1e-6)
    text = describe(scene.sources, steps, ontology, scene.depth == "scene", scene.answers)
    return scene.model_copy(update={"relations": relate(scene.sources), "description": text})
