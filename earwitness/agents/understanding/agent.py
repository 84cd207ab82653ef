"""Names each bout and each source, and writes down what each speaker says."""

from functools import partial

from earwitness.agents.understanding.transcripts import transcribe
from earwitness.agents.understanding.verdicts import judge
from earwitness.audio.spans import Timetable, flags_of
from earwitness.audio.tracks import Hearing
from earwitness.models.classes import ANY_SOUND, OUTPUTS, SOUNDS, confidence
from earwitness.models.compact import Models
from earwitness.scene.bouts import pooled_odds
from earwitness.scene.edits import Edit, Naming, Priors, Transcript, Verdicts
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Source


class UnderstandingAgent:
    name = "understanding"

    def __init__(self, models: Models) -> None:
        self.models = models

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not scene.hearing:
            return []
        namings = [self._name(scene, scene.hearing, source) for source in scene.sources_needing(Naming)]
        return [*self._judge(scene, scene.hearing), *namings, *self._transcribe(scene)]

    def _judge(self, scene: SceneGraph, hearing: Hearing) -> list[Verdicts]:
        bouts, heard = [bout for bout in scene.bouts.values() if bout.id not in scene.heard], []
        priors = scene.result(Priors, "scene")
        expected = Timetable((one.span, one) for one in (priors.expectations if priors else ()))
        for done, bout in enumerate(bouts, 1):
            near = [one for _, one in expected.during(bout.lead.extent)]
            heard.append(judge(bout, scene.audio, hearing.scores, near, self.models.namer))
            scene.progress("Naming sounds", done / len(bouts))
        return [Verdicts("sounds", heard, model=self.models.named("namer", "follower"))] if heard else []

    def _name(self, scene: SceneGraph, hearing: Hearing, source: Source) -> Naming:
        cue, version = scene.cues[source.id], scene.versions[source.id]
        label = None if cue == ANY_SOUND else cue
        if members := scene.members.get(source.id):
            guesses = {name: odds for name, odds in pooled_odds(members).items() if name in SOUNDS}
            model = self.models.named("namer", "follower")
            return Naming(source.id, version, label, source.confidence, guesses, model=model)
        scores = hearing.scores.column(OUTPUTS.index(cue))[flags_of(source.spans, scene.audio.steps)]
        return Naming(source.id, version, label, confidence(scores), model=self.models.named("detector"))

    def _transcribe(self, scene: SceneGraph) -> list[Transcript]:
        speakers = [source for source in scene.sources_needing(Transcript) if source.kind == "speech"]
        if not (speakers and scene.options.transcript and (stems := scene.stems)):
            return []
        progress = partial(scene.progress, "Transcribing")
        texts = transcribe(speakers, scene.audio, stems, self.models.transcriber, progress)
        model = self.models.named("transcript")
        return [
            Transcript(
                s.id, scene.versions[s.id], {event.id: texts[event.id] for event in s.events}, model=model
            )
            for s in speakers
        ]
