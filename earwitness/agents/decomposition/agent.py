"""Answers the interpretation agent's requests with sources, and measures them."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from earwitness.agents.decomposition import gathering, sounds
from earwitness.agents.decomposition.events import OVERLAP_RULE, find_events, trimmed
from earwitness.agents.decomposition.measuring import measure
from earwitness.agents.decomposition.overlaps import part_voices
from earwitness.agents.decomposition.speakers import diarise
from earwitness.audio.spans import flags_of, join
from earwitness.audio.tracks import Columns, Hearing, Track
from earwitness.audio.units import STEPS_PER_SECOND, Floats, Span
from earwitness.models.classes import DETECTED, MUSIC, OVERLAP, SPEECH, confidence
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.scene.bouts import Lead, standing
from earwitness.scene.edits import Edit, Extraction, Metering, Priors, Request, Review, Split
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Event, Kind, Source
from earwitness.scene.stems import layer_for_ear

KIND_OF_CUE: dict[str, Kind] = {SPEECH: "speech", MUSIC: "music"}


class DecompositionAgent:
    """Splits the recording into layers, then into speakers, music and one source for each kind of sound."""

    name = "decomposition"

    def __init__(self, models: Models, taught: Taught | None = None) -> None:
        self.models, self.taught = models, taught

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
        hearing, used = self._hear(scene, spans)
        audible = flags_of(spans, scene.audio.steps)
        scores: Mapping[str, Floats] = Columns(hearing.scores, DETECTED, audible)
        taught: Mapping[str, Floats] = {}
        if self.taught and hearing.taught:
            taught = Columns(hearing.taught, self.taught.labels, audible)
        found = find_events(scores, taught, scene.kinds, quick=not hearing.layers)
        speech, playing = found.pop(SPEECH, []), found.pop(MUSIC, [])
        music = playing if "music" in scene.kinds else []
        surest = {name: np.maximum(taught[name], scores.get(name, 0)) for name in found if name in taught}
        scores = ChainMap(surest, scores)  # type: ignore[arg-type]  # nothing is written to it
        if not hearing.layers:
            talk = trimmed(speech, scores[SPEECH])
            sources, cues = _numbered(scene, [(SPEECH, talk), (MUSIC, music), *found.items()], scores)
            return [Split("recording", sources, cues, hearing, models=used)]
        rough = self._speakers(scene, hearing, speech, scores[OVERLAP])
        speakers = sorted(trimmed(turns, scores[SPEECH]) for turns in rough)
        sources, cues = _numbered(scene, [*((SPEECH, turns) for turns in speakers), (MUSIC, music)], scores)
        parted = part_voices(scene.audio, hearing.layers, speakers, self.models)
        used |= self.models.named(voices=bool(speech), voice_extractor=any(parted), overlaps=any(parted))
        patches, leads = dict(zip(cues, parted, strict=False)), sounds.first_leads(found)
        return [
            Split("recording", sources, cues, hearing, patches, models=used),
            *([self._extract(scene, hearing.layers, leads, playing)] if leads else []),
        ]

    def _hear(self, scene: SceneGraph, spans: list[Span]) -> tuple[Hearing, dict[str, str]]:
        """Only the networks that the wanted kinds need."""
        deep, kinds = scene.options.depth == "scene", set(scene.kinds)
        needs = {
            "layers": deep,
            "traits": deep and bool(kinds - {"sound"}),
            "voices": deep and "speech" in kinds and "voices" not in self.models.checkpoints,
        }
        parts, progress = [part for part in needs if needs[part]], partial(scene.progress, "Listening")
        hearing = self.models.listener.hear(
            scene.audio, spans, parts, progress, self.taught, self.models.each
        )
        return hearing, self.models.named("frames", "detector", separator=deep, likeness=bool(self.taught))

    def _speakers(
        self, scene: SceneGraph, hearing: Hearing, speech: list[Span], both: Floats
    ) -> list[list[Span]]:
        if not (speech and (layers := hearing.layers)):
            return []
        voices, steps = hearing.voices, scene.audio.steps
        if encoder := self.models.voices:
            voices = encoder.follow(partial(layer_for_ear, scene.audio, layers, "speech"), speech, steps)
        assert voices
        overlaps = OVERLAP_RULE.spans(both * flags_of(speech, steps))
        return diarise(voices, speech, overlaps, scene.options.speakers)

    def _extract(
        self, scene: SceneGraph, layers: Track, leads: list[Lead], music: Sequence[Span] = ()
    ) -> Extraction:
        bouts = list(sounds.extract(scene, layers, leads, music, self.models))
        return Extraction("sounds", bouts, models=self.models.named("sound_extractor"))

    def _gather(self, scene: SceneGraph) -> Split:
        priors, taught = scene.result(Priors, "scene"), self.taught.labels if self.taught else ()
        favours = priors.favours if priors else {}
        groups = gathering.gather(
            [
                one
                if one.name in taught
                else one.favouring(favours.get(one.bout.id, {}))  # a person's label wins
                for one in standing(scene.heard.values())
            ]
        )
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


def _numbered(
    scene: SceneGraph, found: list[tuple[str, list[Span]]], scores: Mapping[str, Floats]
) -> tuple[list[Source], dict[str, str]]:
    """The sources, and by id what each was found as."""
    pairs = {f"s{number}": pair for number, pair in enumerate((pair for pair in found if pair[1]), 1)}
    sources = [_source(scene, id, cue, spans, scores[cue]) for id, (cue, spans) in pairs.items()]
    return sources, {id: cue for id, (cue, _) in pairs.items()}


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
