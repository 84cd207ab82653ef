"""Teach a library a sound: check the label, and read the examples."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from earwitness.audio.audibility import audible_spans
from earwitness.audio.decoding import read_blocks
from earwitness.audio.seeking import read_mono
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP, Floats
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.folder import Library
from earwitness.library.lessons import Lesson, Lessons
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import concepts_called
from earwitness.services.archive import Archive
from earwitness.services.destination import printable
from earwitness.services.inputs import find_recordings
from earwitness.services.spans import split_span
from earwitness.services.words import check_words

BRIEFEST, LONGEST = 0.1, 600  # seconds of one example
MOST = 3600  # seconds of them all, at one time
NOT_SOUNDS = ("Speech", "Music", "Unknown sound")


def teach(
    label: str,
    examples: Iterable[str | os.PathLike[str]],
    parent: str | None,
    library: Library,
    ontology: Ontology,
) -> Lesson:
    """From files, folders and spans of files."""
    waves = (pair for example in examples for pair in read_example(os.fspath(example)))
    return teach_waves(label, waves, parent, library, ontology)


def teach_waves(
    label: str,
    examples: Iterable[tuple[str, Floats]],
    parent: str | None,
    library: Library,
    ontology: Ontology,
) -> Lesson:
    """`ontology` is without the library's own concepts. Nothing is kept unless every example can be read."""
    lessons, ontology = Lessons(library), revised(Archive(library), ontology)
    known = ontology.extended({lesson.label: lesson.parent for lesson in lessons.all()})
    label = teachable(label, known)
    broader = parent_of(label, parent, ontology, known) if parent else None
    waves = []
    for origin, wave in examples:
        waves.append((origin, wave))
        if sum(len(wave) for _, wave in waves) > MOST * RATE:
            raise EarwitnessError(
                f"the examples last over {MOST // 60} minutes; a handful of short ones will do"
            )
    if not waves:
        raise EarwitnessError(f"name some files in which '{label}' is heard")
    return lessons.add(label, broader, waves)


def revised(archive: Archive, shipped: Ontology) -> Ontology:
    """With the revisions that stand, but not the taught sounds, which may yet move or be forgotten."""
    return shipped.changed(revision.change for revision in archive.revisions() if not revision.undone)


def teachable(label: str, ontology: Ontology) -> str:
    """As the ontology spells it, if it has it."""
    label = spelling(label, ontology)
    if label in NOT_SOUNDS:
        raise EarwitnessError(f"'{label}' cannot be taught: name one sound, such as 'our doorbell'")
    if label not in ontology.nodes:
        check_words(label, commas=False)
    return label


def spelling(label: str, ontology: Ontology) -> str:
    """The label of the concept that is called so, whatever the case, or else the label itself."""
    label = " ".join(label.split())
    whole = [own for own in ontology.nodes if own.casefold() == label.casefold()]
    among = [own for own in ontology.nodes if label.casefold() in own.casefold().split(", ")]
    return whole[0] if whole else among[0] if len(among) == 1 else label


def called(words: str, ontology: Ontology) -> list[str]:
    """The concepts that go by these words or this id, of which there must be one."""
    exact = [label for label in (ontology.ids.get(words), words) if label in ontology.nodes]
    if not (found := list(dict.fromkeys([*filter(None, exact), *concepts_called(words, ontology)]))):
        raise EarwitnessError(
            f"no concept is called '{words}': try a broad one, such as animal, alarm or tools"
        )
    return found


def parent_of(label: str, words: str, settled: Ontology, known: Ontology) -> str | None:
    """None for a concept that is `settled` under it already."""
    found = called(words, known)
    if label in settled.nodes:
        if set(found).isdisjoint(settled.lineage(label)):
            place = " > ".join(reversed(settled.lineage(label)))
            raise EarwitnessError(f"'{label}' has its place in the ontology ({place}): choose another label")
        return None
    if label in known.lineage(found[0]):
        raise EarwitnessError(f"'{label}' cannot be under '{found[0]}', which is itself or under it")
    return found[0]


def read_example(example: str) -> Iterator[tuple[str, Floats]]:
    """A file, FILE@START-END or a folder. Each wave comes with its origin."""
    name, start, end = split_span(example)
    if end is not None:
        yield printable(example), cut_example(Path(name), start, end)
    else:
        yield from ((printable(path), cut_example(path, 0, None)) for path in find_recordings([Path(name)]))


def cut_example(path: Path, start: float, end: float | None) -> Floats:
    if path.is_dir():
        raise RecordingError(path, "the folder holds no audio or video")
    if end is not None and end <= start:
        raise RecordingError(path, "a span must end after it starts")
    audio, at = Track(STEP), 0
    for block in read_blocks(path):
        audio.append(
            block[max(0, round(start * RATE) - at) : None if end is None else round(end * RATE) - at]
        )
        at += len(block)
        if audio.size > LONGEST * RATE:
            raise RecordingError(
                path, f"an example may last {LONGEST // 60} minutes: give a span, as FILE@1:30-1:35"
            )
        if end is not None and at >= end * RATE:
            break
    if not audio.size:
        raise RecordingError(path, f"the span starts after its end, at {at / RATE:.1f} s")
    return _audible(path, audio)


def stored_example(archive: Archive, id: str, start: float, end: float) -> tuple[str, Floats]:
    """A span of a recording of the library, with its origin."""
    path, audio = archive.file_of(known := archive.one(id)), Track(STEP)
    if not BRIEFEST <= end - start <= LONGEST:
        raise EarwitnessError(f"an example lasts from {BRIEFEST} s to {LONGEST // 60} minutes")
    audio.append(read_mono(path, start, end, archive.channel(known)))
    return f"{printable(path)}@{start:.1f}-{end:.1f}", _audible(path, audio)


def _audible(path: Path, audio: Track) -> Floats:
    if not (audio.size and audible_spans(audio)):
        raise RecordingError(path, "nothing is heard in this example but silence or faint noise")
    return np.asarray(audio.values(0, audio.steps))
