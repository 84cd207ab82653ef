"""The concepts that sources are grounded in: AudioSet's, the project's own, and those that users coin."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import quote

from rdflib import RDF, SKOS, Graph, Literal, Namespace
from rdflib.term import Node

from earwitness.errors import ModelError
from earwitness.scene.nodes import Concept

EW = Namespace("urn:earwitness:")
AUDIOSET = Namespace("urn:earwitness:audioset:")
DATA = Path(__file__).parent / "data"
UNKNOWN = "Unknown sound"
COVERS = 0.6  # of the odds; a broader concept that holds this much is more likely right than wrong
COURSES = {"continuous", "intermittent", "impulsive"}


@dataclass(frozen=True)
class Wording:
    clause: str  # "a dog barks"
    countable: bool  # whether one short event is one occurrence


class Ontology:
    """A concept goes by its preferred label, which no other has."""

    def __init__(self, graph: Graph | None = None) -> None:
        self.graph = graph or Graph()
        for name in () if graph else ("audioset", "vocabulary", "attributes", "profiles"):
            self.graph.parse(DATA / f"{name}.ttl")

    def extended(self, parents: Mapping[str, str | None]) -> "Ontology":
        """A copy with a new concept for each label that it lacks, under its parent if it has one."""
        if not (new := {label: parent for label, parent in parents.items() if label not in self.nodes}):
            return self
        graph = self.graph + Graph()
        nodes = self.nodes | {label: EW[f"own:{quote(label, safe='')}"] for label in new}
        for label, parent in new.items():
            graph.add((nodes[label], RDF.type, SKOS.Concept))
            graph.add((nodes[label], SKOS.prefLabel, Literal(label, "en")))
            graph.add((nodes[label], SKOS.notation, Literal(str(nodes[label]).replace(EW, "ew:", 1))))
            graph.add((nodes[label], EW.saidAs, Literal(f"{label} is heard", "en")))
            if parent in nodes:
                graph.add((nodes[label], SKOS.broader, nodes[parent]))
        return Ontology(graph)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """By label."""
        return dict(sorted((self._label(node), node) for node in self.graph.subjects(RDF.type, SKOS.Concept)))

    def ground(self, label: str | None) -> Concept:
        """What has no name is an unknown sound."""
        label = label or UNKNOWN
        return Concept(id=str(self.graph.value(self.nodes[label], SKOS.notation)), label=label)

    def lineage(self, label: str) -> list[str]:
        """The concept, then all that are broader."""
        return [
            self._label(node)
            for node in self.graph.transitive_objects(self.nodes[label], SKOS.broader)
            if node
        ]

    def cover(self, guesses: dict[str, float]) -> Concept:
        """The narrowest concept above the guesses that holds most of their odds, else the unknown sound."""
        odds = defaultdict[str, float](float)
        for guess, share in guesses.items():
            for label in self.lineage(guess):
                odds[label] += share
        fitting = [label for label in odds if odds[label] >= COVERS and self.fact(label, "oneOf")]
        return self.ground(max(fitting, key=lambda label: len(self.lineage(label)), default=None))

    def fact(self, label: str, predicate: str) -> str | None:
        value = self.graph.value(self.nodes[label], EW[predicate])
        return None if value is None else str(value)

    def is_distinct(self, label: str) -> bool:
        return (self.nodes[label], RDF.type, EW.Distinct) in self.graph

    def qualities(self, label: str) -> set[str]:
        """The attributes that most sounds of the concept have."""
        return set(map(self._label, self.graph.objects(self.nodes[label], EW.usually)))

    def course(self, label: str) -> str | None:
        """How the concept usually goes on in time."""
        return min(self.qualities(label) & COURSES, default=None)

    def synonyms(self, label: str) -> list[str]:
        others = sorted(map(str, self.graph.objects(self.nodes[label], SKOS.altLabel)))
        return [term.strip() for name in (label, *others) for term in name.split(",")]

    @cached_property
    def attributes(self) -> dict[str, Node]:
        """By each word for them."""
        nodes, words = self.graph.subjects(RDF.type, EW.Attribute), SKOS.prefLabel | SKOS.altLabel
        return {str(word): node for node in nodes for word in self.graph.objects(node, words)}

    def attribute_term(self, word: str) -> str | None:
        return self._label(self.attributes[word]) if word in self.attributes else None

    def resolve(self, classes: Sequence[str]) -> list[str]:
        """A tagger's classes as labels: by name or id or, for AudioSet's 527, by their order."""
        known = {key.casefold(): label for label in self.nodes for key in (label, self.ground(label).id)}
        if not (strange := [name for name in classes if name.casefold() not in known]):
            return [known[name.casefold()] for name in classes]
        ordered = sorted((int(str(index)), node) for node, index in self.graph.subject_objects(EW.classIndex))
        if len(classes) != len(ordered):
            raise ModelError(f"the tagger's class '{strange[0]}' is no concept of AudioSet")
        return [self._label(node) for _, node in ordered]

    def wording(self, concept: Concept, unknown: bool = False) -> Wording:
        if unknown and (kind := self.fact(concept.label, "oneOf")):
            return Wording(f"an unidentified {kind} is heard", False)
        counted, plain = (self.fact(concept.label, term) for term in ("countedAs", "saidAs"))
        return Wording(counted or plain or f"{concept.short_label.lower()} is heard", bool(counted))

    def _label(self, node: Node) -> str:
        return str(self.graph.value(node, SKOS.prefLabel))


@cache
def shipped_ontology() -> Ontology:
    return Ontology()
