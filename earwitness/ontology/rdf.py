"""A scene as RDF."""

from rdflib import PROV, RDF, SKOS, BNode, Graph, Literal
from rdflib.term import Node

from earwitness.ontology.concepts import AUDIOSET, EW, Ontology
from earwitness.scene.nodes import Estimates, Levels, listed
from earwitness.scene.scene import Scene

PREDICATES = {"alternates_with": "alternatesWith"}


def turtle(scene: Scene, ontology: Ontology) -> str:
    """The scene with its concepts and their broader ones, so that the file answers queries by itself."""
    graph, root = Graph(), f"scene:{scene.recording.id}"
    graph.bind("ew", EW)
    graph.bind("audioset", AUDIOSET)

    def state(subject: Node, of_class: Node, /, **facts: object) -> None:
        graph.add((subject, RDF.type, of_class))
        for name, value in facts.items():
            if value is not None:
                graph.add((subject, EW[name], value if isinstance(value, Node) else Literal(value)))

    def meter(subject: Node, levels: Levels | None) -> None:
        if levels:
            graph.add((subject, EW.hasLevels, node := BNode()))
            state(node, EW.Levels, **levels.model_dump(exclude={"third_octaves"}))
            for centre, level in levels.third_octaves.items():
                graph.add((node, EW.hasBand, band := BNode()))
                state(band, EW.ThirdOctave, centre=float(centre), level=level)

    def estimates(subject: Node, predicate: Node, found: Estimates) -> None:
        for name, one in listed(found):
            graph.add((subject, predicate, node := BNode()))
            state(node, EW.Estimate, name=name, value=one.value, confidence=one.confidence)

    recording = scene.recording
    meter(EW[root], recording.levels)
    state(EW[root], EW.Scene, description=scene.description, path=recording.path, duration=recording.duration)
    for slot, name in scene.models.items():
        state(model := BNode(), PROV.SoftwareAgent, slot=slot, name=name)
        graph.add((EW[root], PROV.wasAttributedTo, model))
    for source in scene.sources:
        node = EW[f"{root}:{source.id}"]
        graph.add((EW[root], EW.hasSource, node))
        state(node, EW.Source, kind=source.kind, confidence=source.confidence, stem=source.stem)
        state(node, EW.Source, unknown=source.unknown or None, saliency=source.saliency)
        meter(node, source.levels)
        estimates(node, EW.hasTrait, source.traits)
        estimates(node, EW.hasState, source.states)
        for name, value in source.attributes.items():
            if isinstance(value, str):
                graph.add((node, EW.hasAttribute, term := ontology.attributes[value]))
                graph += ontology.graph.triples((term, None, None))
            else:
                graph.add((node, EW[name], Literal(value)))
        if source.concept:
            graph.add((node, EW.concept, ontology.nodes[source.concept.label]))
            for label in ontology.lineage(source.concept.label):
                for term in (RDF.type, SKOS.prefLabel, SKOS.notation, SKOS.broader):
                    graph += ontology.graph.triples((ontology.nodes[label], term, None))
        for e in source.events:
            graph.add((node, EW.hasEvent, EW[f"{root}:{e.id}"]))
            state(
                EW[f"{root}:{e.id}"], EW.Event, start=e.start, end=e.end, confidence=e.confidence, text=e.text
            )
            estimates(EW[f"{root}:{e.id}"], EW.hasState, e.states)
    for relation in scene.relations:
        predicate = EW[PREDICATES.get(relation.predicate, relation.predicate)]
        graph.add((EW[f"{root}:{relation.subject}"], predicate, EW[f"{root}:{relation.object}"]))
    return graph.serialize(format="turtle")
