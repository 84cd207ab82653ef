"""The concepts that sources are grounded in: AudioSet's and the project's own."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rdflib import SKOS, Graph, Literal, Namespace
from rdflib.term import Node

from earwitness.scene.nodes import Concept

EW = Namespace("urn:earwitness:")
AUDIOSET = Namespace("urn:earwitness:audioset:")
DATA = Path(__file__).parent / "data"
UNKNOWN = "Unknown sound"
COVERS = 0.6  # of the odds; a broader concept that holds this much is more likely right than wrong


@dataclass(frozen=True)
class Wording:
    clause: str  # "a dog barks"
    countable: bool  # whether one short event is one occurrence


class Ontology:
    def __init__(self) -> None:
        self.graph = Graph()
        for name in ("audioset.ttl", "vocabulary.ttl", "attributes.ttl"):
            self.graph.parse(DATA / name)

    def ground(self, label: str | None) -> Concept:
        """The concept with this preferred label. What has no name is an unknown sound."""
        node = self.graph.value(None, SKOS.prefLabel, Literal(label or UNKNOWN, "en"))
        if node is None:
            raise KeyError(f"the ontology has no concept called {label}")
        return Concept(id=str(self.graph.value(node, SKOS.notation)), label=label or UNKNOWN)

    def cover(self, guesses: dict[str, float]) -> Concept:
        """The narrowest concept above the guesses that holds most of their odds, else the unknown sound."""
        odds = defaultdict[Node, float](float)
        for label, share in guesses.items():
            for node in self.lineage(self.ground(label)):
                odds[node] += share
        fitting = [node for node in odds if odds[node] >= COVERS and self.graph.value(node, EW.oneOf)]
        concepts = [self.ground(str(self.graph.value(node, SKOS.prefLabel))) for node in fitting]
        return max(concepts, key=lambda concept: len(self.lineage(concept)), default=self.ground(None))

    def course(self, label: str) -> str | None:
        """How the concept usually goes on in time: continuous, intermittent or impulsive."""
        terms = self.graph.objects(self.node(self.ground(label)), EW.usually / SKOS.prefLabel)
        return next(map(str, terms), None)

    def terms(self, concept: Concept) -> list[str]:
        """All that the concept and the broader ones are called."""
        labels = (self.graph.objects(n, SKOS.prefLabel | SKOS.altLabel) for n in self.lineage(concept))
        return [term.strip() for own in labels for label in own for term in str(label).split(",")]

    def attribute(self, term: str) -> Node:
        return next(self.graph.subjects(SKOS.prefLabel, Literal(term, "en")))

    def node(self, concept: Concept) -> Node:
        return next(self.graph.subjects(SKOS.notation, Literal(concept.id)))

    def lineage(self, concept: Concept) -> list[Node]:
        """The concept and all that are broader."""
        return [node for node in self.graph.transitive_objects(self.node(concept), SKOS.broader) if node]

    def wording(self, concept: Concept, unknown: bool = False) -> Wording:
        if unknown and (kind := self.graph.value(self.node(concept), EW.oneOf)):
            return Wording(f"an unidentified {kind} is heard", False)
        counted, plain = (self.graph.value(self.node(concept), term) for term in (EW.countedAs, EW.saidAs))
        return Wording(str(counted or plain or f"{concept.short_label.lower()} is heard"), bool(counted))
