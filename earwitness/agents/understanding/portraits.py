"""Give a measured source its traits and states."""

import numpy as np

from earwitness.agents.understanding.opinions import Opinions
from earwitness.agents.understanding.traits import music, sound, speech
from earwitness.agents.understanding.traits.estimates import present
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import Heard
from earwitness.scene.edits import Measurement, Portrayal, Transcript
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Source


def portray(scene: SceneGraph, source: Source, ontology: Ontology, opinions: Opinions | None) -> Portrayal:
    """A quick pass has no stems, and so gives nothing."""
    id, version, measured = source.id, scene.versions[source.id], scene.result(Measurement, source.id)
    if not (measured and scene.hearing and (layers := scene.hearing.layers)):
        return Portrayal(id, version)
    if source.kind == "sound":
        states = sound.action(source, ontology, _tags(scene.members[id]))
        return Portrayal(id, version, sound.build(source, ontology), states)
    scores = scene.hearing.traits
    assert scores, "the portrayer runs when speech or music is looked for"
    if source.kind == "music":
        tags = music.tag(source, scene.audio, layers, opinions) if opinions else {}
        genre, mood = (music.sort_of(branch, tags, ontology) for branch in ("Music genre", "Music mood"))
        traits = music.line_up(music.playing(source.spans, scores), tags) | present(genre=genre)
        states, by_event = music.pulse_and_key(source, scene.audio, layers)
        return Portrayal(id, version, traits, states | present(mood=mood), by_event)
    transcript, loudness = scene.result(Transcript, id), speech.loudness(measured.event_levels)
    language = transcript.language if transcript else None
    states = speech.manner(source.events, scores, language) | speech.overall_loudness(source)
    by_event = {e.id: speech.manner([e], scores, language) | loudness.get(e.id, {}) for e in source.events}
    return Portrayal(id, version, speech.speaker_traits(source, scores, language), states, by_event)


def _tags(members: list[Heard]) -> dict[str, float]:
    labels = sorted({label for one in members for label in one.tags})
    return {label: float(np.mean([one.tags.get(label, 0) for one in members])) for label in labels}
