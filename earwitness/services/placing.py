"""Say where words belong in the ontology: to a concept, beside one as its synonym, or under one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from scipy.special import softmax

from earwitness.ontology.concepts import UNKNOWN, Ontology
from earwitness.ontology.selection import concepts_called, words_in

if TYPE_CHECKING:
    from earwitness.agents.understanding.wishes import Meanings

# Cosines of text embeddings, chosen on 150 model-labelled names of sounds.
SYNONYM = 0.86  # the nearest that mean something else are "hammer drill" to "drill" and "not speech", at 0.84
KIND_OF = 0.6  # from which words that hold a concept's name are a kind of it
RELATED = 0.5  # below this, the nearest concepts are as good as random
NEIGHBOURS = 8  # that vote on a parent
SHARPNESS = 10  # of their weights; at 20, one neighbour decides, and a bat is an insect beside the cricket
GROUPS = ("Musical instrument", "Human voice")  # parents, beside those that descriptions have a word for


@dataclass(frozen=True)
class Placement:
    words: str
    verdict: Literal["known", "synonym", "new", "unusable"]
    concept: str | None = None  # the label that it is, or for a new one the label that it goes under
    nearest: dict[str, float] = field(default_factory=dict)  # cosines by label, if its name did not tell

    def __str__(self) -> str:
        return {
            "known": f"known as {self.concept}",
            "synonym": f"a new synonym of {self.concept}",
            "new": f"a new concept under {self.concept}" if self.concept else "a new concept with no parent",
            "unusable": "left out: it cannot be a name",
        }[self.verdict]


class Placer:
    """Text embeddings load only for words that no name fits."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.labels = {key.casefold(): label for id, label in ontology.ids.items() for key in (id, label)}

    @cached_property
    def meanings(self) -> "Meanings":
        from earwitness.agents.understanding.wishes import Meanings
        from earwitness.services.local import models_of

        return Meanings(self.ontology, models_of("compact"))  # both sets have the same text model

    def place(self, phrases: Sequence[str]) -> list[Placement]:
        named = {words: self.by_name(words) for words in phrases}
        strange = [words for words, found in named.items() if not found]
        near = dict(zip(strange, self.meanings.nearest(strange, NEIGHBOURS), strict=True)) if strange else {}
        return [named[words] or self._by_meaning(words, near[words]) for words in phrases]

    def by_name(self, words: str) -> Placement | None:
        """Synonyms too: "thunder storm" run together, or "engine idling", whose words name one lineage."""
        own = self.labels.get(words.casefold())
        if found := ([own] if own else self._called(words) or self._called(words.replace(" and ", " "))):
            return Placement(words, "known", found[0])
        parts = [self._called(word) for word in words_in(words)]
        fitting = [
            label
            for labels in parts
            for label in labels
            if all(set(part) & set(self.ontology.lineage(label)) for part in parts)
        ]
        found = self._called(re.sub(r"[\s-]", "", words)) or fitting
        return Placement(words, "synonym", found[0]) if found else None

    def _by_meaning(self, words: str, near: dict[str, float]) -> Placement:
        label, cosine = next(iter(near.items()))
        if cosine >= SYNONYM and not self._are_opposed(words, label):
            return Placement(words, "synonym", label, near)
        return Placement(words, "new", self._parent(words, near), near)

    def _are_opposed(self, words: str, label: str) -> bool:
        """Embeddings hardly part "pump 2" from "pump 1", or "gate closing" from "gate opening"."""
        own = set(words_in(words))
        for other in (set(words_in(term)) for term in self.ontology.synonyms(label)):
            if (own & other and own - other and other - own) or re.search(r"\d", "".join(own ^ other)):
                return True
        return False

    def _parent(self, words: str, near: dict[str, float]) -> str | None:
        """A gate buzzer is a buzzer. But the bark of a fox is no dog's, and its scream no person's."""
        parts = {word: self._called(word)[:1] for word in words_in(words)}
        close = (label for label in near if near[label] >= KIND_OF and "(" not in label)
        if not (label := next((label for label in close if [label] in parts.values()), None)):
            return self._vote(near)
        rest = " ".join(word for word, labels in parts.items() if labels != [label])
        if rest and not self._is_creature(label):
            [maker] = self._called(rest)[:1] or map(self._vote, self.meanings.nearest([rest], NEIGHBOURS))
            if maker and self._is_creature(maker):
                return maker
        return label

    def _is_creature(self, label: str) -> bool:
        """As against one's call. A creature is right under a group of them."""
        lineage = self.ontology.lineage(label)
        return "Animal" in lineage and any(self.ontology.fact(one, "oneOf") for one in lineage[:2])

    def _vote(self, near: dict[str, float]) -> str | None:
        weights = softmax([SHARPNESS * cosine for cosine in near.values()])
        label = self.ontology.cover(dict(zip(near, weights, strict=True)), GROUPS).label
        return label if label != UNKNOWN and max(near.values()) >= RELATED else None

    def _called(self, words: str) -> list[str]:
        return concepts_called(words, self.ontology)
