"""The scene graph that the agents share. They read it; the loop applies their edits."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

import networkx as nx

from earwitness.audio.original import Original
from earwitness.audio.tracks import Hearing, Track
from earwitness.scene import edits
from earwitness.scene.bouts import Bout, Heard, Lead, Patch
from earwitness.scene.edits import Edit, SourceEdit
from earwitness.scene.nodes import KINDS, Recording, Relation, Source, TraceEntry
from earwitness.scene.options import Options, Progress, ignore_progress
from earwitness.scene.scene import Scene
from earwitness.scene.stems import Stems

AnEdit = TypeVar("AnEdit", bound=Edit)


class SceneGraph:
    """Sources are the nodes and relations the edges. Audio is held by reference, in tracks."""

    def __init__(
        self,
        recording: Recording,
        file: Path,
        audio: Track,
        options: Options,
        progress: Progress = ignore_progress,
    ) -> None:
        self.recording, self.audio, self.options, self.progress = recording, audio, options, progress
        self.original = Original(file)
        self.round = 0
        self.hearing: Hearing | None = None
        self.bouts: dict[Lead, Bout] = {}  # every try
        self.heard: dict[str, Heard] = {}  # the same by id, once they are named
        self.members: dict[str, list[Heard]] = {}  # by source id, as are the next three
        self.patches: dict[str, list[Patch]] = {}
        self.cues: dict[str, str] = {}
        self.versions: Counter[str] = Counter()
        self.description = ""
        self.trace: list[TraceEntry] = []
        self._graph = nx.MultiDiGraph()
        self._results: dict[tuple[type[Edit], str], Edit] = {}

    @property
    def sources(self) -> list[Source]:
        """Speakers, music, then sounds, each in order of first appearance."""
        sources: list[Source] = [source for _, source in self._graph.nodes(data="source")]
        return sorted(sources, key=lambda source: (KINDS.index(source.kind), source.events[0].start))

    @property
    def relations(self) -> list[Relation]:
        return [relation for _, _, relation in self._graph.edges(data="relation")]

    @property
    def settled(self) -> bool:
        """Whether all splitting is over, so that the sources are final."""
        return self.result(edits.Split, "sounds") is not None

    @property
    def stems(self) -> Stems | None:
        layers = self.hearing and self.hearing.layers
        return Stems(layers, self.sources, self.patches) if layers else None

    def result(self, kind: type[AnEdit], target: str) -> AnEdit | None:
        """The standing edit of this kind, unless a newer split has made it stale."""
        edit = self._results.get((kind, target))
        return edit if isinstance(edit, kind) and not self._is_stale(edit) else None

    def sources_needing(self, kind: type[SourceEdit]) -> list[Source]:
        return [source for source in self.sources if not self.result(kind, source.id)]

    def apply(self, edit: Edit, agent: str) -> bool:
        """Returns whether anything changed: a repeated or stale edit changes nothing."""
        if agent != edit.agent:
            raise ValueError(f"the {agent} agent may not make a {type(edit).__name__} edit")
        if self._is_stale(edit) or self.result(type(edit), edit.target) == edit:
            return False
        self._change(edit)
        self._results[type(edit), edit.target] = edit
        name = type(edit).__name__.lower()
        self.trace.append(
            TraceEntry(round=self.round, agent=agent, edit=name, target=edit.target, model=edit.model)
        )
        return True

    def snapshot(self, models: dict[str, str]) -> Scene:
        return Scene(
            recording=self.recording,
            description=self.description,
            sources=self.sources,
            relations=self.relations,
            depth=self.options.depth,
            models=models,
            trace=self.trace,
        )

    def _is_stale(self, edit: Edit) -> bool:
        return isinstance(edit, SourceEdit) and edit.version != self.versions.get(edit.target)

    def _change(self, edit: Edit) -> None:
        match edit:
            case edits.Split():
                self.hearing = edit.hearing or self.hearing
                self.cues |= edit.cues
                self.patches |= edit.patches
                self.members |= edit.members
                for source in edit.sources:
                    self._graph.add_node(source.id, source=source)
                    self.versions[source.id] += 1
            case edits.Extraction():
                self.bouts |= {bout.lead: bout for bout in edit.bouts}
            case edits.Verdicts():
                self.heard |= {heard.bout.id: heard for heard in edit.heard}
            case edits.Salience():
                self._update(edit.target, saliency=edit.share)
            case edits.Measurement():
                self._update(edit.target, attributes=edit.attributes, levels=edit.levels)
            case edits.Metering():
                self.recording = self.recording.model_copy(update={"levels": edit.levels})
            case edits.Naming():
                self._update(edit.target, confidence=edit.confidence)
            case edits.Grounding():
                self._update(edit.target, concept=edit.concept, unknown=edit.unknown)
            case edits.Transcript():
                events = self._graph.nodes[edit.target]["source"].events
                events = [event.model_copy(update={"text": edit.texts.get(event.id)}) for event in events]
                self._update(edit.target, events=events)
            case edits.Relating():
                if strangers := {id for r in edit.relations for id in (r.subject, r.object)} - set(
                    self._graph
                ):
                    raise ValueError(f"no such sources: {sorted(strangers)}")
                self._graph.clear_edges()
                for relation in edit.relations:
                    self._graph.add_edge(relation.subject, relation.object, relation=relation)
            case edits.Description():
                self.description = edit.text

    def _update(self, source_id: str, **fields: object) -> None:
        node = self._graph.nodes[source_id]
        node["source"] = node["source"].model_copy(update=fields)
