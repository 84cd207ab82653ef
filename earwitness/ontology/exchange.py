"""Take in a user's Turtle, and give out the ontology as Turtle."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import networkx as nx
from rdflib import RDF, SKOS, BNode, Literal
from rdflib.term import Node

from earwitness.errors import EarwitnessError
from earwitness.ontology.changes import Change
from earwitness.ontology.checks import check_change
from earwitness.ontology.concepts import Ontology, notation_for
from earwitness.ontology.triples import EW, Triple, graph_of, parse

BASE = EW["imported/"]  # of relative IRIs
UNNAMED = EW["unnamed:"]  # blank nodes get IRIs under this


def from_turtle(data: bytes, ontology: Ontology, check_label: Callable[[str], None]) -> Change:
    """What the text says and the ontology does not. No IRI in it is followed."""
    try:
        triples = list(parse(data.removeprefix(b"\xef\xbb\xbf"), str(BASE)))
    except SyntaxError as error:
        place = f"line {error.lineno}, column {error.offset}: " if error.lineno else ""
        raise EarwitnessError(place + re.sub(r"^Parser error [^:]*: ", "", error.msg)) from None
    change = Change.of(set(_completed(_skolemised(triples), ontology)) - _skolemised(ontology.graph))
    check_change(change, ontology, check_label)
    return change


def to_turtle(ontology: Ontology) -> str:
    """Lists and nested nodes read as they were written."""

    def shown(node: Node) -> Node:
        unnamed = not isinstance(node, Literal) and str(node).startswith(UNNAMED)
        return BNode(f"n{_digest(node)}") if unnamed else node

    return graph_of((shown(s), p, shown(o)) for s, p, o in ontology.graph).serialize(format="turtle")


def _completed(triples: set[Triple], ontology: Ontology) -> Iterator[Triple]:
    """A new concept gets what SKOS leaves open: links upwards, a label tagged as English, a notation."""
    graph, known = graph_of(triples), set(ontology.nodes.values())
    for node in set(graph.subjects(RDF.type, SKOS.Concept)) - known:
        labels = [one for one in graph.objects(node, SKOS.prefLabel) if isinstance(one, Literal)]
        english = [one for one in labels if (one.language or "en").split("-")[0] == "en"]
        if english and all(one.language != "en" for one in english):
            graph.remove((node, SKOS.prefLabel, first := min(english, key=str)))
            yield node, SKOS.prefLabel, Literal(str(first), "en")
        if (node, SKOS.notation, None) not in graph:
            yield node, SKOS.notation, notation_for(node)
    for node, term, value in graph:
        turned = term == SKOS.narrower and not isinstance(value, Literal)
        yield (value, SKOS.broader, node) if turned else (node, term, value)


def _skolemised(triples: Iterable[Triple]) -> set[Triple]:
    """A blank node is named for what it holds and where it hangs, so the same text gives the same triples."""
    triples, nesting = set(triples), nx.DiGraph()
    holds, hangs = defaultdict(list), defaultdict(list)
    for node, term, value in triples:
        holds[node].append((term, value))
        hangs[value].append((term, node))
        nx.add_path(nesting, [one for one in (node, value) if isinstance(one, BNode)])
    if not nx.is_directed_acyclic_graph(nesting):
        raise EarwitnessError("blank nodes refer to one another in a circle: give one of them an IRI")
    order, content, names = list(nx.topological_sort(nesting)), dict[Node, str](), dict[Node, Node]()
    for node in reversed(order):
        content[node] = _digest(*((term, content.get(value, value)) for term, value in holds[node]))
    for node in order:
        places = ((term, names.get(holder, holder)) for term, holder in hangs[node])
        names[node] = UNNAMED + _digest(content[node], *places)
    return {(names.get(s, s), p, names.get(o, o)) for s, p, o in triples}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(sorted(map(repr, parts))).encode()).hexdigest()[:20]
