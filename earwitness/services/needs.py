"""Answer "I need a classifier for dog, cat and fox": what is known, and what needs examples."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from earwitness.agents.understanding.wishes import known_as
from earwitness.errors import EarwitnessError
from earwitness.library.lessons import Lessons
from earwitness.models.classes import FAMILIES, INSTRUMENTS, MUSIC, SOUNDS, SPEECH
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.implied import AS_CONCEPT
from earwitness.ontology.selection import concepts_called
from earwitness.services.archive import Archive
from earwitness.services.placing import Placement, Placer
from earwitness.services.words import parse_words

TRAINED = {SPEECH, MUSIC, *SOUNDS, *INSTRUMENTS, *FAMILIES, *AS_CONCEPT.values()}
TOOL = r"classifier|detector|model|recogni[sz]er|tagger"
VERB = r"detects?|recogni[sz]es?|classif(?:y|ies)|finds?|hears?|identif(?:y|ies)|tells?(?: apart)?"
REQUEST = re.compile(
    rf"^[^,]*?\b(?:(?:{TOOL})s? (?:for|of)|{VERB}|listens? for)\b:?|^(?:i|we) (?:need|want)\b"
    rf"|(?:[\s,](?:{TOOL}|apart|please|)){{0,4}}[.!?]*$",
    re.I,
)
JOINT = re.compile(r"(?:^|\s)(?:and|or|vs\.?|versus|from|&)\s", re.I)
ARTICLE = re.compile(r"^(?:an?|the|some)\s+", re.I)


@dataclass(frozen=True)
class Need:
    words: str
    status: Literal["known", "taught", "needs examples"]
    detail: str
    command: tuple[str, ...] = ()  # that teaches it


def needs(text: str, archive: Archive) -> list[Need]:
    placer = Placer(ontology := archive.ontology)
    taught = {lesson.label: len(lesson.examples) for lesson in Lessons(archive.library).all()}
    return [_need(one, taught, ontology) for one in placer.place(_items(text, placer))]


def _items(text: str, placer: Placer) -> list[str]:
    """The "and" of "rock and roll" parts no two things."""
    items = []
    for part in re.split(r"[,;\n]", REQUEST.sub("", text.strip())):
        whole = placer.by_name(part.strip())
        joined = whole and " and " in str(whole.concept) and " and " in part.strip()
        items += [ARTICLE.sub("", one.strip()) for one in ([part] if joined else JOINT.split(part))]
    if not any(items):
        raise EarwitnessError("name the sounds, as in 'I need a classifier for dog, cat and fox'")
    return list(dict.fromkeys(parse_words(items)))


def _need(placement: Placement, taught: dict[str, int], ontology: Ontology) -> Need:
    words, concept, known = placement.words, placement.concept, TRAINED | taught.keys()
    labels = [] if placement.verdict == "new" or not concept else [concept, *concepts_called(words, ontology)]
    for label in labels:
        if label in taught:
            return Need(
                words, "taught", f"as {label}, from {taught[label]} example{'s' * (taught[label] > 1)}"
            )
        if label in known:
            return Need(words, "known", f"as {label}")
        if under := sorted(ontology.narrower(label) & known):
            return Need(words, "known", f"only as {_some(under)}")
    above = known_as(concept, known, ontology) if concept and labels else []
    if labels:
        detail = f"heard only as {above[0]}" if above else f"the ontology has it, as {concept}"
        return Need(words, "needs examples", detail, _teaching(labels[0], None))
    return Need(words, "needs examples", str(placement), _teaching(words, concept))


def _teaching(label: str, parent: str | None) -> tuple[str, ...]:
    return ("earwitness", "teach", label, "FILE...", *(["--parent", parent] if parent else []))


def _some(labels: Collection[str], shown: int = 4) -> str:
    names = [label.split(",")[0] for label in labels]
    return ", ".join(names[:shown]) + f" and {len(names) - shown} more" * (len(names) > shown)
