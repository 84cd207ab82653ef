"""The concepts that a source's traits and states name: an instrument, a genre, a woman's voice."""

from earwitness.ontology.concepts import Ontology
from earwitness.scene.nodes import Estimates, listed

AS_CONCEPT = {
    "female": "Female speech, woman speaking",
    "male": "Male speech, man speaking",
    "vocal": "Singing",
}


def implied_concepts(estimates: Estimates, ontology: Ontology) -> dict[str, float]:
    """By label, the confidence."""
    found = {AS_CONCEPT.get(str(one.value), str(one.value)): one.confidence for _, one in listed(estimates)}
    return {label: confidence for label, confidence in found.items() if label in ontology.nodes}
