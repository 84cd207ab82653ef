"""Answers the interpretation agent's requests with sources, and measures them."""

from functools import partial

import numpy as np

from earwitness.agents.decomposition import gathering, sounds
from earwitness.agents.decomposition.events import (
    MUSIC_RULE,
    OVERLAP_RULE,
    SPEECH_RULE,
    sound_events,
    with_leftovers,
)
from earwitness.agents.decomposition.measuring import measure
from earwitness.agents.decomposition.overlaps import part_voices
from earwitness.agents.decomposition.speakers import diarise
from earwitness.audio.spans import flags_of, join
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEPS_PER_SECOND, Floats, Span
from earwitness.models.classes import MUSIC, OUTPUTS, OVERLAP, SPEECH, confidence
from earwitness.models.compact import Models
from earwitness.scene.bouts import Lead, standing
from earwitness.scene.edits import Edit, Extraction, Metering, Request, Review, Split
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Event, Kind, Source

KIND_OF_CUE: dict[str, Kind] = {SPEECH: "speech", MUSIC: "music"}


class DecompositionAgent:
    """Splits the recording into layers, then into speakers, music and one source for each kind of sound."""

    name = "decomposition"

    def __init__(self, models: Models) -> None:
        self.models = models

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not (request := scene.result(Request, "recording")):
            return []
        if not scene.hearing:
            return self._split_recording(scene, request.spans)
        reviews = [review for part in ("residue", "stems") if (review := scene.result(Review, part))]
        leads = [lead for review in reviews for lead in review.leads if lead not in scene.bouts]
        if leads and scene.hearing.layers:
            return [self._extract(scene, scene.hearing.layers, leads)]
        if not scene.settled:
            return [self._gather(scene)]
        return [] if scene.result(Metering, "recording") else list(measure(scene))

    def _split_recording(self, scene: SceneGraph, spans: list[Span]) -> list[Edit]:
        deep, steps = scene.options.depth == "scene", scene.audio.steps
        hearing = self.models.listener.hear(scene.audio, spans, deep, partial(scene.progress, "Listening"))
        audible = flags_of(spans, steps)

        def scores(output: str) -> Floats:
            return hearing.scores.column(OUTPUTS.index(output)) * audible

        def numbered(found: list[tuple[str, list[Span]]]) -> tuple[list[Source], dict[str, str]]:
            pairs = {f"s{number}": pair for number, pair in enumerate((p for p in found if p[1]), 1)}
            sources = [_source(scene, id, cue, spans, scores(cue)) for id, (cue, spans) in pairs.items()]
            return sources, {id: cue for id, (cue, _) in pairs.items()}

        speech, music = SPEECH_RULE.spans(scores(SPEECH)), MUSIC_RULE.spans(scores(MUSIC))
        events = sound_events(scores)
        if not (hearing.voices and hearing.layers):
            found = [(SPEECH, speech), (MUSIC, music), *with_leftovers(events, scores).items()]
            return [Split("recording", *numbered(found), hearing, model=self.models.named("detector"))]
        overlaps = OVERLAP_RULE.spans(scores(OVERLAP) * flags_of(speech, steps))
        speakers = sorted(diarise(hearing.voices, speech, overlaps, scene.options.speakers))
        sources, cues = numbered([*((SPEECH, turns) for turns in speakers), (MUSIC, music)])
        parted = part_voices(scene.audio, hearing.layers, speakers, self.models.extractors)
        used = self.models.named("detector", "separator", "voices", "voice_extractor")
        return [
            Split("recording", sources, cues, hearing, dict(zip(cues, parted, strict=False)), model=used),
            self._extract(scene, hearing.layers, sounds.first_leads(events)),
        ]

    def _extract(self, scene: SceneGraph, layers: Track, leads: list[Lead]) -> Extraction:
        bouts = list(sounds.extract(scene, layers, leads, self.models))
        return Extraction("sounds", bouts, model=self.models.named("sound_extractor"))

    def _gather(self, scene: SceneGraph) -> Split:
        groups = gathering.gather(standing(scene.heard.values()))
        sources, cues, members = [], {}, {}
        for number, (name, heard) in enumerate(groups, len(scene.sources) + 1):
            id, scores = f"s{number}", np.zeros(scene.audio.steps, np.float32)
            for one in sorted(heard, key=lambda one: one.sure):
                scores[slice(*one.extent)] = gathering.confidence(one, name)
            spans = join((span for one in heard for span in one.bout.spans), sounds.BRIDGE)
            sources.append(_source(scene, id, name, spans, scores))
            cues[id], members[id] = name, heard
        patches = {id: [one.bout.patch for one in heard] for id, heard in members.items()}
        return Split("sounds", sources, cues, patches=patches, members=members)


def _source(scene: SceneGraph, id: str, cue: str, spans: list[Span], scores: Floats) -> Source:
    events = [
        Event(
            id=f"{id}e{number}",
            start=start / STEPS_PER_SECOND,
            end=min(end / STEPS_PER_SECOND, scene.recording.duration),
            confidence=confidence(scores[start:end]),
        )
        for number, (start, end) in enumerate(spans, 1)
    ]
    surest = max(event.confidence for event in events)
    return Source(id=id, kind=KIND_OF_CUE.get(cue, "sound"), confidence=surest, events=events)
