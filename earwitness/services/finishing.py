"""From what the models heard to the scene that users get: with its origin, people's labels and the rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from earwitness.agents.ontology.reasoning import reason
from earwitness.library.analyses import Analyses
from earwitness.library.corrections import Correction, corrected
from earwitness.library.origins.clues import Clues, clock, resolve
from earwitness.library.recordings import Known
from earwitness.library.scenes import Scenes
from earwitness.ontology.changes import Change
from earwitness.ontology.concepts import Ontology, shipped_ontology
from earwitness.ontology.implied import implied_concepts
from earwitness.scene.nodes import Source
from earwitness.scene.scene import Scene
from earwitness.services.destination import printable
from earwitness.services.familiarity import score_arrival


@lru_cache(4)
def grown(changes: tuple[Change, ...], taught: tuple[tuple[str, str | None], ...]) -> Ontology:
    return shipped_ontology().changed(changes).extended(dict(taught))


def knowing(ontology: Ontology, labels: Collection[str]) -> Ontology:
    """A scene may name what the ontology lacks: words that were listened for, or a sound since forgotten."""
    strays = frozenset(labels).difference(ontology.nodes)
    return _with_strays(ontology, strays) if strays else ontology


@lru_cache(8)
def _with_strays(ontology: Ontology, strays: frozenset[str]) -> Ontology:
    return ontology.extended(dict.fromkeys(sorted(strays)))


def placed(scene: Scene, path: Path, clues: Sequence[Clues], zone: str | None) -> Scene:
    """With its path, its origin, and each event's time on the clock."""
    origin = resolve(clues, zone)
    recording = scene.recording.model_copy(update={"path": printable(path), **dict(origin)})

    def timed(source: Source) -> Source:
        events = [event.model_copy(update={"at": clock(origin, event.start)}) for event in source.events]
        return source.model_copy(update={"events": events})

    sources = list(map(timed, scene.sources)) if origin.started_at else scene.sources
    return scene.model_copy(update={"recording": recording, "sources": sources})


@dataclass(frozen=True)
class Finisher:
    ontology: Ontology
    zone: str | None

    def finish(
        self, heard: Scene, path: Path, clues: Sequence[Clues], corrections: Sequence[Correction]
    ) -> Scene:
        ontology = knowing(self.ontology, [*heard.labels, *(one.label for one in corrections if one.label)])
        scene = reason(corrected(heard, corrections, ontology.ground), ontology)
        return placed(scene, path, clues, self.zone)

    def settle(self, connection: Connection, known: Known) -> None:
        """Stores the recording's scene, from its fullest analysis, and its novelty."""
        analyses = Analyses(connection, known.number)
        number, _, heard = analyses.best()
        scene = self.finish(heard, known.path, known.origin, analyses.corrections())
        Scenes(connection).put(known.number, number, scene, lambda one: implied_concepts(one, self.ontology))
        score_arrival(connection, known.number, number)
