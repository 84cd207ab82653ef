"""The runtime that holds the four agents and their models in one process."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from earwitness.agents import loop
from earwitness.agents.decomposition.agent import DecompositionAgent
from earwitness.agents.interpretation.agent import InterpretationAgent
from earwitness.agents.ontology.agent import OntologyAgent
from earwitness.agents.understanding.agent import UnderstandingAgent
from earwitness.audio.decoding import read_blocks
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP
from earwitness.errors import RecordingError
from earwitness.models.compact import DEEP, Models
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import select
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Recording
from earwitness.scene.options import Options, Progress, ignore_progress
from earwitness.scene.scene import Scene
from earwitness.services.destination import Destination, new_file
from earwitness.services.rendering import write_mix
from earwitness.services.saving import printable, save


class LocalRuntime:
    def __init__(self) -> None:
        self.models, self.ontology = Models(), Ontology()
        self.agents: list[loop.Agent] = [
            InterpretationAgent(),
            DecompositionAgent(self.models),
            UnderstandingAgent(self.models),
            OntologyAgent(self.ontology),
        ]

    def analyze(
        self,
        path: Path,
        options: Options,
        destination: Destination | None,
        progress: Progress = ignore_progress,
    ) -> Scene:
        with _blaming(path):
            if destination:
                destination.check(path)
            graph = self._listen(path, options, progress)
            scene = graph.snapshot(self._models_used(graph))
            return save(scene, graph, destination, self.ontology) if destination else scene

    def extract(
        self,
        path: Path,
        words: str,
        remove: bool,
        out: Path,
        options: Options,
        progress: Progress = ignore_progress,
    ) -> list[str]:
        """Returns the names of the sources that the words picked."""
        with _blaming(path):
            graph = self._listen(path, options, progress)
            scene, stems = graph.snapshot({}), graph.stems
            assert stems, "extraction needs depth 'scene'"
            ids = select(scene, words, self.ontology)
            with new_file(out) as scratch:
                write_mix(graph, stems, ids, remove, scratch)
            return [scene.names()[id] for id in ids]

    def _listen(self, path: Path, options: Options, progress: Progress) -> SceneGraph:
        recording, audio = _admit(path, progress)
        graph = SceneGraph(recording, path, audio, options, progress)
        loop.run(graph, self.agents)
        return graph

    def _models_used(self, graph: SceneGraph) -> dict[str, str]:
        slots = ["frames", "detector"]
        if graph.options.depth == "scene":
            slots += [*DEEP, *["transcript"] * graph.options.transcript]
        return {"set": "compact"} | {slot: self.models.named(slot) for slot in slots}


@cache
def runtime() -> LocalRuntime:
    return LocalRuntime()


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
