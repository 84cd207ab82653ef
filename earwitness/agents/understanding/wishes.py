"""Work out what the words that a user listens for mean, down the ontology."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

import numpy as np
from scipy.special import softmax

from earwitness.audio.units import Floats
from earwitness.models.classes import QUALITIES
from earwitness.models.sets import Models
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import concepts_called, words_in
from earwitness.scene.nodes import Kind

# Cosines of text embeddings, set by judgement.
PARAPHRASE = 0.62  # from which words mean much the same as a concept
SHARPNESS = 20  # of the weights by which the nearest concepts lend their qualities
BATCH = 64  # texts at a time, which bounds the memory and the padding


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


class Meanings:
    """Finds concepts by the text embeddings of their English words."""

    def __init__(self, ontology: Ontology, models: Models) -> None:
        self.ontology, self.models = ontology, models

    def nearest(self, phrases: Sequence[str], count: int = 1) -> list[dict[str, float]]:
        """For each phrase, the cosines of the nearest concepts by label, from the highest down."""
        labels, found = list(self.ontology.nodes), []
        for vector in self._embed([" ".join(words_in(words)) or words for words in phrases]):
            starts, texts = self._named
            cosines = np.maximum.reduceat(texts @ vector, starts)  # of each concept's nearest word
            found.append(
                {labels[at]: float(cosines[at]) for at in np.argsort(-cosines, kind="stable")[:count]}
            )
        return found

    @cached_property
    def _named(self) -> tuple[list[int], Floats]:
        terms = [self.ontology.synonyms(label) for label in self.ontology.nodes]
        return [0, *accumulate(map(len, terms[:-1]))], np.stack(self._embed([*chain(*terms)]))

    def _embed(self, texts: list[str]) -> list[Floats]:
        batches = (texts[at : at + BATCH] for at in range(0, len(texts), BATCH))
        return [row for batch in batches for row in self.models.text.embed(batch)]


def known_as(label: str, known: Collection[str], ontology: Ontology) -> list[str]:
    """A bark is found as a dog, and an animal as any of those that the networks know."""
    if not ontology.narrower(label).isdisjoint(known):
        return [label]
    above = [name for name in ontology.lineage(label) if name in known]
    return [] if ontology.is_distinct(label) else above[:1]


class Wishes:
    """Text embeddings load only for words that neither name a known sound nor are attributes."""

    def __init__(self, ontology: Ontology, known: Collection[str], models: Models) -> None:
        self.ontology, self.known, self.models = ontology, known, models
        self.meanings = Meanings(ontology, models)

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
        [(nearest, cosine)] = self.meanings.nearest([words])[0].items()
        known = self._known_as(nearest) if cosine >= PARAPHRASE else []
        if known and (self._kind(nearest) != "sound" or "zero_shot" not in self.models.checkpoints):
            return self._known(words, known, cosine)
        return self._open(words, words, None)

    def _known(self, words: str, labels: list[str], fit: float = 1) -> Wish:
        return Wish(words, self._kind(labels[0]), tuple(labels), fit)

    def _open(self, words: str, name: str, label: str | None) -> Wish:
        values, likeness = self.profile(words, label), self.models.likeness
        others = likeness.resemblance(likeness.bank.cpu().numpy(), values[None])
        return Wish(
            words, concepts=(name,), profile=Profile(values, (float(others.mean()), float(others.std())))
        )

    def _known_as(self, label: str) -> list[str]:
        return known_as(label, self.known, self.ontology) if self._kind(label) == "sound" else [label]

    def _kind(self, label: str) -> Kind:
        return "sound" if label in self.known else self.ontology.kind(label)

    def _qualities(self, words: str) -> tuple[str, ...]:
        terms = map(self.ontology.attribute_term, words_in(words))
        return tuple(term for term in terms if term in QUALITIES)

    def _only_qualities(self, words: str) -> bool:
        return bool(self._qualities(words)) and all(map(self.ontology.attribute_term, words_in(words)))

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
