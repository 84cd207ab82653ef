"""Find the sources that a user's words mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

from rdflib import SKOS

from earwitness.errors import NotHeardError
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.triples import EW
from earwitness.scene.scene import Scene

FILLERS = {"a", "an", "the", "all", "some", "of", "noise", "noises"}
ENDING = re.compile(r"(?<=\w\w)(ies|y|es|e|(?<!s)s)$")
PARTICIPLE = re.compile(r"(?<=\w{3})(?<!\bstr)(?<!\bspr)ing$")
IDLE = {"it", "is", "are", "its", "s", "someone", "something", "sound", "sounds"}  # as in "it is raining"
ARTICLES = {
    "der",
    "die",
    "das",
    "ein",
    "eine",
    "le",
    "la",
    "les",
    "l",
    "un",
    "une",
    "el",
    "los",
    "las",
    "una",
}
PLURALS = ("", "s", "x", "es", "e", "n", "en", "er")  # of German, French and Spanish
Key = frozenset[str]


def select(scene: Scene, words: str, ontology: Ontology) -> list[str]:
    """The ids for a list such as "dogs, speaker 2". Every item must be heard."""
    names, terms, lineages = scene.names(), {}, {}
    for source in scene.sources:
        known = [source.id, source.kind, names[source.id], *["unknown"] * source.unknown]
        lineages[source.id] = ontology.lineage(source.concept.label) if source.concept else []
        known += [term for label in lineages[source.id] for term in ontology.synonyms(label)]
        terms[source.id] = [
            key for term in map(_key, known) for key in (term, term - {"sound"}, term | {"sound"})
        ]
    chosen = set()
    for item in filter(str.strip, words.split(",")):
        wanted = _key(item)
        found = [id for id, keys in terms.items() if wanted and wanted in keys]
        if not (found or concepts_named(item, ontology)):
            called = set(concepts_called(item, ontology))
            found = [id for id, lineage in lineages.items() if called.intersection(lineage)]
        if not found:
            heard = ", ".join(name.split(",")[0] for name in names.values()) or "nothing"
            raise NotHeardError(f"'{item.strip()}' is not heard. What is heard: {heard}")
        chosen.update(found)
    return [id for id in names if id in chosen]


def concepts_called(words: str, ontology: Ontology) -> list[str]:
    """The labels of those that go by these words. One whose first name it is comes first.

    English names are tried first, then their other forms, then onomatopoeia and other languages.
    """
    index = _index(ontology)
    found = concepts_named(words, ontology) or index.forms.get(_stems(words))
    return list(found or next(filter(None, map(index.foreign.get, _singulars(words))), ()))


def concepts_named(words: str, ontology: Ontology) -> list[str]:
    """By their English names alone."""
    return list(_index(ontology).names.get(_key(words) - {"sound"}, ()))


class _Index:
    """Labels by the keys of their words. Each table is built when it is first needed."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology

    @cached_property
    def names(self) -> dict[Key, list[str]]:
        return self._table(self._english, lambda term: _key(term) - {"sound"})

    @cached_property
    def forms(self) -> dict[Key, list[str]]:
        def terms(label: str) -> list[str]:
            names = self._english(label) + self.ontology.texts(self.ontology.nodes[label], SKOS.hiddenLabel)
            action = self.ontology.fact(label, "action")
            return names + [f"{name} {action}" for name in names if action]

        return self._table(terms, _stems)

    @cached_property
    def foreign(self) -> dict[Key, list[str]]:
        def terms(label: str) -> Iterator[str]:
            node = self.ontology.nodes[label]
            for predicate in (SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel):
                yield from self.ontology.texts(node, predicate, english=False)
            for word in self.ontology.graph.subjects(EW.imitates, node):
                yield from map(str, self.ontology.graph.objects(word, EW.spelling))

        return self._table(terms, lambda term: _singulars(term)[0])

    def _english(self, label: str) -> list[str]:
        return [*(re.sub(r"\(.*", "", term) for term in self.ontology.synonyms(label)), label]

    def _table(
        self, terms: Callable[[str], Iterable[str]], key: Callable[[str], Key]
    ) -> dict[Key, list[str]]:
        ranked = defaultdict(list)
        for label in self.ontology.nodes:
            for place, one in enumerate(dict.fromkeys(map(key, terms(label)))):
                ranked[one].append(("(" in label, place > 0, label))
        return {one: [label for *_, label in sorted(found)] for one, found in ranked.items() if one}


_index = lru_cache(maxsize=4)(_Index)


def words_in(text: str) -> list[str]:
    words = re.findall(r"[\w-]+", re.sub(r"(?<=\w) pitched", "-pitched", text.casefold()))
    return [word for word in words if word not in FILLERS | {"and", "something", "sound", "sounds"}]


def _key(term: str) -> Key:
    """The same for "the dogs" and "Dog", or "babies" and "baby"."""
    return frozenset(ENDING.sub("", word) for word in _split(term) if word not in FILLERS)


def _stems(term: str) -> Key:
    """The same for "it is dripping" and "Drip", or "buses" and "Bus"."""
    stems = (PARTICIPLE.sub("", ENDING.sub("", word)) for word in _split(term) if word not in FILLERS | IDLE)
    return frozenset(ENDING.sub("", re.sub(r"(\w)\1$", r"\1", stem)) for stem in stems)


def _singulars(term: str) -> list[Key]:
    """The words as they are, then without each ending that may be a plural's."""
    words = [word for word in _split(term) if word not in ARTICLES | FILLERS]
    return [frozenset(w.removesuffix(end) if len(w) > len(end) + 2 else w for w in words) for end in PLURALS]


def _split(term: str) -> list[str]:
    """Without case or accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", term.casefold()))
    return re.findall(r"[^\W\d_]+|\d+", bare.replace("œ", "oe"))
