"""What must hold of an ontology after a user has added to it."""

from collections import defaultdict
from collections.abc import Callable

import networkx as nx
from rdflib import RDF, RDFS, SKOS, Literal
from rdflib.term import Node

from earwitness.errors import EarwitnessError
from earwitness.ontology.changes import Change
from earwitness.ontology.concepts import IS_HEARD, Ontology
from earwitness.ontology.reading import short
from earwitness.ontology.rules import check_rules
from earwitness.ontology.triples import EW, Triple, parse

DEEPEST = 100  # levels of skos:broader; AudioSet has 6, and the longest lineages of species about 50
SHOWN = {SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel, EW.saidAs, EW.countedAs, EW.oneOf, EW.spelling}
RANGED = {EW.action, EW.happensIn, EW.usually, EW.mayComeFrom, EW.imitates}  # to the class in their range


def check_change(change: Change, ontology: Ontology, check_label: Callable[[str], None]) -> None:
    """Raises EarwitnessError for the first thing that would be wrong after it."""
    grown = ontology.changed([change])
    for triple in parse(change.added):
        try:
            _check_triple(triple, grown, check_label)
        except EarwitnessError as error:
            raise EarwitnessError(f"{short(triple[0])}: {error}") from None
    _check_names(grown)
    hierarchy = nx.DiGraph(grown.graph.subject_objects(SKOS.broader))
    if not nx.is_directed_acyclic_graph(hierarchy):
        ring = [grown.label(node) for node, _ in nx.find_cycle(hierarchy)]
        raise EarwitnessError(f"skos:broader goes in a circle: {' > '.join([*ring[:8], ring[0]])}")
    if nx.dag_longest_path_length(hierarchy) > DEEPEST:
        raise EarwitnessError(f"skos:broader goes more than {DEEPEST} levels deep")
    check_rules(grown)


def _check_triple(triple: Triple, grown: Ontology, check_label: Callable[[str], None]) -> None:
    def need(node: Node, kind: Node | None) -> None:
        if (node, RDF.type, kind) not in grown.graph:
            name = grown.graph.namespace_manager.normalizeUri
            raise EarwitnessError(f"{name(str(term))} needs {short(node)} to be a {name(str(kind))}")

    node, term, value = triple
    if term == SKOS.broader:
        need(node, SKOS.Concept)
        need(value, SKOS.Concept)
    elif term in RANGED:
        need(value, grown.graph.value(term, RDFS.range))
    elif term in SHOWN or (term == RDFS.label and (node, RDF.type, EW.Action) in grown.graph):
        if not isinstance(value, Literal):
            raise EarwitnessError(f"a label is text in quotes, not {short(value)}")
        check_label(str(value).removesuffix(IS_HEARD))
    elif term == SKOS.notation and not str(value).isprintable():
        raise EarwitnessError("its skos:notation holds a control character")
    elif term == EW.usualPitch and not (str(value).isdecimal() and int(str(value)[:9]) > 0):
        raise EarwitnessError("ew:usualPitch is a whole number of hertz")
    elif term == EW.classIndex:
        raise EarwitnessError("ew:classIndex belongs to AudioSet's 527 classes alone")
    elif term == EW.hasSource or (term, value) == (RDF.type, EW.Scene):
        raise EarwitnessError("this is a scene, which belongs in the library and not in its ontology")


def _check_names(grown: Ontology) -> None:
    owners = defaultdict[tuple[str, str], list[Node]](list)
    for node in sorted(grown.graph.subjects(RDF.type, SKOS.Concept), key=str):
        for what, names in {
            "English skos:prefLabel": grown.texts(node, SKOS.prefLabel),
            "skos:notation": list(map(str, grown.graph.objects(node, SKOS.notation))),
        }.items():
            if len(names) != 1:
                raise EarwitnessError(f"{short(node)} needs one {what}, and has {len(names) or 'none'}")
            (same := owners[what, " ".join(names[0].casefold().split())]).append(node)
            if len(same) > 1:
                raise EarwitnessError(f"{' and '.join(map(short, same))} have the same {what}, {names[0]!r}")
