"""The runtime that holds the four agents and their models in one process."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from earwitness.agents import loop
from earwitness.agents.decomposition.agent import DecompositionAgent
from earwitness.agents.interpretation.agent import InterpretationAgent
from earwitness.agents.ontology.agent import OntologyAgent
from earwitness.agents.understanding.agent import UnderstandingAgent
from earwitness.agents.understanding.wishes import Wish, Wishes
from earwitness.audio.decoding import read_blocks
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.folder import Library
from earwitness.library.lessons import Lesson, Lessons
from earwitness.models.classes import SOUNDS
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.ontology.concepts import Ontology, shipped_ontology
from earwitness.ontology.selection import select
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import KINDS, Kind, Recording
from earwitness.scene.options import ModelSet, Options, Progress, ignore_progress
from earwitness.scene.scene import Scene
from earwitness.services.choosing import choose
from earwitness.services.destination import Destination, new_file
from earwitness.services.rendering import write_mix
from earwitness.services.saving import printable, save
from earwitness.training.lessons import embed_example, learn


@dataclass(frozen=True)
class LocalRuntime:
    options: Options
    models: Models
    ontology: Ontology
    agents: list[loop.Agent]
    kinds: set[Kind]

    def analyze(
        self, path: Path, destination: Destination | None, progress: Progress = ignore_progress
    ) -> Scene:
        with _blaming(path):
            if destination:
                destination.check(path)
            graph = self.listen(path, progress)
            scene = graph.snapshot(self.models.set)
            return save(scene, graph, destination, self.ontology) if destination else scene

    def extract(
        self, path: Path, words: str, remove: bool, out: Path, progress: Progress = ignore_progress
    ) -> list[str]:
        """Returns the names of the sources that the words picked."""
        with _blaming(path):
            graph = self.listen(path, progress)
            scene, stems = graph.snapshot(self.models.set), graph.stems
            assert stems, "extraction needs depth 'scene'"
            ids = select(scene, words, self.ontology)
            with new_file(out) as scratch:
                write_mix(graph, stems, ids, remove, scratch)
            return [scene.names()[id] for id in ids]

    def listen(self, path: Path, progress: Progress = ignore_progress) -> SceneGraph:
        recording, audio = _admit(path, progress)
        graph = SceneGraph(recording, path, audio, self.options, progress, self.kinds)
        loop.run(graph, self.agents)
        return graph


def runtime(options: Options, asked: ModelSet, library: Library) -> LocalRuntime:
    """With what the library has been taught by now. A quick pass has no use for the `full` set."""
    models = models_of(choose(asked, library) if options.depth == "scene" else "compact")
    return _assemble(options, models, library, Lessons(library).all())


@cache
def models_of(model_set: str) -> Models:
    return Models(model_set)


def study(lessons: tuple[Lesson, ...], library: Library, models: Models) -> Taught | None:
    if not lessons:
        return None
    kept, key = Lessons(library), repr(models.named("frames", "likeness"))
    embed = partial(embed_example, embed=models.namer.embed)
    examples = {
        one.label: [kept.embeddings(one, each, key, embed) for each in one.examples] for one in lessons
    }
    return learn({label: np.concatenate(rows) for label, rows in examples.items()}, models.listener.likeness)


@lru_cache(8)
def _assemble(
    options: Options, models: Models, library: Library, lessons: tuple[Lesson, ...]
) -> LocalRuntime:
    ontology = shipped_ontology().extended({lesson.label: lesson.parent for lesson in lessons})
    wishes = Wishes(ontology, [*SOUNDS, *(lesson.label for lesson in lessons)], models).understand(
        options.listen_for
    )
    if options.depth == "events":
        _refuse_deep(wishes)
    ontology = ontology.extended({wish.concepts[0]: None for wish in wishes if wish.profile})
    kinds = {wish.kind for wish in wishes} or set(KINDS)
    taught = study(lessons, library, models) if "sound" in kinds else None
    agents: list[loop.Agent] = [
        InterpretationAgent(),
        DecompositionAgent(models, taught),
        UnderstandingAgent(models, ontology, taught, wishes),
        OntologyAgent(ontology, [wish.words for wish in wishes]),
    ]
    return LocalRuntime(options, models, ontology, agents, kinds)


def _refuse_deep(wishes: list[Wish]) -> None:
    for wish in wishes:
        if wish.profile or wish.qualities:
            raise EarwitnessError(f"'{wish.words}' is no trained or taught sound, so it needs depth 'scene'")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise RecordingError(path, f"{error.strerror or error}{place}") from error


def _admit(path: Path, progress: Progress) -> tuple[Recording, Track]:
    """Decodes the whole file first, so that a bad one fails before any model runs."""
    audio = Track(STEP)
    for block in read_blocks(path, partial(progress, "Reading")):
        audio.append(block)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Recording(id=digest, path=printable(path.absolute()), duration=audio.size / RATE), audio
