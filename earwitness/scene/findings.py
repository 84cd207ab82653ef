"""What rules infer from a scene's sources. Each finding names its evidence."""

from earwitness.scene.nodes import Confidence, Node


class Setting(Node):
    """The kind of place."""

    id: str  # the environment's IRI, with `ew:` for urn:earwitness:
    label: str
    confidence: Confidence
    evidence: list[str]  # source ids


class Situation(Node):
    """Something that happens, told by events in their order."""

    id: str  # the rule's IRI, with `ew:` for urn:earwitness:
    label: str
    start: float
    end: float
    confidence: Confidence
    evidence: list[str]  # event ids, one for each step of the rule


class Hit(Node):
    """An event or a situation that a use case looks for."""

    label: str
    start: float
    end: float
    confidence: Confidence
    evidence: list[str]  # event ids
