"""The part of the understanding agent that writes down what each speaker says."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from functools import partial

from earwitness.agents.understanding.traits.estimates import consensus, estimate
from earwitness.agents.understanding.transcripts import transcribe
from earwitness.models.sets import Models
from earwitness.scene.edits import Edit, Metering, Transcript
from earwitness.scene.graph import SceneGraph
from earwitness.scene.options import Progress
from earwitness.scene.stems import Stems


class Scribe:
    """Its turn comes once the sources are measured, as only their portraits need the words."""

    name = "understanding"

    def __init__(self, models: Models) -> None:
        self.models = models

    def step(self, scene: SceneGraph) -> list[Edit]:
        errand = scene.result(Metering, "recording") and self.errand(scene)
        return errand(scene.progress) if errand else []

    def errand(self, scene: SceneGraph) -> Callable[[Progress], list[Edit]] | None:
        """What is left to do. It reads nothing that changes after the speakers are found."""
        speakers = [source for source in scene.sources_needing(Transcript) if source.kind == "speech"]
        if not (speakers and scene.options.transcript and scene.hearing and scene.hearing.layers):
            return None
        patches = {speaker.id: scene.patches.get(speaker.id, []) for speaker in speakers}
        stems, audio, versions = Stems(scene.hearing.layers, speakers, patches), scene.audio, +scene.versions

        def write(progress: Progress) -> list[Edit]:
            said = transcribe(speakers, audio, stems, self.models, partial(progress, "Transcribing"))
            edits, used = list[Edit](), self.models.named("transcript")
            for speaker in speakers:
                own = {event.id: said[event.id] for event in speaker.events}
                language = consensus(
                    (estimate(one.language, one.odds), len(one.text)) for one in own.values()
                )
                texts = {id: one.text for id, one in own.items()}
                edits.append(Transcript(speaker.id, versions[speaker.id], texts, language, models=used))
            return edits

        return write


class EarlyScribe:
    """For one scene. It gives the same edits at the same turn, but works beside the rounds before that."""

    name = Scribe.name

    def __init__(self, scribe: Scribe, threads: Executor) -> None:
        self.scribe, self.threads, self.dismissed = scribe, threads, threading.Event()
        self._edits: Future[list[Edit]] | None = None

    def step(self, scene: SceneGraph) -> list[Edit]:
        def progress(stage: str, done: float) -> None:
            if self.dismissed.is_set():
                raise CancelledError
            if scene.result(Metering, "recording"):  # until then, the rounds tell theirs
                scene.progress(stage, done)

        if not (errand := self.scribe.errand(scene)):
            return []
        self._edits = self._edits or self.threads.submit(errand, progress)
        if not scene.result(Metering, "recording"):
            return []
        scene.progress("Transcribing", 0)
        return self._edits.result()
