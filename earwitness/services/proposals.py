"""Propose concepts for the unknown sounds that recur in a library, and act on what a person decides."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from earwitness.agents.decomposition.gathering import SAME_SOUND
from earwitness.audio.units import Floats
from earwitness.errors import EarwitnessError, LibraryError
from earwitness.library.census import Unknown
from earwitness.library.corrections import Correction
from earwitness.library.lessons import Lessons, example_id
from earwitness.ontology.changes import Change
from earwitness.ontology.clusters import clusters
from earwitness.ontology.concepts import UNKNOWN, Ontology
from earwitness.ontology.growth import adding
from earwitness.services.archive import Archive, digest
from earwitness.services.destination import printable
from earwitness.services.growing import revise, undo
from earwitness.services.teaching import cut_example, parent_of, teachable

FEWEST = 3  # recordings; set by judgement, as two sounds are often alike by chance
EXAMPLES = 10  # to teach from
# Sources group at SAME_SOUND. There 90% of grouped training clips of ten unseen classes are among their own.


@dataclass(frozen=True)
class Proposal:
    id: str  # that of one member, so that it holds while the library grows
    members: tuple[Unknown, ...]  # the most typical first
    centre: Floats  # their mean embedding
    parent: str | None  # what most of them were placed under

    @property
    def recordings(self) -> int:
        return len({member.recording for member in self.members})


@dataclass(frozen=True)
class Accepted:
    revision: int
    label: str
    labelled: int  # sources
    taught: int  # examples


def proposals(archive: Archive) -> list[Proposal]:
    """The largest first. One that is like an accepted or rejected one is left out, whatever its members."""
    decided = [one.extra for one in archive.revisions() if not one.undone and "centre" in one.extra]
    gone, ontology = {id for extra in decided for id in extra["members"]}, archive.ontology
    waiting = sorted(
        (one for one in archive.unknowns() if _id(one) not in gone), key=lambda one: _id(one)[::-1]
    )
    if not waiting:
        return []
    vectors, found = np.stack([one.embedding for one in waiting]), []
    former = np.array([extra["centre"] for extra in decided]).reshape(-1, vectors.shape[1])
    for places in clusters(vectors, SAME_SOUND, FEWEST):
        centre = vectors[places].mean(axis=0)
        members = tuple(waiting[at] for at in places[np.argsort(-vectors[places] @ centre, kind="stable")])
        one = Proposal(_id(waiting[places.min()]), members, centre, _parent(members, ontology))
        if one.recordings >= FEWEST and not (former @ centre >= SAME_SOUND).any():
            found.append(one)
    return sorted(found, key=lambda one: (-one.recordings, one.id))


def accept(archive: Archive, id: str, name: str | None = None, parent: str | None = None) -> Accepted:
    """Adds the concept if it is new, gives the members its label as a person's, and teaches the sound."""
    proposal, ontology, lessons = _find(archive, id), archive.ontology, Lessons(archive.library)
    label = teachable(f"sound {proposal.id}" if name is None else name, ontology)
    broader = parent_of(label, parent, ontology, ontology) if parent else proposal.parent
    waves = list(islice(_examples(proposal), EXAMPLES))
    former = {one.id for lesson in lessons.all() if lesson.label == label for one in lesson.examples}
    corrections = [one for member in proposal.members for one in _corrections(member, label, archive)]
    examples = sorted({example_id(wave) for _, wave in waves} - former)
    extra = _decision(proposal) | {"label": label, "examples": examples}
    note = f"Accepted proposal {proposal.id} as {label}"
    number = revise(archive, note, adding(ontology, {label: broader}), corrections, extra)
    try:
        if waves:
            lessons.add(label, None, waves)
    except LibraryError:
        undo(archive, number)
        raise
    return Accepted(number, label, len(proposal.members), len(waves))


def reject(archive: Archive, id: str) -> int:
    proposal = _find(archive, id)
    return revise(archive, f"Rejected proposal {proposal.id}", Change(), extra=_decision(proposal))


def place_of(source: Unknown) -> str:
    """As `teach` takes it."""
    return f"{printable(source.path)}@{source.start:.1f}-{source.end:.1f}"


def _find(archive: Archive, id: str) -> Proposal:
    for proposal in proposals(archive):
        if id.strip().lower() in map(_id, proposal.members):
            return proposal
    raise LibraryError(f"there is no proposal '{id}': `earwitness ontology proposals` lists them")


def _id(source: Unknown) -> str:
    return hashlib.sha256(f"{source.recording} {source.start:.1f} {source.source}".encode()).hexdigest()[:10]


def _decision(proposal: Proposal) -> dict[str, Any]:
    return {
        "members": [*map(_id, proposal.members)],
        "centre": proposal.centre.astype(float).round(4).tolist(),
    }


def _parent(members: Sequence[Unknown], ontology: Ontology) -> str | None:
    counts = Counter(one.concept for one in members if one.concept in ontology.nodes)
    label = ontology.cover({label: count / len(members) for label, count in counts.items()}).label
    return None if label == UNKNOWN else label


def _corrections(member: Unknown, label: str, archive: Archive) -> list[Correction]:
    """One for each event, so that other sounds between them keep their names."""
    scene = archive.scene(member.recording)
    events = [e for one in (scene.sources if scene else ()) if one.id == member.source for e in one.events]
    return [
        Correction(
            recording=member.recording, start=e.start, end=e.end, label=label, instead_of=member.concept
        )
        for e in events
    ]


def _examples(proposal: Proposal) -> Iterator[tuple[str, Floats]]:
    """From the files that are still where they were, with the content that they had."""
    for one in proposal.members:
        with suppress(OSError, EarwitnessError):
            if one.path.is_file() and digest(one.path) == one.recording:
                yield place_of(one), cut_example(one.path, one.start, one.end)
