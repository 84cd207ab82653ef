"""The result of an analysis, which is also the scene file."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from earwitness.errors import EarwitnessError
from earwitness.scene import notebook
from earwitness.scene.findings import Hit, Setting, Situation
from earwitness.scene.nodes import KINDS, Answer, Event, Kind, Node, Recording, Relation, Source, TraceEntry
from earwitness.scene.options import Depth

if TYPE_CHECKING:
    import networkx
    import pandas

COLUMNS = ("source", "name", "kind", "concept", "event", "start", "end", "confidence", "at", "level", "text")


class Scene(Node):
    format: Literal[1] = 1
    recording: Recording
    description: str
    layers: dict[Kind, str] = Field(default_factory=dict)
    residue: str | None = None  # the path of what the sources' stems leave
    sources: list[Source]
    relations: list[Relation]
    setting: Setting | None = None
    situations: list[Situation] = Field(default_factory=list)
    answers: list[Answer] = Field(default_factory=list)
    use_case: str | None = None  # the name of the one that narrowed the analysis
    hits: list[Hit] = Field(default_factory=list)
    depth: Depth
    models: dict[str, str]  # by slot
    trace: list[TraceEntry]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())

    @property
    def labels(self) -> list[str]:
        """Of its sources' concepts."""
        return [source.concept.label for source in self.sources if source.concept]

    def names(self) -> dict[str, str]:
        """What to call each source, by its id: "Dog", or "Speaker 2" for one who has no name."""
        names = {source.id: source.name for source in self.sources}
        if self.depth == "scene":
            speakers = [source for source in self.sources if source.kind == "speech"]
            names |= {one.id: one.speaker or f"Speaker {number}" for number, one in enumerate(speakers, 1)}
        return names

    def timeline(self) -> list[tuple[Source, Event]]:
        """Every event with its source, in order of time."""
        pairs = [(source, event) for source in self.sources for event in source.events]
        return sorted(pairs, key=lambda pair: (pair[1].start, pair[1].end))

    def stem_names(self) -> list[str]:
        return [*KINDS, "residue", *(source.id for source in self.sources)]

    def with_stems(self, folder: str) -> Self:
        """With the paths that its stems have in that folder."""
        paths = {name: f"{folder}/{name}.wav" for name in self.stem_names()}
        sources = [source.model_copy(update={"stem": paths[source.id]}) for source in self.sources]
        layers = {kind: paths[kind] for kind in KINDS}
        return self.model_copy(update={"layers": layers, "residue": paths["residue"], "sources": sources})

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each event, in order of time."""
        try:
            import pandas
        except ImportError:
            raise EarwitnessError("a data frame needs pandas: pip install pandas") from None
        names = self.names()
        rows = [
            dict(event, source=source.id, name=names[source.id], kind=source.kind, event=event.id)
            | {"concept": source.concept and source.concept.id}
            for source, event in self.timeline()
        ]
        return pandas.DataFrame(rows, columns=list(COLUMNS))

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """Sources and events by id. An edge's key is its predicate: `has_event`, or that of a relation."""
        import networkx

        graph = networkx.MultiDiGraph(recording=self.recording.id, description=self.description)
        names = self.names()
        for source in self.sources:
            fields = source.model_dump(exclude={"id", "events"})
            graph.add_node(source.id, type="source", name=names[source.id], **fields)
            for event in source.events:
                graph.add_node(event.id, type="event", **event.model_dump(exclude={"id"}))
                graph.add_edge(source.id, event.id, "has_event", predicate="has_event")
        for relation in self.relations:
            graph.add_edge(
                relation.subject, relation.object, relation.predicate, predicate=relation.predicate
            )
        return graph

    def _repr_html_(self) -> str:
        return notebook.html(self.recording, self.description, self.sources, self.names())
