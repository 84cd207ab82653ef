"""The result of an analysis, which is also the scene file."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from earwitness.scene.findings import Hit, Setting, Situation
from earwitness.scene.nodes import Answer, Event, Kind, Node, Recording, Relation, Source, TraceEntry
from earwitness.scene.options import Depth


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
        """What to call each source, by its id: "Speaker 2" or "Dog"."""
        names = {source.id: source.name for source in self.sources}
        if self.depth == "scene":
            speakers = [source for source in self.sources if source.kind == "speech"]
            names |= {source.id: f"Speaker {number}" for number, source in enumerate(speakers, 1)}
        return names

    def timeline(self) -> list[tuple[Source, Event]]:
        """Every event with its source, in order of time."""
        pairs = [(source, event) for source in self.sources for event in source.events]
        return sorted(pairs, key=lambda pair: (pair[1].start, pair[1].end))
