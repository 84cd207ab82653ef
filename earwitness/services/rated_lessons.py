"""Teach the sounds that the models lack from raters' settled answers, so that later analyses detect them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from earwitness.audio.units import Floats
from earwitness.errors import EarwitnessError
from earwitness.library import ratings
from earwitness.library.lessons import Lessons
from earwitness.ontology.concepts import UNKNOWN
from earwitness.services.archive import Archive
from earwitness.services.needs import TRAINED
from earwitness.services.proposals import EXAMPLES
from earwitness.services.teaching import stored_example

FEWEST = 5  # settled clips, from which a sound is taught
LONGEST = 20  # seconds of a clip; by judgement, as steady sounds go on for hours
MARK = ", clip "  # in the origin of an example, before the id of the clip that it was cut from


def teach(archive: Archive, settled: Mapping[str, str], label: str) -> bool:
    """Whether it has gained examples. `settled` gives the labels by clip."""
    clips, lessons = [clip for clip in settled if settled[clip] == label], Lessons(archive.library)
    if len(clips) < FEWEST or not _is_lacking(archive, label):
        return False
    had = [_clip(one.origin) for lesson in lessons.all() if lesson.label == label for one in lesson.examples]
    new = _examples(archive, (clip for clip in clips if clip not in had))
    if waves := list(islice(new, max(0, EXAMPLES - len(had)))):
        lessons.add(label, None, waves)
    return bool(waves)


def withdraw(archive: Archive, settled: Mapping[str, str]) -> None:
    """The examples whose answers no longer stand. Those of a deleted recording stay, as any others do."""
    with archive.database.reading() as connection:
        answered, lessons = {vote.clip for vote in ratings.votes(connection)}, Lessons(archive.library)
    for lesson in lessons.all():
        clips = {one.id: clip for one in lesson.examples if (clip := _clip(one.origin)) in answered}
        if gone := [id for id, clip in clips.items() if settled.get(clip) != lesson.label]:
            lessons.withdraw(lesson.label, gone)


def _is_lacking(archive: Archive, label: str) -> bool:
    """A taught sound wins over a trained one, so a broad concept such as Animal is not taught."""
    if label == UNKNOWN or label not in (ontology := archive.ontology).nodes:
        return False
    return ontology.kind(label) == "sound" and ontology.narrower(label).isdisjoint(TRAINED)


def _examples(archive: Archive, clips: Iterable[str]) -> Iterator[tuple[str, Floats]]:
    for clip in clips:
        with archive.database.reading() as connection:
            _, place = ratings.place_of(connection, clip)
        with suppress(EarwitnessError):  # the file is gone, or the sound is too faint
            end = min(place.end, place.start + LONGEST)
            origin, wave = stored_example(archive, place.recording, place.start, end)
            yield f"{origin}{MARK}{clip}", wave


def _clip(origin: str) -> str:
    return origin.rpartition(MARK)[2]
