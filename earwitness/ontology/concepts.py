"""The concepts that sources are grounded in: AudioSet's, the project's own, and those that users coin."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from urllib.parse import quote

from rdflib import RDF, RDFS, SKOS, Graph, Literal, URIRef
from rdflib.term import Node

from earwitness.errors import ModelError
from earwitness.ontology.changes import Change
from earwitness.ontology.namespaces import DATA
from earwitness.ontology.triples import EW, Triple, graph_of, parse
from earwitness.scene.nodes import Concept, Kind

UNKNOWN = "Unknown sound"
IS_HEARD = " is heard"
COVERS = 0.6  # of the odds; a broader concept that holds this much is more likely right than wrong
COURSES = {"continuous", "intermittent", "impulsive"}


@dataclass(frozen=True)
class Wording:
    clause: str  # "a dog barks"
    countable: bool  # whether one short event is one occurrence


class Ontology:
    """A concept goes by its preferred English label, which no other has. The graph is never altered."""

    def __init__(self, graph: Graph | None = None) -> None:
        files = (path for path in sorted(DATA.glob("*.ttl")) if path.name != "shapes.ttl")
        self.graph = graph or graph_of(triple for path in files for triple in parse(path.read_bytes()))
        self._lineages: dict[str, list[str]] = {}

    def changed(self, changes: Iterable[Change]) -> "Ontology":
        """A copy with the changes made in order. Each removes before it adds."""
        if not (changes := list(filter(None, changes))):
            return self
        triples = dict.fromkeys(self.graph)
        for change in changes:
            for triple in parse(change.removed):
                triples.pop(triple, None)
            triples |= dict.fromkeys(parse(change.added))
        return Ontology(graph_of(triples))

    def extended(self, parents: Mapping[str, str | None]) -> "Ontology":
        """A copy with a new concept for each label that it lacks, under its parent if it has one."""
        return self.changed([Change.of(self.coined(parents))])

    def coined(self, parents: Mapping[str, str | None]) -> list[Triple]:
        """What `extended` adds."""
        new = {label: own_node(label) for label in parents if label not in self.nodes}
        nodes, triples = self.nodes | new, list[Triple]()
        for label, node in new.items():
            triples += [
                (node, RDF.type, SKOS.Concept),
                (node, SKOS.prefLabel, Literal(label, "en")),
                (node, SKOS.notation, notation_for(node)),
                (node, EW.saidAs, Literal(label + IS_HEARD, "en")),
            ]
            if (parent := parents[label]) and parent in nodes:
                triples.append((node, SKOS.broader, nodes[parent]))
        return triples

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """By label."""
        nodes = self.graph.subjects(RDF.type, SKOS.Concept)
        return dict(sorted((self.label(node), node) for node in nodes))

    @cached_property
    def ids(self) -> dict[str, str]:
        """Labels by notation."""
        return {self.ground(label).id: label for label in self.nodes}

    def label(self, node: Node) -> str:
        """The English one, of a concept or of any other term."""
        found = self.texts(node, SKOS.prefLabel) or self.texts(node, RDFS.label)
        return found[0] if found else str(node)

    def texts(self, node: Node, predicate: URIRef, english: bool = True) -> list[str]:
        """The values in English, or else those in all other languages."""
        values = (value for value in self.graph.objects(node, predicate) if isinstance(value, Literal))
        return sorted(str(value) for value in values if (value.language in ("en", None)) == english)

    def ground(self, label: str | None) -> Concept:
        """What has no name is an unknown sound."""
        label = label or UNKNOWN
        return Concept(id=str(self.graph.value(self.nodes[label], SKOS.notation)), label=label)

    def lineage(self, label: str) -> list[str]:
        """The concept, then all that are broader."""
        if label not in self._lineages:
            nodes = self.graph.transitive_objects(self.nodes[label], SKOS.broader)
            self._lineages[label] = [self.label(node) for node in nodes if node]
        return list(self._lineages[label])

    def kind(self, label: str) -> Kind:
        """The layer in which the concept is heard."""
        lineage = set(self.lineage(label))
        return "speech" if "Speech" in lineage else "music" if lineage & {"Music", "Singing"} else "sound"

    def narrower(self, label: str) -> set[str]:
        """The concept, and all that are under it."""
        return {self.label(n) for n in self.graph.transitive_subjects(SKOS.broader, self.nodes[label]) if n}

    def cover(self, guesses: dict[str, float], groups: Collection[str] = ()) -> Concept:
        """The narrowest concept above the guesses that holds most of their odds, else the unknown sound.

        It is one that descriptions have a word for, or one of `groups`.
        """
        odds = defaultdict[str, float](float)
        for guess, share in guesses.items():
            for label in self.lineage(guess):
                odds[label] += share
        likely = [label for label in odds if odds[label] >= COVERS]
        fitting = [label for label in likely if label in groups or self.fact(label, "oneOf")]
        return self.ground(max(fitting, key=lambda label: len(self.lineage(label)), default=None))

    def fact(self, label: str, predicate: str) -> str | None:
        value = self.graph.value(self.nodes[label], EW[predicate])
        return None if value is None else str(value) if isinstance(value, Literal) else self.label(value)

    def is_distinct(self, label: str) -> bool:
        return (self.nodes[label], RDF.type, EW.Distinct) in self.graph

    def qualities(self, label: str) -> set[str]:
        """The attributes that most sounds of the concept have."""
        return set(map(self.label, self.graph.objects(self.nodes[label], EW.usually)))

    def course(self, label: str) -> str | None:
        """How the concept usually goes on in time."""
        return min(self.qualities(label) & COURSES, default=None)

    def synonyms(self, label: str) -> list[str]:
        others = self.texts(self.nodes[label], SKOS.altLabel)
        return [term.strip() for name in (label, *others) for term in name.split(",")]

    @cached_property
    def attributes(self) -> dict[str, Node]:
        """By each word for them."""
        nodes, words = self.graph.subjects(RDF.type, EW.Attribute), SKOS.prefLabel | SKOS.altLabel
        return {str(word): node for node in nodes for word in self.graph.objects(node, words)}

    def attribute_term(self, word: str) -> str | None:
        return self.label(self.attributes[word]) if word in self.attributes else None

    def resolve(self, classes: Sequence[str]) -> list[str]:
        """A tagger's classes as labels: by name or id or, for AudioSet's 527, by their order."""
        known = {key.casefold(): label for label in self.nodes for key in (label, self.ground(label).id)}
        if not (strange := [name for name in classes if name.casefold() not in known]):
            return [known[name.casefold()] for name in classes]
        ordered = sorted((int(str(index)), node) for node, index in self.graph.subject_objects(EW.classIndex))
        if len(classes) != len(ordered):
            raise ModelError(f"the tagger's class '{strange[0]}' is no concept of AudioSet")
        return [self.label(node) for _, node in ordered]

    def wording(self, concept: Concept, unknown: bool = False) -> Wording:
        if unknown and (kind := self.fact(concept.label, "oneOf")):
            return Wording(f"an unidentified {kind} is heard", False)
        counted, plain = (self.fact(concept.label, term) for term in ("countedAs", "saidAs"))
        return Wording(counted or plain or concept.short_label.lower() + IS_HEARD, bool(counted))


def own_node(label: str) -> URIRef:
    """The same whether the concept is taught, listened for or added."""
    return EW[f"own:{quote(label, safe='')}"]


def notation_for(node: Node) -> Literal:
    return Literal(str(node).replace(EW, "ew:", 1))


@cache
def shipped_ontology() -> Ontology:
    return Ontology()
