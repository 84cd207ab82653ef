"""Concepts to offer a person who names a sound."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Literal

from rdflib import SKOS

from earwitness.ontology.concepts import UNKNOWN, Ontology
from earwitness.ontology.entries import children
from earwitness.ontology.reading import per_ontology
from earwitness.ontology.selection import concepts_called
from earwitness.scene.nodes import Node

Reason = Literal["guess", "name", "synonym", "narrower", "broader", "beside"]
Offer = tuple[str, Reason, str | None]  # a label, why, and the synonym that was typed


class Suggestion(Node):
    label: str
    under: str | None  # a broader concept, to tell like names apart
    reason: Reason
    word: str | None = None  # the synonym that matches
    odds: float | None = None


def suggest(
    ontology: Ontology, text: str, odds: Mapping[str, float], near: str | None, limit: int
) -> list[Suggestion]:
    """What the text may be the start of. With no text, the guesses and then the neighbours of `near`."""
    around = list(_around(ontology, odds, near))
    offers = _typed(ontology, text, {label for label, *_ in around}) if text.strip() else around
    first: dict[str, Offer] = {}
    for offer in offers:
        if offer[0] != UNKNOWN:
            first.setdefault(offer[0], offer)
    return [
        Suggestion(
            label=label,
            under=next(iter(parents(label, ontology)), None),
            reason=reason,
            word=word,
            odds=round(odds[label], 3) if label in odds else None,
        )
        for label, reason, word in islice(first.values(), limit)
    ]


def parents(label: str, ontology: Ontology) -> list[str]:
    """The concepts right above it."""
    return sorted(map(ontology.label, ontology.graph.objects(ontology.nodes[label], SKOS.broader)))


def _around(ontology: Ontology, odds: Mapping[str, float], near: str | None) -> Iterator[Offer]:
    yield from (
        (one, "guess", None) for one in sorted(odds, key=lambda one: -odds[one]) if one in ontology.nodes
    )
    if near and near in ontology.nodes:
        above = parents(near, ontology)
        beside = [one for parent in above for one in children(parent, ontology) if one != near]
        yield from ((one, "broader", None) for one in above if parents(one, ontology))  # a root says little
        yield from ((one, "narrower", None) for one in children(near, ontology))
        yield from ((one, "beside", None) for one in beside)


def _typed(ontology: Ontology, text: str, favoured: set[str]) -> list[Offer]:
    """Whole words come first, then what is favoured. A first word beats a later, and a name a synonym."""
    typed, called = _plain(text), concepts_called(text, ontology)
    ranked = sorted(
        (
            plain != typed,
            label not in favoured,
            not plain.startswith(typed),
            place > 0,
            len(word),
            label,
            word,
        )
        for label, place, word, plain in _terms(ontology)
        if typed.strip() and typed in plain
    )
    matches: list[Offer] = [
        (label, "name", None) if word in label else (label, "synonym", word) for *_, label, word in ranked
    ]
    best = {offer[0]: offer for offer in reversed(matches)}
    return [*(best.get(label, (label, "synonym", text.strip())) for label in called), *matches]


@per_ontology
def _terms(ontology: Ontology) -> list[tuple[str, int, str, str]]:
    """Each label with each word for it, that word's place among them, and its plain form."""

    def words(label: str) -> list[str]:
        foreign = ontology.texts(ontology.nodes[label], SKOS.prefLabel, english=False)
        return list(dict.fromkeys([*ontology.synonyms(label), label, *foreign]))

    return [
        (label, at, word, _plain(word)) for label in ontology.nodes for at, word in enumerate(words(label))
    ]


def _plain(text: str) -> str:
    """Each word follows a space, so that only the start of one matches."""
    return "".join(f" {word}" for word in re.findall(r"\w+", text.casefold()))
