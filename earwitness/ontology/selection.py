"""Find the sources that a user's words mean."""

import re

from earwitness.errors import NotHeardError
from earwitness.ontology.concepts import Ontology
from earwitness.scene.scene import Scene

FILLERS = {"a", "an", "the", "all", "some", "of", "noise", "noises"}
ENDING = re.compile(r"(?<=\w\w)(ies|y|es|e|(?<!s)s)$")


def select(scene: Scene, words: str, ontology: Ontology) -> list[str]:
    """The ids for a list such as "dogs, speaker 2". Every item must be heard."""
    names, terms = scene.names(), {}
    for source in scene.sources:
        known = [source.id, source.kind, names[source.id], *["unknown"] * source.unknown]
        lineage = ontology.lineage(source.concept.label) if source.concept else []
        known += [term for label in lineage for term in ontology.synonyms(label)]
        terms[source.id] = [
            key for term in map(_key, known) for key in (term, term - {"sound"}, term | {"sound"})
        ]
    chosen = set()
    for item in filter(str.strip, words.split(",")):
        wanted = _key(item)
        found = [id for id, keys in terms.items() if wanted and wanted in keys]
        if not found:
            heard = ", ".join(name.split(",")[0] for name in names.values()) or "nothing"
            raise NotHeardError(f"'{item.strip()}' is not heard. What is heard: {heard}")
        chosen.update(found)
    return [id for id in names if id in chosen]


def concepts_called(words: str, ontology: Ontology) -> list[str]:
    """The labels of those that go by these words. One whose first name it is comes first."""
    wanted, found = _key(words) - {"sound"}, []
    for label in ontology.nodes:
        keys = [_key(re.sub(r"\(.*", "", term)) - {"sound"} for term in ontology.synonyms(label)]
        if wanted and (wanted in keys or wanted == _key(label)):
            found.append(("(" in label, wanted != keys[0], label))
    return [label for *_, label in sorted(found)]


def words_in(text: str) -> list[str]:
    words = re.findall(r"[\w-]+", re.sub(r"(?<=\w) pitched", "-pitched", text.casefold()))
    return [word for word in words if word not in FILLERS | {"and", "something", "sound", "sounds"}]


def _key(term: str) -> frozenset[str]:
    """The same for "the dogs" and "Dog", or "babies" and "baby"."""
    words = re.findall(r"[^\W\d_]+|\d+", term.casefold())
    return frozenset(ENDING.sub("", word) for word in words if word not in FILLERS)
