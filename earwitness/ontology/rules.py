"""Which rules the ontology holds, and whether they are well formed."""

from earwitness.ontology.company import company
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rulebook import relation_rules, settings, situations
from earwitness.ontology.use_cases import use_cases

__all__ = ["check_rules", "settings", "situations"]


def check_rules(ontology: Ontology) -> None:
    """Raises EarwitnessError for the first malformed relation, setting, situation, use case or prior."""
    for read in (relation_rules, settings, situations, use_cases, company):
        read(ontology)
