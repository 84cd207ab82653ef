"""What the ontology wants examples of: the library's own concepts, and words that crawled clips propose."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from earwitness.agents.interpretation.crawl.weeding import FEWEST, agreeing
from earwitness.agents.understanding.wishes import known_as
from earwitness.library.finds import Clip, Finds
from earwitness.library.lessons import Lessons
from earwitness.models.classes import SOUNDS
from earwitness.ontology.concepts import shipped_ontology
from earwitness.ontology.selection import words_in
from earwitness.scene.nodes import Node
from earwitness.services.archive import Archive
from earwitness.services.inputs import MEDIA
from earwitness.services.placing import Placer
from earwitness.services.words import RESERVED

MOST_WORDS, MOST_CLIPS = 20, 200  # that are proposed, and of one word that are compared
AGREEING = 0.6  # of a word's clips must sound alike. So a place or a season proposes nothing
# Words for how a recording was made or is meant, which all takes of a pack share, and for grammar.
NO_SOUND = {"stereo", "mono", "binaural", "field", "recording", "recorded", "take", "sample", "loop", "audio"}
NO_SOUND |= {"foley", "sfx", "effect", "ambience", "ambient", "close", "distant", "short", "long", "track"}
NO_SOUND |= {"with", "from", "for", "near", "over", "into", "out", "off"}


class Word(Node):
    word: str
    clips: int = Field(description="How many carry it, and sound alike.")
    novelty: float = Field(description="Their mean.")
    concept: str | None = Field(description="The concept that it names, if the ontology has one.")
    parent: str | None = Field(description="Where a new concept would go.")


def nameable(archive: Archive) -> list[str]:
    return [*SOUNDS, *(lesson.label for lesson in Lessons(archive.library).all())]


def lacking(archive: Archive) -> list[str]:
    """The sounds that were added to the library's ontology, and have neither examples nor narrower ones."""
    ontology, taught = archive.ontology, nameable(archive)
    own = (label for label in ontology.nodes if label not in shipped_ontology().nodes and label not in taught)
    return [label for label in own if ontology.narrower(label) == {label} and ontology.kind(label) == "sound"]


def title_words(title: str) -> list[str]:
    words = words_in(" ".join(re.findall(r"\b[^\W\d]{3,}\b", MEDIA.sub("", title).replace("_", " "))))
    return [word for word in words if word not in NO_SOUND]


def proposed(archive: Archive, crawl: int | None = None) -> list[Word]:
    """By the kept clips of one crawl or of all: words whose clips sound alike, and that no model knows."""
    with archive.database.reading() as connection:
        found = dict(_coherent(list(Finds(connection).kept(crawl))))
    if not found:
        return []
    ontology, known = archive.ontology, nameable(archive)
    concepts = {one.words: (one.concept, one.verdict == "new") for one in Placer(ontology).place(list(found))}

    def is_known(word: str) -> bool:
        concept, new = concepts[word]
        return bool(
            concept and not new and (known_as(concept, known, ontology) or ontology.kind(concept) != "sound")
        )

    def rank(word: str) -> tuple[bool, int, int, int]:
        titles = sum(word in clip.title.casefold() for clip in found[word])
        return is_known(word), len(found[word]), titles, len(word)

    words, spoken_for = list[Word](), set[str]()
    for word in sorted(found, key=rank, reverse=True):
        scenes, (concept, new) = {clip.scene for clip in found[word]}, concepts[word]
        if len(scenes - spoken_for) >= FEWEST and not ontology.attribute_term(word):
            spoken_for |= scenes  # so that "vulpes" is not proposed beside "fox"
            if not is_known(word) and word not in RESERVED:
                novelty = float(np.mean([clip.novelty for clip in found[word]]))
                concept, parent = (None, concept) if new else (concept, None)
                words.append(
                    Word(word=word, clips=len(scenes), novelty=novelty, concept=concept, parent=parent)
                )
    return words[:MOST_WORDS]


def _coherent(clips: list[Clip]) -> Iterator[tuple[str, list[Clip]]]:
    by_word = defaultdict(list)
    for clip in clips:
        for word in {*clip.tags, *title_words(clip.title)}:
            by_word[word].append(clip)
    for word, own in sorted(by_word.items()):
        if len(own := own[:MOST_CLIPS]) >= FEWEST and title_words(word):
            alike = agreeing(np.stack([clip.embedding for clip in own]), [clip.url for clip in own])
            if len(alike) >= AGREEING * len(own):
                yield word, [own[at] for at in alike]
