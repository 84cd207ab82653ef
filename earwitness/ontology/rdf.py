"""A scene as RDF, in the terms that data/scenes.ttl declares. Users' text only ever becomes a literal."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import IO, Any
from urllib.parse import quote

import pyoxigraph as ox
from rdflib import RDF, SKOS, BNode, Literal, URIRef
from rdflib.term import Node

from earwitness.ontology.concepts import Ontology, own_node
from earwitness.ontology.namespaces import EW, PREFIXES, SCENE, SHARED
from earwitness.ontology.triples import Triple
from earwitness.scene.nodes import Concept, Estimates, Event, Levels, Source, listed
from earwitness.scene.scene import Scene

Value = ox.NamedNode | str | float | datetime | None
TYPE, DATE_TIME = ox.NamedNode(RDF.type), ox.NamedNode(PREFIXES["xsd"] + "dateTime")
ATTRIBUTED = ox.NamedNode(PREFIXES["prov"] + "wasAttributedTo")
INVERSES = {"after": "before"}


@lru_cache(4096)
def ew(name: str) -> ox.NamedNode:
    return ox.NamedNode(EW + quote(name, safe=":"))


def prov(name: str) -> ox.NamedNode:
    return ox.NamedNode(PREFIXES["prov"] + name)


def scene_node(id: str) -> ox.NamedNode:
    return ox.NamedNode(SCENE + quote(id, safe=""))


class SceneWriter:
    """A scene's own nodes have IRIs under the scene's. Nodes that only hold a value are shared."""

    def __init__(self, ontology: Ontology, bands: bool = False) -> None:
        self.ontology, self.bands = ontology, bands
        self._shared: dict[tuple[object, ...], ox.NamedNode] = {}  # those that have been written
        self._quads: list[ox.Quad] = []

    def quads(self, scene: Scene) -> list[ox.Quad]:
        self._quads, about, root = [], scene.recording, scene_node(scene.recording.id)
        self._state(root, ew("Scene"), description=scene.description, depth=scene.depth, path=about.path)
        self._state(root, duration=about.duration, startedAt=about.started_at, place=about.place)
        self._state(root, device=about.device, latitude=about.latitude, longitude=about.longitude)
        self._meter(root, about.levels)
        self._provenance(root, scene)
        for source in scene.sources:
            self._source(root, source)
        for relation in scene.relations:
            subject, object = _part(root, relation.subject), _part(root, relation.object)
            first, *others = relation.predicate.split("_")
            self._say(subject, ew(first + "".join(map(str.title, others))), object)
            if inverse := INVERSES.get(relation.predicate):
                self._say(object, ew(inverse), subject)
        self._findings(root, scene)
        return self._quads

    def _source(self, root: ox.NamedNode, source: Source) -> None:
        self._say(root, ew("hasSource"), node := _part(root, source.id))
        self._state(node, ew("Source"), kind=source.kind, confidence=source.confidence, stem=source.stem)
        self._state(node, unknown=source.unknown or None, saliency=source.saliency)
        self._state(node, concept=self._concept(source.concept), speaker=source.speaker)
        for name, value in source.attributes.items():
            if not isinstance(value, str):
                self._say(node, ew(name), value)
            elif term := self.ontology.attributes.get(value):
                self._say(node, ew("hasAttribute"), ox.NamedNode(str(term)))
        self._estimates(node, "hasTrait", source.traits)
        self._estimates(node, "hasState", source.states)
        self._meter(node, source.levels)
        for event in source.events:
            self._say(node, ew("hasEvent"), own := _part(root, event.id))
            self._event(own, event, source)

    def _event(self, node: ox.NamedNode, event: Event, source: Source) -> None:
        self._state(node, ew("Event"), start=event.start, end=event.end, at=event.at, level=event.level)
        self._state(node, confidence=event.confidence, text=event.text, guess=self._concept(event.guess))
        self._estimates(node, "hasState", event.states)
        if label := event.label:
            self._state(node, hasLabel=(own := _part(node, "label")))
            self._state(own, ew("Label"), says=self._concept(source.concept))
            self._say(own, prov("generatedAtTime"), label.at)
            self._say(own, ATTRIBUTED, self._value(prov("Person"), name=label.by))

    def _findings(self, root: ox.NamedNode, scene: Scene) -> None:
        if setting := scene.setting:
            self._say(root, ew("hasSetting"), node := _part(root, "setting"))
            self._state(node, ew("InferredSetting"), environment=_named(setting.id))
            self._support(root, node, setting.confidence, setting.evidence)
        for number, found in enumerate(scene.situations, 1):
            self._say(root, ew("hasSituation"), node := _part(root, f"situation{number}"))
            self._state(
                node, ew("InferredSituation"), rule=_named(found.id), start=found.start, end=found.end
            )
            self._support(root, node, found.confidence, found.evidence)

    def _support(
        self, root: ox.NamedNode, node: ox.NamedNode, confidence: float, evidence: list[str]
    ) -> None:
        self._state(node, confidence=confidence)
        for id in evidence:
            self._state(node, evidence=_part(root, id))

    def _provenance(self, root: ox.NamedNode, scene: Scene) -> None:
        self._say(root, prov("wasGeneratedBy"), analysis := _part(root, "analysis"))
        self._state(analysis, prov("Activity"))
        for agent in dict.fromkeys(entry.agent for entry in scene.trace):
            self._say(analysis, prov("wasAssociatedWith"), ew(f"{agent.title()}Agent"))
        for slot, name in scene.models.items():
            self._say(root, ATTRIBUTED, self._value(prov("SoftwareAgent"), slot=slot, name=name))

    def _meter(self, subject: ox.NamedNode, levels: Levels | None) -> None:
        if levels:
            self._say(subject, ew("hasLevels"), node := _part(subject, "levels"))
            self._state(node, ew("Levels"), unit=levels.unit, LAeq=levels.LAeq, Lmax=levels.Lmax)
            self._state(node, L10=levels.L10, L90=levels.L90)
            for centre, level in levels.third_octaves.items() if self.bands else ():
                self._state(node, hasBand=self._value(ew("ThirdOctave"), centre=float(centre), level=level))

    def _estimates(self, subject: ox.NamedNode, predicate: str, found: Estimates) -> None:
        for name, one in listed(found):
            node = self._value(ew("Estimate"), name=name, value=one.value, confidence=one.confidence)
            self._say(subject, ew(predicate), node)

    def _concept(self, concept: Concept | None) -> ox.NamedNode | None:
        if not concept:
            return None
        return ox.NamedNode(str(self.ontology.nodes.get(concept.label) or own_node(concept.label)))

    def _value(self, kind: ox.NamedNode, /, **facts: Value) -> ox.NamedNode:
        key = kind.value, *facts.values()
        if not (node := self._shared.get(key)):
            node = self._shared[key] = ox.NamedNode(
                SHARED + hashlib.sha256(repr(key).encode()).hexdigest()[:24]
            )
            self._state(node, kind, **facts)
        return node

    def _state(self, subject: ox.NamedNode, kind: ox.NamedNode | None = None, /, **facts: Value) -> None:
        self._say(subject, TYPE, kind)
        for name, value in facts.items():
            self._say(subject, ew(name), value)

    def _say(self, subject: ox.NamedNode, predicate: ox.NamedNode, value: Value) -> None:
        if isinstance(value, ox.NamedNode):
            self._quads.append(ox.Quad(subject, predicate, value))
        elif isinstance(value, datetime):
            self._quads.append(ox.Quad(subject, predicate, ox.Literal(value.isoformat(), datatype=DATE_TIME)))
        elif value is not None:
            self._quads.append(ox.Quad(subject, predicate, ox.Literal(value)))


def _part(whole: ox.NamedNode, name: str) -> ox.NamedNode:
    return ox.NamedNode(
        f"{whole.value}:{name if name.isalnum() and name.isascii() else quote(name, safe='')}"
    )


def _named(id: str) -> ox.NamedNode:
    return ox.NamedNode(EW + id.removeprefix("ew:") if id.startswith("ew:") else id)


def ontology_quads(ontology: Ontology) -> list[ox.Quad]:
    return list(_quads(ontology.graph))


def turtle(scene: Scene, ontology: Ontology) -> str:
    """The scene with the terms that it uses and their broader ones, so that it answers queries by itself."""
    quads = SceneWriter(ontology, bands=True).quads(scene)
    return (
        ox.serialize(
            _by_subject([*quads, *_terms_in(quads, ontology)]), format=ox.RdfFormat.TURTLE, prefixes=PREFIXES
        )
        or b""
    ).decode()


def write_turtle(scenes: Iterable[Scene], ontology: Ontology, file: IO[bytes]) -> None:
    """The whole ontology, then the scenes, one at a time."""

    def triples() -> Iterator[ox.Triple]:
        yield from _by_subject(ontology_quads(ontology))
        writer = SceneWriter(ontology, bands=True)
        for scene in scenes:
            yield from _by_subject(writer.quads(scene))

    ox.serialize(triples(), file, ox.RdfFormat.TURTLE, prefixes=PREFIXES)


def _terms_in(quads: list[ox.Quad], ontology: Ontology) -> Iterator[ox.Quad]:
    graph, told = ontology.graph, (RDF.type, SKOS.prefLabel, SKOS.notation, SKOS.broader, SKOS.inScheme)
    used = {
        URIRef(q.object.value) for q in quads if isinstance(q.object, ox.NamedNode) and q.predicate != TYPE
    }
    nodes = {above for node in used for above in graph.transitive_objects(node, SKOS.broader) if above}
    facts = (triple for node in nodes for term in told for triple in graph.triples((node, term, None)))
    return _quads(facts)


def _quads(triples: Iterable[Triple]) -> Iterator[ox.Quad]:
    def term(node: Node) -> Any:
        if not isinstance(node, Literal):
            return ox.BlankNode(node) if isinstance(node, BNode) else ox.NamedNode(str(node))
        return ox.Literal(
            str(node), language=node.language, datatype=term(node.datatype) if node.datatype else None
        )

    return (ox.Quad(*map(term, triple)) for triple in triples)


def _by_subject(quads: Iterable[ox.Quad]) -> list[ox.Triple]:
    return [quad.triple for quad in sorted(quads, key=lambda quad: str(quad.subject))]
