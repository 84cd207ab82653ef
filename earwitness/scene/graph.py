"""The scene graph that the agents share. They read it; the loop applies their edits."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

import networkx as nx

from earwitness.audio.original import Original
from earwitness.audio.tracks import Hearing, Track
from earwitness.scene import edits
from earwitness.scene.bouts import Bout, Heard, Lead, Patch
from earwitness.scene.edits import Edit, SourceEdit
from earwitness.scene.nodes import KINDS, Answer, Kind, Recording, Relation, Source, TraceEntry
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
        kinds: Collection[Kind] = KINDS,
    ) -> None:
        self.kinds = kinds  # of source, that are looked for
        self.recording, self.audio, self.options, self.progress = recording, audio, options, progress
        self.original = Original(file, options.channel)
        self.round = 0
        self.hearing: Hearing | None = None
        self.bouts: dict[Lead, Bout] = {}  # every try
        self.heard: dict[str, Heard] = {}  # the same by id, once they are named
        self.members: dict[str, list[Heard]] = {}  # by source id, as are the next three
        self.patches: dict[str, list[Patch]] = {}
        self.cues: dict[str, str] = {}
        self.versions: Counter[str] = Counter()
        self.description = ""
        self.answers: list[Answer] = []
        self.models: dict[str, str] = {}  # by slot, those that have run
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
        """In the order in which they were inferred."""
        edges = sorted(self._graph.edges(keys=True, data="relation"), key=lambda edge: edge[2])
        return [relation for *_, relation in edges]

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
        self.models |= edit.models
        name, model = type(edit).__name__.lower(), ", ".join(edit.models.values()) or None
        self.trace.append(
            TraceEntry(round=self.round, agent=agent, edit=name, target=edit.target, model=model)
        )
        return True

    def snapshot(self, model_set: str) -> Scene:
        inferred = self.result(edits.Inference, "scene") or edits.Inference("scene")
        return Scene(
            recording=self.recording,
            description=self.description,
            sources=self.sources,
            relations=self.relations,
            setting=inferred.setting,
            situations=inferred.situations,
            answers=self.answers,
            use_case=inferred.use_case,
            hits=inferred.hits,
            depth=self.options.depth,
            models={"set": model_set} | self.models,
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
                offset = self.options.calibration or 0
                levels = {id: round(level + offset, 1) for id, level in edit.event_levels.items()}
                self._update_events(edit.target, "level", levels)
            case edits.Metering():
                self.recording = self.recording.model_copy(update={"levels": edit.levels})
            case edits.Grounding():
                self._update(
                    edit.target, concept=edit.concept, unknown=edit.unknown, alternatives=edit.alternatives
                )
            case edits.Transcript():
                self._update_events(edit.target, "text", edit.texts)
            case edits.Portrayal():
                self._update(edit.target, traits=edit.traits, states=edit.states)
                self._update_events(edit.target, "states", edit.event_states)
            case edits.Answering():
                self.answers = edit.answers
            case edits.Narrowing():
                self._graph.remove_nodes_from(set(self._graph) - edit.kept)
                self.patches = {id: own for id, own in self.patches.items() if id in edit.kept}
            case edits.Relating():
                if strangers := {id for r in edit.relations for id in (r.subject, r.object)} - set(
                    self._graph
                ):
                    raise ValueError(f"no such sources: {sorted(strangers)}")
                self._graph.clear_edges()
                for number, relation in enumerate(edit.relations):
                    self._graph.add_edge(relation.subject, relation.object, number, relation=relation)
            case edits.Description():
                self.description = edit.text

    def _update(self, source_id: str, **fields: object) -> None:
        node = self._graph.nodes[source_id]
        node["source"] = node["source"].model_copy(update=fields)

    def _update_events(self, source_id: str, name: str, values: Mapping[str, object]) -> None:
        events = self._graph.nodes[source_id]["source"].events
        updated = [e.model_copy(update={name: values[e.id]}) if e.id in values else e for e in events]
        self._update(source_id, events=updated)
