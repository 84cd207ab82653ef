"""Take a recording in: recall its scene from the library, or analyse it and keep that. Then write it out."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.agents.understanding.agent import UnderstandingAgent
from earwitness.agents.understanding.impressions import prints_of
from earwitness.errors import RecordingError
from earwitness.library.analyses import Analysis
from earwitness.library.folder import Library
from earwitness.library.origins.clues import Clues
from earwitness.library.recordings import Sighting, stamp_of
from earwitness.ontology.selection import select
from earwitness.scene.graph import SceneGraph
from earwitness.scene.options import ModelSet, Options, Progress, ignore_progress
from earwitness.scene.scene import Scene
from earwitness.services.archive import Archive
from earwitness.services.destination import Destination, new_file
from earwitness.services.finishing import knowing
from earwitness.services.local import Call, blaming, here, runtime
from earwitness.services.rendering import stems_for, write_mix
from earwitness.services.saving import has_stems, save

if TYPE_CHECKING:
    from earwitness.services.cluster.runner import Cluster

log = logging.getLogger(__name__)
NOTHING_TOLD = Clues()


@dataclass(frozen=True)
class Outcome:
    scene: Scene
    recalled: bool  # no model had to run


class Intake:
    """The models, the taught sounds and the priors are fixed when it is made, and so for a whole batch."""

    def __init__(
        self,
        options: Options,
        models: ModelSet,
        library: Library,
        store: bool = True,
        again: bool = False,
        cluster: "Cluster | None" = None,
    ) -> None:
        self.archive, self.again, self.cluster = Archive(library), again, cluster
        self.store = store and _can_keep(library)
        if not library.settings.transcribe:
            options = options.model_copy(update={"transcript": False})
        self.runtime = runtime(options, models, library)
        if self.store:
            self.archive.refresh()

    def analyze(
        self,
        path: Path,
        destination: Destination | None = None,
        told: Clues = NOTHING_TOLD,
        progress: Progress = ignore_progress,
    ) -> Outcome:
        with blaming(path):
            if destination:
                destination.check(path)
            scene = self._recall(sighting := self.archive.sight(path), told)
            if scene and not (destination and destination.stems and not has_stems(scene, destination)):
                return Outcome(self._save(scene, None, destination), recalled=True)

            def work(call: Call) -> Scene:
                graph = self._listen(path, sighting, progress, call)
                return self._save(self._finish(graph, sighting, told, self.store, call), graph, destination)

            scene = self.cluster.run(work, self.runtime, path, progress) if self.cluster else work(here)
            return Outcome(scene, recalled=False)

    def extract(
        self, path: Path, words: str, remove: bool, out: Path, progress: Progress = ignore_progress
    ) -> list[str]:
        """Returns the names of the sources that the words picked. Nothing is kept."""
        with blaming(path):
            graph = self._listen(path, sighting := self.archive.sight(path), progress)
            scene = self._finish(graph, sighting, NOTHING_TOLD, keep=False)
            ontology = knowing(self.runtime.ontology, scene.labels)
            ids = select(scene, words, ontology)
            with new_file(out) as scratch:
                write_mix(graph, stems_for(scene, graph), ids, remove, scratch)
            return [scene.names()[id] for id in ids]

    def _recall(self, sighting: Sighting, told: Clues) -> Scene | None:
        if self.again or not self.store:
            return None
        return self.archive.recall(sighting, self.runtime.options, self.runtime.key, told)

    def _listen(self, path: Path, sighting: Sighting, progress: Progress, call: Call = here) -> SceneGraph:
        graph = self.runtime.listen(path, sighting.id, progress, call)
        if stamp_of(path) != sighting.stamp and self.archive.sight(path).id != sighting.id:
            raise RecordingError(path, "it changed while it was being analysed")
        return graph

    def _finish(
        self, graph: SceneGraph, sighting: Sighting, told: Clues, keep: bool, call: Call = here
    ) -> Scene:
        models = self.runtime.models
        heard = graph.snapshot(models.set)
        if not keep:
            return self.archive.preview(sighting, heard, told)
        prints = call(UnderstandingAgent.name, prints_of, graph, models)
        analysis = Analysis(options=self.runtime.options, key=self.runtime.key, scene=heard, prints=prints)
        return self.archive.keep(sighting, analysis, told)

    def _save(self, scene: Scene, graph: SceneGraph | None, destination: Destination | None) -> Scene:
        if not destination:
            return scene
        return save(scene, graph, destination, knowing(self.runtime.ontology, scene.labels))


def _can_keep(library: Library) -> bool:
    """An analysis needs no library, so one that is read-only is no error."""
    nearest = next(folder for folder in (library.folder, *library.folder.parents) if os.path.exists(folder))  # noqa: PTH110
    if not (writable := nearest.is_dir() and os.access(nearest, os.W_OK)):
        log.warning("Nothing is kept, as the library %s cannot be written.", library.folder)
    return writable
