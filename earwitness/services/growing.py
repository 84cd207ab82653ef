"""Grow a library's ontology, one revision at a time, and take revisions back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from earwitness.errors import EarwitnessError, LibraryError
from earwitness.library.corrections import Correction
from earwitness.library.folder import explaining
from earwitness.library.lessons import Lessons
from earwitness.library.tables import read_limited
from earwitness.ontology.changes import Change
from earwitness.ontology.checks import check_change
from earwitness.ontology.company import learn_company
from earwitness.ontology.concepts import Ontology, shipped_ontology
from earwitness.ontology.exchange import from_turtle
from earwitness.ontology.growth import adding, rests_on, standing_alone
from earwitness.ontology.wikidata import Item
from earwitness.services.archive import Archive, Revision
from earwitness.services.destination import printable
from earwitness.services.label_sets import LARGEST_MB, read_labels
from earwitness.services.placing import Placement, Placer
from earwitness.services.teaching import called, revised, spelling
from earwitness.services.words import check_words


def revise(
    archive: Archive,
    note: str,
    change: Change,
    corrections: Sequence[Correction] = (),
    extra: Mapping[str, Any] | None = None,
) -> int:
    """The change is checked again under a lock, as another command may have revised the ontology since."""
    with _lock(archive):
        whole = archive.ontology
        change = standing_alone(change, revised(archive, shipped_ontology()), whole)
        check_change(change, whole, check_words)
        return archive.revise(note, change, corrections=corrections, extra=dict(extra or {}))


def new_label(label: str, ontology: Ontology) -> str:
    if (label := spelling(label, ontology)) in ontology.nodes:
        place = " > ".join(reversed(ontology.lineage(label)))
        raise EarwitnessError(f"the ontology has '{label}' already ({place})")
    check_words(label, commas=False)
    return label


def add(archive: Archive, label: str, parent: str | None = None, item: Item | None = None) -> int:
    """An item of Wikidata gives translations, and the parent unless one is named."""
    ontology = archive.ontology
    label = new_label(label, ontology)
    broader = called(parent, ontology)[0] if parent else item.parent if item else None
    words = [(label, word, language) for language, word in item.translations.items()] if item else []
    usable = [word for word in words if _is_usable(word[1])]
    change = adding(ontology, {label: broader}, usable, {label: item.iri} if item else {})
    return revise(archive, f"Added {label}" + f" under {broader}" * bool(broader), change)


def import_turtle(archive: Archive, path: Path, dry_run: bool = False) -> tuple[Change, int | None]:
    """Also returns the revision's number, if there is one."""
    data, ontology = read_limited(path, LARGEST_MB), archive.ontology
    try:
        change = from_turtle(data, ontology, check_words)
    except EarwitnessError as error:
        raise EarwitnessError(f"{path}: {error}") from None
    return change, revise(
        archive, f"Imported {printable(path.name)}", change
    ) if change and not dry_run else None


def import_labels(archive: Archive, path: Path, dry_run: bool = False) -> tuple[list[Placement], int | None]:
    """Also returns the revision's number, if there is one."""
    ontology = archive.ontology
    placements = place_labels(read_labels(path), ontology)
    parents = {one.words: one.concept for one in placements if one.verdict == "new"}
    words = [(one.concept, one.words, "en") for one in placements if one.verdict == "synonym" and one.concept]
    change, note = (
        adding(ontology, parents, words),
        f"Imported the labels of {printable(path.absolute().name)}",
    )
    return placements, revise(archive, note, change) if change and not dry_run else None


def place_labels(labels: Mapping[str, str], ontology: Ontology) -> list[Placement]:
    """`labels` gives each one's parent, or "". A parent is placed too, and makes a strange label new."""
    placer, names, spellings = Placer(ontology), dict[str, str](), dict[str, str]()
    for words in filter(None, (*labels, *labels.values())):
        own = words if words.casefold() in placer.labels else " ".join(words.replace(",", " ").split())
        names[words] = spellings.setdefault(own.casefold(), own)
    placed = {one.words: one for one in placer.place(list(dict.fromkeys(names.values())))}
    for name, one in placed.items():
        if one.verdict != "known" and not (_is_usable(name) and any(map(str.isalpha, name))):
            placed[name] = Placement(name, "unusable")
    stated = {names[words]: names[parent] for words, parent in labels.items() if parent}
    stated = {name: up for name, up in stated.items() if placed[name].nearest and name != up}
    for name, up in stated.items():
        above = up if up in stated or placed[up].verdict == "new" else placed[up].concept
        placed[name] = replace(placed[name], verdict="new", concept=above)
    return list(placed.values())


def learn_priors(archive: Archive) -> int | None:
    """None if the library's scenes give the priors that it has."""
    change = Change(*learn_company(scenes := archive.concept_sets(), archive.ontology))
    note = f"Learnt priors from {len(scenes)} scene{'s' * (len(scenes) != 1)}"
    return revise(archive, note, change) if change else None


def undo(archive: Archive, number: int | None = None) -> Revision:
    """By default the last that stands. The labels and examples that came with it go too."""
    if not archive.revisions():
        raise LibraryError("the ontology has no revisions to undo")
    with _lock(archive):
        standing = [revision for revision in archive.revisions() if not revision.undone]
        if not (chosen := [one for one in standing if number in (None, one.number)]):
            which = "every revision is" if number is None else f"there is no revision {number}, or it is"
            raise LibraryError(f"{which} undone already")
        revision = chosen[-1]
        for later in reversed(standing[standing.index(revision) + 1 :]):
            named = [later.extra["label"]] if "label" in later.extra else []
            if rests_on(later.change, revision.change, named):
                raise LibraryError(
                    f"revision {later.number} ({later.note}) depends on revision {revision.number}: "
                    f"undo {later.number} first"
                )
        if examples := revision.extra.get("examples"):  # first, so that a crash leaves it to be undone again
            Lessons(archive.library).withdraw(revision.extra["label"], examples)
        archive.undo(revision.number)
    return revision


def _lock(archive: Archive) -> FileLock:
    with explaining(folder := archive.library.folder):
        folder.mkdir(parents=True, exist_ok=True)
        (path := folder / ".ontology.lock").touch()
    return FileLock(path)


def _is_usable(words: str) -> bool:
    try:
        check_words(words)
    except EarwitnessError:
        return False
    return True
