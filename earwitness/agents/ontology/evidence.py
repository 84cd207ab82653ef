"""How far a source or an event counts as evidence for its concept."""

from earwitness.ontology.concepts import COVERS
from earwitness.scene.nodes import Event, Source


def label_of(source: Source) -> str:
    return source.concept.label if source.concept else ""


def sureness(source: Source, event: Event | None = None) -> float:
    """A person's label is sure. An unknown source's confidence is only that there is a sound."""
    return (
        1.0 if labelled(source, event) else (event or source).confidence * (COVERS if source.unknown else 1)
    )


def labelled(source: Source, event: Event | None = None) -> bool:
    return any(one.label for one in ([event] if event else source.events))
