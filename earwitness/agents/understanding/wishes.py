"""Work out what the words that a user listens for mean, down the ontology."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from earwitness.audio.units import Floats
from earwitness.models.classes import MUSIC, QUALITIES, SINGING, SPEECH
from earwitness.models.sets import Models
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import concepts_called, words_in
from earwitness.scene.nodes import Kind

# Cosines of text embeddings, set by judgement.
PARAPHRASE = 0.62  # from which words mean much the same as a concept
SHARPNESS = 20  # of the weights by which the nearest concepts lend their qualities


@dataclass(frozen=True)
class Profile:
    values: Floats  # how far each of QUALITIES holds, then a text embedding
    usual: tuple[float, float]  # the mean and deviation of other sounds' resemblance to it


@dataclass(frozen=True)
class Wish:
    words: str
    kind: Kind = "sound"
    concepts: tuple[str, ...] = ()  # a source that is one of these, or narrower, answers it
    fit: float = 1  # how surely those are what the words mean
    profile: Profile | None = None  # to recognise it by, if no network knows it. It then has one concept
    qualities: tuple[str, ...] = ()  # if the words name nothing but these


class Wishes:
    """Text embeddings load only for words that neither name a known sound nor are attributes."""

    def __init__(self, ontology: Ontology, known: Collection[str], models: Models) -> None:
        self.ontology, self.known, self.models = ontology, known, models

    def understand(self, items: Sequence[str]) -> list[Wish]:
        return [self._wish(words) for words in dict.fromkeys(self._joined(items))]

    def profile(self, words: str, label: str | None) -> Floats:
        """A concept's usual qualities or those of the nearest in meaning, and whichever the words state."""
        [text] = self.models.text.embed([", ".join(self.ontology.synonyms(label)) if label else words])
        labels, qualities, texts = self._profiled
        under = [at for at, own in enumerate(labels) if label in self.ontology.lineage(own)]
        if label in labels:
            usual = qualities[labels.index(label)]
        else:
            usual = qualities[under].mean(axis=0) if under else softmax(SHARPNESS * texts @ text) @ qualities
        return np.append(np.maximum(usual, np.isin(QUALITIES, self._qualities(words))), text)

    def _joined(self, items: Sequence[str]) -> Iterator[str]:
        """The commas in "noisy, mechanical" or "low, rumbling engine" part no two things."""
        waiting: list[str] = []
        for item in items:
            described = self._only_qualities(item)
            if waiting and not (described or self._qualities(item)):
                yield ", ".join(waiting)
                waiting = []
            waiting.append(item)
            if not described:
                yield ", ".join(waiting)
                waiting = []
        yield from [", ".join(waiting)] * bool(waiting)

    def _wish(self, words: str) -> Wish:
        if self._only_qualities(words):
            return Wish(words, qualities=self._qualities(words))
        if labels := concepts_called(words, self.ontology):
            known = [name for label in labels for name in self._known_as(label)]
            return self._known(words, known) if known else self._open(words, labels[0], labels[0])
        nearest, cosine = self._nearest(words)
        known = self._known_as(nearest) if cosine >= PARAPHRASE else []
        if known and (self._kind(nearest) != "sound" or "zero_shot" not in self.models.checkpoints):
            return self._known(words, known, cosine)
        return self._open(words, words, None)

    def _known(self, words: str, labels: list[str], fit: float = 1) -> Wish:
        return Wish(words, self._kind(labels[0]), tuple(labels), fit)

    def _open(self, words: str, name: str, label: str | None) -> Wish:
        values, likeness = self.profile(words, label), self.models.listener.likeness
        others = likeness.resemblance(likeness.bank.cpu().numpy(), values[None])
        return Wish(
            words, concepts=(name,), profile=Profile(values, (float(others.mean()), float(others.std())))
        )

    def _known_as(self, label: str) -> list[str]:
        """A bark is found as a dog, and an animal as any of those that the networks know."""
        if self._kind(label) != "sound" or any(label in self.ontology.lineage(name) for name in self.known):
            return [label]
        above = [name for name in self.ontology.lineage(label) if name in self.known]
        return [] if self.ontology.is_distinct(label) else above[:1]

    def _kind(self, label: str) -> Kind:
        lineage = set(self.ontology.lineage(label))
        if label in self.known or not lineage & {SPEECH, MUSIC, SINGING}:
            return "sound"
        return "speech" if SPEECH in lineage else "music"

    def _qualities(self, words: str) -> tuple[str, ...]:
        terms = map(self.ontology.attribute_term, words_in(words))
        return tuple(term for term in terms if term in QUALITIES)

    def _only_qualities(self, words: str) -> bool:
        return bool(self._qualities(words)) and all(map(self.ontology.attribute_term, words_in(words)))

    def _nearest(self, words: str) -> tuple[str, float]:
        labels, texts = self._named
        cosines = texts @ self.models.text.embed([" ".join(words_in(words)) or words])[0]
        return labels[cosines.argmax()], float(cosines.max())

    @cached_property
    def _named(self) -> tuple[list[str], Floats]:
        pairs = [(label, term) for label in self.ontology.nodes for term in self.ontology.synonyms(label)]
        return [label for label, _ in pairs], self.models.text.embed([term for _, term in pairs])

    @cached_property
    def _profiled(self) -> tuple[list[str], Floats, Floats]:
        labels = [label for label in self.ontology.nodes if self.ontology.qualities(label)]
        qualities = np.array(
            [np.isin(QUALITIES, list(self.ontology.qualities(one))) for one in labels], np.float32
        )
        return (
            labels,
            qualities,
            self.models.text.embed([", ".join(self.ontology.synonyms(one)) for one in labels]),
        )
