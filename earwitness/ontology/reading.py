"""Read the parts of a rule from the ontology's graph, and say in one line what is wrong with them."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NoReturn

from rdflib import RDF, SKOS, Literal, URIRef
from rdflib.term import Node

from earwitness.errors import EarwitnessError
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.triples import EW

per_ontology = lru_cache(8)  # an ontology never changes: a revision is a new one


@dataclass(frozen=True)
class Named:
    id: str  # its IRI, with `ew:` for urn:earwitness:
    label: str
    other_labels: tuple[str, ...]  # synonyms and translations


@dataclass(frozen=True)
class Part:
    """A node of a rule. Terms are local names in `ew:`."""

    ontology: Ontology
    node: Node
    place: str  # for errors, such as "situation ew:BreakIn, step 2"

    def fail(self, problem: str) -> NoReturn:
        raise EarwitnessError(f"{self.place}: {problem}")

    def allow(self, *terms: str) -> None:
        """A misspelt term would otherwise be passed over in silence."""
        for predicate in sorted(map(short, self.ontology.graph.predicates(self.node))):
            if predicate.startswith("ew:") and predicate[3:] not in terms:
                self.fail(f"{predicate} is none of {', '.join(f'ew:{term}' for term in terms)}")

    def values(self, term: str) -> list[Node]:
        return sorted(self.ontology.graph.objects(self.node, EW[term]), key=str)

    def value(self, term: str) -> Node | None:
        if len(values := self.values(term)) > 1:
            self.fail(f"ew:{term} may have one value, and has {len(values)}")
        return values[0] if values else None

    def text(self, term: str) -> str | None:
        return _english(self.values(term))

    def number(self, term: str, low: float, high: float, default: float | None = None) -> float:
        if (value := self.value(term)) is None:
            return self.fail(f"ew:{term} is missing") if default is None else default
        number = value.toPython() if isinstance(value, Literal) else None
        if type(number) not in (int, float, Decimal) or not low <= float(str(value)) <= high:
            limits = "" if low == -math.inf else f" from {low:g}" + f" to {high:g}" * (high < math.inf)
            self.fail(f"ew:{term} must be a number{limits}, not {_shown(value)}")
        return float(str(value))

    def parts(self, term: str, noun: str) -> list["Part"]:
        return [Part(self.ontology, node, f"{self.place}, {noun}") for node in self.values(term)]

    def sequence(self, term: str, noun: str) -> list["Part"]:
        """The members of an RDF list, of which there must be one at least."""
        head = self.value(term)
        try:
            nodes = [] if head is None else list(self.ontology.graph.items(head))
        except ValueError:  # the list is a ring
            nodes = []
        if not nodes:
            self.fail(f"ew:{term} must be a list of one {noun} or more, as in ( [ ... ] [ ... ] )")
        return [Part(self.ontology, node, f"{self.place}, {noun} {n}") for n, node in enumerate(nodes, 1)]

    def concepts(self, term: str, needed: bool = True) -> list[str]:
        """As labels. A rule gives each by its IRI or by its English label."""
        labels = []
        for value in self.values(term):
            label = str(value) if isinstance(value, Literal) else labels_by_node(self.ontology).get(value)
            if label is None or label not in self.ontology.nodes:
                near = [n for n in self.ontology.nodes if str(value).casefold() in n.casefold().split(", ")]
                hint = f'; did you mean "{near[0]}"?' if near else ""
                self.fail(f"{_shown(value)} is no concept's IRI or label{hint}")
            labels.append(label)
        if needed and not labels:
            self.fail(f"ew:{term} is missing")
        return sorted(set(labels))

    def names(self) -> tuple[str, str, tuple[str, ...]]:
        """The fields of `Named`."""
        graph = self.ontology.graph
        preferred = list(graph.objects(self.node, SKOS.prefLabel))
        if not (label := _english(preferred)):
            self.fail("it needs a skos:prefLabel in English")
        others = {str(word) for word in (*preferred, *graph.objects(self.node, SKOS.altLabel))}
        return short(self.node), label, tuple(sorted(others - {label}))


def members(ontology: Ontology, of_class: str, noun: str, *terms: str) -> list[Part]:
    """All of a class. `terms` are those that only its members have."""
    nodes = set(ontology.graph.subjects(RDF.type, EW[of_class]))
    for term in terms:
        if strays := set(ontology.graph.subjects(EW[term])) - nodes:
            raise EarwitnessError(f"{min(map(short, strays))} has ew:{term}, so it needs 'a ew:{of_class}'")
    if terms and not all(isinstance(node, URIRef) for node in nodes):
        raise EarwitnessError(f"each {noun} needs an IRI, and one is a blank node")
    return [Part(ontology, node, f"{noun} {short(node)}") for node in sorted(nodes, key=str)]


def short(node: Node) -> str:
    return f"ew:{str(node).removeprefix(EW)}" if str(node).startswith(EW) else str(node)


@per_ontology
def labels_by_node(ontology: Ontology) -> dict[Node, str]:
    return {node: label for label, node in ontology.nodes.items()}


def with_narrower(ontology: Ontology, *labels: str) -> frozenset[str]:
    return frozenset().union(*map(ontology.narrower, labels))


def _english(values: list[Node]) -> str | None:
    words = [v for v in values if isinstance(v, Literal) and (v.language or "en").split("-")[0] == "en"]
    return min(filter(None, (" ".join(word.split()) for word in words)), default=None)


def _shown(value: Node) -> str:
    return repr(str(value)) if isinstance(value, Literal) else short(value)
