"""The ontology as a library holds it: the tree with its counts, and examples of each concept."""

from collections import defaultdict
from typing import Literal

from earwitness.library import finding
from earwitness.library.found import Found
from earwitness.library.holdings import holdings
from earwitness.library.lessons import Lessons
from earwitness.library.scenes import Scenes
from earwitness.ontology.entries import entry
from earwitness.ontology.suggestions import parents
from earwitness.scene.nodes import Node
from earwitness.services.archive import Archive
from earwitness.services.needs import TRAINED
from earwitness.services.teaching import called

CANDIDATES = 20  # events that are looked at for each example, as one recording may have many


class Branch(Node):
    label: str
    id: str
    parents: list[str]
    children: list[str]
    scenes: int  # that hold it or anything under it, each counted once
    own: int  # that hold this very concept
    known: Literal["trained", "taught"] | None


class Tree(Node):
    roots: list[str]
    concepts: list[Branch]


class Entry(Node):
    label: str
    id: str
    facts: dict[str, list[str]]
    examples: list[Found]  # the surest first, and one from each recording


def tree(archive: Archive) -> Tree:
    archive.refresh()
    with archive.database.reading() as connection:
        ontology, own = archive.vocabulary(connection), holdings(connection)
    above = {label: parents(label, ontology) for label in ontology.nodes}
    held, under = defaultdict[str, int](int), defaultdict(list)
    for label, recordings in own.items():
        for broader in ontology.lineage(label):
            held[broader] |= recordings
    for label in above:
        for parent in above[label]:
            under[parent].append(label)
    taught = {lesson.label for lesson in Lessons(archive.library).all()}
    branches = [
        Branch(
            label=label,
            id=ontology.ground(label).id,
            parents=above[label],
            children=under[label],
            scenes=held[label].bit_count(),
            own=own.get(label, 0).bit_count(),
            known="taught" if label in taught else "trained" if label in TRAINED else None,
        )
        for label in above
    ]
    return Tree(roots=[label for label in above if not above[label]], concepts=branches)


def concept(archive: Archive, words: str, examples: int) -> Entry:
    archive.refresh()
    with archive.database.reading() as connection:
        label = called(words, ontology := archive.vocabulary(connection))[0]
        terms = frozenset(Scenes(connection).concepts()) & ontology.narrower(label)
        found = finding.by_words(connection, finding.Search(finding.Wanted(terms)), CANDIDATES * examples)
    surest: dict[str, Found] = {}
    for one in found:
        surest.setdefault(one.recording, one)
    facts, shown = entry(label, ontology), list(surest.values())[:examples]
    return Entry(label=label, id=ontology.ground(label).id, facts=facts, examples=shown)
