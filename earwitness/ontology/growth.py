"""Make the changes that add concepts and words, and say which changes rest on which."""

from collections.abc import Iterable, Mapping

from rdflib import RDF, SKOS, Literal, URIRef

from earwitness.ontology.changes import Change
from earwitness.ontology.concepts import Ontology, own_node
from earwitness.ontology.triples import parse

Word = tuple[str, str, str]  # a concept's label, another word for it, and that word's language


def adding(
    ontology: Ontology,
    parents: Mapping[str, str | None],
    words: Iterable[Word] = (),
    matches: Mapping[str, str] | None = None,
) -> Change:
    """New concepts under their parents, more words, and the IRIs that concepts have elsewhere.

    A concept's first word in a language is its preferred one there.
    """
    nodes = {label: own_node(label) for label in parents} | ontology.nodes
    triples, named = ontology.coined(parents), {(label, "en") for label in nodes}
    for label, word, language in words:
        node, text = nodes[label], Literal(word, language)
        preferred = ontology.graph.objects(node, SKOS.prefLabel)
        named |= {(label, one.language) for one in preferred if isinstance(one, Literal) and one.language}
        if (node, SKOS.prefLabel, text) not in ontology.graph:
            triples.append((node, SKOS.altLabel if (label, language) in named else SKOS.prefLabel, text))
            named.add((label, language))
    triples += [(nodes[label], SKOS.closeMatch, URIRef(iri)) for label, iri in (matches or {}).items()]
    return Change.of(triple for triple in triples if triple not in ontology.graph)


def standing_alone(change: Change, kept: Ontology, whole: Ontology) -> Change:
    """With the concepts that it mentions and only `whole` has, so that it outlives a forgotten sound."""
    added = list(parse(change.added))
    mentioned = {node for triple in added for node in triple}
    passing = [label for label, node in whole.nodes.items() if label not in kept.nodes and node in mentioned]
    nodes = {whole.nodes[one] for label in passing for one in whole.lineage(label) if one not in kept.nodes}
    added += [triple for node in nodes for triple in whole.graph.triples((node, None, None))]
    return Change.of(added, parse(change.removed))


def rests_on(later: Change, earlier: Change, labels: Iterable[str] = ()) -> bool:
    """Whether it mentions a term that the earlier one declares, or takes back what that one says.

    `labels` are those of concepts that the later one uses in some other way.
    """
    said = set(parse(earlier.added))
    declared = {node for node, term, _ in said if term == RDF.type}
    names = {str(text) for node, term, text in said if node in declared and term == SKOS.prefLabel}
    mentioned = {node for triple in parse(later.added) for node in triple}
    quoted = {str(node) for node in mentioned if isinstance(node, Literal) and not node.language}  # in rules
    return bool(declared & mentioned or names & {*quoted, *labels} or said.intersection(parse(later.removed)))
