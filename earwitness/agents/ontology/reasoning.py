"""All that follows from a scene's sources by the ontology's rules. It needs no audio and no network."""

from earwitness.agents.ontology.description import describe
from earwitness.agents.ontology.relations import relate
from earwitness.agents.ontology.setting import find_setting
from earwitness.agents.ontology.situations import find_hits, find_situations
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rulebook import settings, situations
from earwitness.ontology.use_cases import use_cases
from earwitness.scene.scene import Scene


def reason(scene: Scene, ontology: Ontology) -> Scene:
    """The scene with its relations, setting, situations, hits and description made anew.

    A scene whose use case has left the ontology has no hits.
    """
    sources = scene.sources
    found = find_situations(sources, situations(ontology))
    cases = [case for case in use_cases(ontology) if case.name == scene.use_case] if scene.use_case else []
    inferred = {
        "relations": relate(sources, ontology),
        "setting": find_setting(sources, settings(ontology)),
        "situations": found,
        "hits": find_hits(sources, found, cases[0]) if cases else [],
    }
    scene = scene.model_copy(update=inferred)
    return scene.model_copy(update={"description": describe(scene, ontology)})
