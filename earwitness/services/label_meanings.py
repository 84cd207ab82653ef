"""Join a data set's labels to the concepts, or to a trained model's classes, for scoring."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from earwitness.agents.understanding.wishes import known_as
from earwitness.errors import EarwitnessError
from earwitness.models.classifiers.card import Card
from earwitness.ontology.concepts import UNKNOWN, Ontology
from earwitness.ontology.selection import concepts_called, words_in
from earwitness.services.classifiers import CORPORA, NO_CLASS, words_of
from earwitness.services.placing import Placer
from earwitness.training.evaluation.matching import Matcher

Stated = Mapping[str, str | Sequence[str]]  # by label, the user's words for the concepts that count as it


def spelt(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label.casefold()).strip()


def is_background(label: str) -> bool:
    return spelt(label) in NO_CLASS


class Meanings:
    """The user's word comes first, then a trained model's own class, then the label's name."""

    def __init__(
        self, labels: Collection[str], stated: Stated, card: Card | None, ontology: Ontology
    ) -> None:
        self.ontology = (
            ontology.extended(dict.fromkeys(filter(None, card.concepts.values())) | card.parents)
            if card
            else ontology
        )
        self.card, placer, by_spelling = (
            card,
            Placer(self.ontology),
            {spelt(label): label for label in labels},
        )
        self.classes = {
            own: by_spelling[spelt(own)] for own in (card.labels if card else ()) if spelt(own) in by_spelling
        }
        trained = {
            label: concept
            for own, label in self.classes.items()
            if card and (concept := card.concepts.get(own))
        }
        self.concepts = {
            label: [CORPORA[key]] for label in labels if (key := spelt(label).replace(" ", "_")) in CORPORA
        }
        self.concepts |= {label: [concept] for label, concept in trained.items()}
        for label, meant in stated.items():
            if spelt(label) not in by_spelling:
                raise EarwitnessError(f"the data has no label '{label}'")
            names = [meant] if isinstance(meant, str) else meant
            self.concepts[by_spelling[spelt(label)]] = [self._concept(words, placer) for words in names]
        self._waiting = [label for label in labels if label not in self.concepts and not is_background(label)]
        self._placer, self.stated = placer, bool(stated)

    def _concept(self, words: str, placer: Placer) -> str:
        own = {spelt(label): concept for label, concept in self.card.concepts.items()} if self.card else {}
        if not (concept := own.get(spelt(words)) or ((found := placer.by_name(words)) and found.concept)):
            raise EarwitnessError(f"no concept is called '{words}': docs/vocabulary.md lists the sounds")
        return concept

    def matcher(self, known: Collection[str]) -> Matcher:
        """For a system that can name these concepts."""
        concepts, finer = dict(self.concepts), dict[str, str | None]()
        for label, one in zip(
            self._waiting, self._placer.place(list(map(words_of, self._waiting))), strict=True
        ):
            concepts[label] = [one.concept] if one.concept and one.concept != UNKNOWN else []
            if one.verdict == "new" and one.concept:
                # "Street music" is music by its name. A parent that is only near in meaning is too rough.
                named = any(
                    one.concept in concepts_called(word, self.ontology) for word in words_in(one.words)
                )
                concepts[label] = [one.words] * named
                finer |= {one.words: one.concept} if named else {}
        ontology = self.ontology.extended(finer)
        return Matcher(concepts, ontology, partial(known_as, known=known, ontology=ontology))
