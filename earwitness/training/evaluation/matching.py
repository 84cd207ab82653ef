"""Which of the data's labels a concept counts as."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from earwitness.ontology.concepts import Ontology


class Matcher:
    """A concept counts as the nearest label at or above it: a dog is an "animal" unless there is a "dog".

    A label that is finer than the system can tell takes the concept above it, as "bark" takes Dog, but only
    if no other label wants that concept too.
    """

    def __init__(
        self,
        concepts: Mapping[str, Sequence[str]],
        ontology: Ontology,
        known_as: Callable[[str], Sequence[str]],
    ) -> None:
        """`known_as` gives the name that the system has for a concept: its own, a broader one, or none."""
        self.ontology = ontology
        found = {
            label: {name for concept in own for name in known_as(concept)} for label, own in concepts.items()
        }
        wanted = Counter(name for names in found.values() for name in names)
        self.meanings = {
            label: sorted(name for name in names if name in concepts[label] or wanted[name] == 1)
            for label, names in found.items()
        }
        self._labels = dict[str, list[str]]()
        for label, names in self.meanings.items():
            for name in names:
                self._labels.setdefault(name, []).append(label)

    def labels_of(self, concept: str) -> list[str]:
        lineage = self.ontology.lineage(concept) if concept in self.ontology.nodes else []
        above = [name for name in lineage if name in self._labels]
        passed = {broader for name in above for broader in self.ontology.lineage(name)[1:]}
        return [label for name in above if name not in passed for label in self._labels[name]]

    def alike(self) -> list[list[str]]:
        """The sets of labels that mean one concept."""
        return [labels for labels in self._labels.values() if len(labels) > 1]
