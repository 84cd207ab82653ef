"""What the ontology says of a concept, in words for people."""

from collections.abc import Iterable

from rdflib import SKOS, Literal
from rdflib.term import Node

from earwitness.ontology.concepts import Ontology
from earwitness.ontology.triples import EW


def children(label: str | None, ontology: Ontology) -> list[str]:
    """The concepts right under it. Under none are the roots."""
    if label is None:
        return [own for own in ontology.nodes if len(ontology.lineage(own)) == 1]
    return sorted(map(ontology.label, ontology.graph.subjects(SKOS.broader, ontology.nodes[label])))


def entry(label: str, ontology: Ontology) -> dict[str, list[str]]:
    """By heading. Nothing is empty."""
    graph, node = ontology.graph, ontology.nodes[label]

    def labels(nodes: Iterable[Node]) -> list[str]:
        return sorted(map(ontology.label, nodes))

    def tagged(words: Iterable[Node]) -> list[str]:
        pairs = sorted((word.language or "en", str(word)) for word in words if isinstance(word, Literal))
        return [f"{word} ({language})" for language, word in pairs if word != label or language != "en"]

    found = {
        "Id": [ontology.ground(label).id],
        "Under": ontology.lineage(label)[1:],
        "Over": children(label, ontology),
        "Also called": ontology.texts(node, SKOS.altLabel) + ontology.texts(node, SKOS.hiddenLabel),
        "Translations": tagged(graph.objects(node, SKOS.prefLabel)),
        "Imitated as": tagged(graph.objects(node, ~EW.imitates / EW.spelling)),
        "Action": labels(graph.objects(node, EW.action)),
        "Which happens in": labels(graph.objects(node, EW.action / EW.happensIn)),
        "May come from": labels(graph.objects(node, EW.mayComeFrom)),
        "Usually": sorted(ontology.qualities(label)),
        "Elsewhere": sorted(map(str, graph.objects(node, SKOS.closeMatch | SKOS.exactMatch))),
    }
    return {heading: words for heading, words in found.items() if words}
