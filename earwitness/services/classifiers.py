"""Users' own models in a library: which one its analyses use, and the concepts that their classes are."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.errors import ModelError
from earwitness.library.folder import CLASSIFIERS, NO_CLASSIFIER, Library, explaining, replacing
from earwitness.library.recordings import stamp_of
from earwitness.models.classes import SOUNDS
from earwitness.models.classifiers.card import CARD, WEIGHTS, Card
from earwitness.ontology.concepts import Ontology, shipped_ontology
from earwitness.ontology.growth import adding
from earwitness.services import growing, label_sets
from earwitness.services.archive import Archive
from earwitness.services.placing import Placement, Placer
from earwitness.services.teaching import NOT_SOUNDS, spelling
from earwitness.services.words import LONGEST

if TYPE_CHECKING:
    from earwitness.models.classifiers.classifier import Classifier

log = logging.getLogger(__name__)
BACKGROUND = "background"
NO_CLASS = {
    BACKGROUND,
    "background noise",
    "negative",
    "none",
    "nothing",
    "other",
    "others",
    "silence",
    "unknown",
}
CORPORA = {name: concept for concept, names in SOUNDS.items() for name in names}  # ESC-50's and others


def classifier_folder(library: Library) -> Path | None:
    """Of the model that the library's analyses use."""
    if library.classifier:
        return None if library.classifier == NO_CLASSIFIER else _found(library, library.classifier)
    if not (name := library.settings.classifier):
        return None
    if not ((folder := library.folder / CLASSIFIERS / name) / CARD).is_file():
        raise ModelError(
            f"the library's model {folder} is gone: `earwitness models classifier none` does without"
        )
    return folder


def classifier_of(library: Library) -> "Classifier | None":
    folder = classifier_folder(library)
    return _loaded(folder.absolute(), stamp_of(folder / CARD)) if folder else None


def kept(library: Library) -> dict[str, Card]:
    cards = sorted((library.folder / CLASSIFIERS).glob(f"[!.]*/{CARD}"))
    return {card.parent.name: Card.load(card.parent) for card in cards}


def use(library: Library, model: str) -> None:
    """From now on. A folder from elsewhere is copied in, and its new concepts revise the ontology."""
    if not (
        (found := classifier_of(chosen := replace(library, classifier=model)))
        and (folder := classifier_folder(chosen))
    ):
        return library.set(classifier=None)
    home = library.folder / CLASSIFIERS / (folder := folder.resolve()).name
    if home.resolve() != folder and not (home := home.with_name(f"{home.name}-{found.name[-7:]}")).exists():
        with replacing(home) as scratch, explaining(folder):
            scratch.mkdir()
            for name in (WEIGHTS, CARD):
                shutil.copyfile(folder / name, scratch / name)
    if change := adding((archive := Archive(library)).ontology, found.card.parents):
        growing.revise(archive, f"Added the classes of {home.name}", change)
    library.set(classifier=home.name)


def place_classes(
    labels: Sequence[str], stated: Mapping[str, str], ontology: Ontology
) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """Each label's concept, and the parent of each concept that the shipped ontology lacks.

    Background, speech and music have none. Two classes stay apart, even where their names mean the same.
    """
    concepts: dict[str, str | None] = dict.fromkeys(labels)
    words = {label: words_of(label) for label in labels if words_of(label).casefold() not in NO_CLASS}
    asked = {
        words[label]: words_of(stated[label]) if label in stated else ""
        for label in words
        if label not in CORPORA
    }
    placed, parents = _placed(asked, ontology), dict[str, str | None]()
    for label in sorted(words, key=lambda label: spelling(words[label], ontology) not in ontology.nodes):
        own = " ".join(words[label].replace(",", " ").split())
        one = (
            Placement(own, "known", CORPORA[label])
            if label in CORPORA
            else placed.get(words[label]) or placed[own]
        )
        if one.verdict in ("known", "synonym") and one.concept not in concepts.values():
            concepts[label] = None if one.concept in NOT_SOUNDS else one.concept
            continue
        name = (
            f"class {own}" if one.verdict == "unusable" or spelling(own, ontology) in ontology.nodes else own
        )
        concepts[label], parents[name] = name, one.concept
    known = {one.words: one.concept for one in placed.values() if one.verdict == "new"} | parents
    waiting, parents = list(filter(None, concepts.values())), {}
    while waiting:  # with the parents that a table or a library has coined
        if (name := waiting.pop()) not in shipped_ontology().nodes and name not in parents:
            parents[name] = known[name] if name in known else next(iter(ontology.lineage(name)[1:]), None)
            waiting += filter(None, [parents[name]])
    return concepts, dict(sorted(parents.items()))


def _placed(asked: Mapping[str, str], ontology: Ontology) -> dict[str, Placement]:
    try:
        return {one.words: one for one in growing.place_labels(asked, ontology)}
    except ModelError as error:
        log.warning("New classes get no parent in the ontology, as %s", error)
        return {words: Placer(ontology).by_name(words) or Placement(words, "new") for words in asked}


def words_of(label: str) -> str:
    words = "".join(filter(str.isprintable, label_sets._plain(label)))
    return words[: LONGEST - len("class ")].strip() or "unnamed"


def _found(library: Library, model: str) -> Path:
    for folder in (Path(model).expanduser(), library.folder / CLASSIFIERS / model):
        if (folder / CARD).is_file():
            return folder
    raise ModelError(f"{model} is no folder from `earwitness train`, and none of the library's models")


@lru_cache(2)
def _loaded(folder: Path, stamp: str) -> "Classifier":
    from earwitness.models.checkpoints import shipped_name
    from earwitness.models.classifiers.classifier import Classifier

    if (model := Classifier.load(folder)).card.space != shipped_name("likeness"):
        raise ModelError(f"{folder} was trained beside other weights than this version ships: train it again")
    return model
