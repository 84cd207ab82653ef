"""Read and write triples. Oxigraph parses far faster than rdflib, and reads only what it is given."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache

import pyoxigraph as ox
from rdflib import XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from earwitness.ontology.namespaces import PREFIXES

EW, AUDIOSET = Namespace(PREFIXES["ew"]), Namespace(PREFIXES["audioset"])
Triple = tuple[Node, Node, Node]

logging.getLogger("rdflib").addHandler(logging.NullHandler())  # it prints a traceback for a bad literal


def graph_of(triples: Iterable[Triple]) -> Graph:
    graph = Graph("SimpleMemory", bind_namespaces="none")
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    for triple in triples:
        graph.store.add(triple, graph)
    return graph


def parse(turtle: str | bytes, base: str | None = None) -> Iterator[Triple]:
    """Turtle, and so N-Triples too. Raises SyntaxError."""
    node = cache(_node)
    for quad in ox.parse(turtle, ox.RdfFormat.TURTLE, base_iri=base):
        yield node(quad.subject), node(quad.predicate), node(quad.object)


def n_triples(triples: Iterable[Triple]) -> str:
    return "".join(sorted({" ".join(map(_written, triple)) + " .\n" for triple in triples}))


def _node(term: object) -> Node:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    if not isinstance(term, ox.Literal):
        raise SyntaxError("a triple cannot be part of another")
    if term.language or term.datatype.value == str(XSD.string):
        return Literal(term.value, term.language)
    if (literal := Literal(term.value, datatype=term.datatype.value)).ill_typed:
        raise SyntaxError(f"{term.value[:40]!r} is no value of the type {term.datatype}")
    return literal


def _written(node: Node) -> str:
    if not isinstance(node, Literal):
        return str(ox.NamedNode(str(node)))
    datatype = ox.NamedNode(node.datatype) if node.datatype else None
    return str(ox.Literal(str(node), language=node.language, datatype=datatype))
