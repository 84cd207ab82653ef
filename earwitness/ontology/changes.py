"""One step in the growth of an ontology."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from rdflib import RDF, RDFS, SKOS, Literal

from earwitness.ontology.triples import EW, Triple, n_triples, parse

if TYPE_CHECKING:
    from earwitness.ontology.concepts import Ontology

WORDS = {SKOS.altLabel, SKOS.hiddenLabel, SKOS.closeMatch, SKOS.exactMatch, SKOS.definition, RDFS.comment}


@dataclass(frozen=True)
class Change:
    """Both are N-Triples with no blank nodes."""

    added: str = ""
    removed: str = ""

    @classmethod
    def of(cls, added: Iterable[Triple], removed: Iterable[Triple] = ()) -> Self:
        return cls(n_triples(added), n_triples(removed))

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


def touches_reasoning(change: Change, ontology: "Ontology") -> bool:
    """False if it only adds new concepts, labels or learnt priors to `ontology`, which is without it."""
    triples = [*parse(change.added), *parse(change.removed)]
    typed = [(node, kind) for node, term, kind in triples if term == RDF.type]
    apart = {node for node, kind in typed if kind == SKOS.Concept} - set(ontology.nodes.values())
    apart |= {node for node, kind in typed if kind == EW.Company}
    return not all(
        node in apart
        or term in WORDS
        or (term == SKOS.prefLabel and isinstance(value, Literal) and value.language != "en")
        for node, term, value in triples
    )
