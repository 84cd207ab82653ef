"""Rank recordings by how novel they are: to the library, or beside normal ones."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from earwitness.agents.interpretation.familiar import shipped_start
from earwitness.audio.decoding import read_blocks
from earwitness.audio.texture import GLANCE, HOP, describe, glances
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEP, STEPS_PER_SECOND, Floats, Span
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.analyses import Analyses
from earwitness.library.folder import Library
from earwitness.library.lessons import Lessons
from earwitness.library.novelty import Moment, Novelties
from earwitness.library.prints import Prints, unpack
from earwitness.library.recordings import Recordings
from earwitness.models.normal import Normal, held_out_scale
from earwitness.scene.nodes import Confidence, Node
from earwitness.scene.options import ModelSet, Options, Progress
from earwitness.services.archive import Archive
from earwitness.services.destination import printable
from earwitness.services.familiarity import familiar_now
from earwitness.services.inputs import find_recordings

if TYPE_CHECKING:
    from earwitness.agents.interpretation.novelty import Judge
    from earwitness.models.sets import Models

FEWEST = 10  # glances at normal recordings: two for each fold
Result = TypeVar("Result")
Failed = Callable[[RecordingError], None]  # hears of a file that is passed over, or raises


class Deviation(Node):
    """Two seconds of a recording, beside the normal ones."""

    start: float
    end: float
    score: Confidence  # the share of normal recordings of this length that hold nothing so unusual
    change: str  # the clearest, such as "peaks +9 dB near 3100 Hz"


class Ranked(Node):
    """A recording is as novel as its most novel moment. One in which nothing is heard has none."""

    path: str
    score: Confidence
    top: Moment | Deviation | None
    moments: Sequence[Moment | Deviation]  # in order of time


def judge_of(library: Library, models: "Models") -> "Judge":
    """For short clips, against the library as it stands."""
    from earwitness.agents.interpretation.novelty import Judge
    from earwitness.services.local import study

    with Archive(library).database.reading() as connection:
        familiar = familiar_now(Novelties(connection))
    return Judge(familiar, models.namer, study(Lessons(library).all(), library, models))


def rank(
    archive: Archive,
    paths: Sequence[Path],
    normal: Sequence[Path],
    models: ModelSet,
    limit: int | None,
    failed: Failed,
) -> list[Ranked]:
    """The most novel first. Without paths, the library's own scenes, as they were on arrival."""
    if limit is not None and limit < 1:
        raise EarwitnessError("the limit must be 1 or more")
    if normal and not paths:
        raise EarwitnessError("name the recordings to hold against the normal ones")
    if not paths:
        archive.refresh()
        with archive.database.reading() as connection:
            top = Novelties(connection).top(limit)
            return [_ranked(Path(os.fsdecode(path)), found.moments) for path, found in top]
    if normal:
        ranked = list(_beside_normal(paths, normal, failed, archive.progress))
    else:
        ranked = _beside_library(paths, archive, models, failed)
    return sorted(ranked, key=lambda one: -one.score)[:limit]


def _beside_library(
    paths: Sequence[Path], archive: Archive, models: ModelSet, failed: Failed
) -> list[Ranked]:
    """Those of them that the library holds are left out of the training, or each would be familiar."""
    archive.refresh()
    heard = dict(_each(paths, lambda path: _prints(path, archive, models), failed, archive.progress))
    with archive.database.reading() as connection:
        familiar = familiar_now(Novelties(connection), {id for id, _ in heard.values()})
    return [
        _ranked(path, familiar.novelty(unpack(prints.rows)).moments if prints.rows else [])
        for path, (_, prints) in heard.items()
    ]


def _prints(path: Path, archive: Archive, models: ModelSet) -> tuple[str, Prints]:
    """With the recording's id. Unless the library has them, it is analysed, and nothing is kept."""
    id = archive.sight(path).id
    with archive.database.reading() as connection:
        known = Recordings(connection).get(id)
        stored = known and Novelties(connection).prints_of(Analyses(connection, known.number).best()[0])
    if stored and stored.space == shipped_start().space:
        return id, stored
    from earwitness.agents.understanding.impressions import prints_of
    from earwitness.services.local import runtime

    agents = runtime(Options(transcript=False), models, archive.library)
    return id, prints_of(agents.listen(path, id), agents.models)


def _beside_normal(
    paths: Sequence[Path], normal: Sequence[Path], failed: Failed, progress: Progress
) -> Iterator[Ranked]:
    known = [textures for _, (_, textures) in _each(normal, _textures, failed, progress)]
    if sum(map(len, known)) < FEWEST:
        raise EarwitnessError(
            "the normal recordings are too short: give 20 s or more, and better some minutes"
        )
    model, scale = Normal.of(together := np.concatenate(known)), held_out_scale(together)
    for path, (spans, textures) in _each(paths, _textures, failed, progress):
        # A long recording has more chances of one odd glance.
        scores = scale(model.errors(textures)) ** max(1, len(spans) * HOP / GLANCE)
        moments = []
        for (start, end), score, residue in zip(spans, scores, model.residues(textures), strict=True):
            part = int(np.abs(residue).argmax())
            change = describe(part, residue[part] * model.spread[part])
            moments.append(
                Deviation(
                    start=start / STEPS_PER_SECOND, end=end / STEPS_PER_SECOND, score=score, change=change
                )
            )
        yield _ranked(path, moments)


def _textures(path: Path) -> tuple[Sequence[Span], Floats]:
    audio = Track(STEP)
    for block in read_blocks(path):
        audio.append(block)
    spans, textures = zip(*glances(audio), strict=True)
    return spans, np.stack(textures)


def _each(
    paths: Iterable[Path], work: Callable[[Path], Result], failed: Failed, progress: Progress
) -> Iterator[tuple[Path, Result]]:
    for done, path in enumerate(files := find_recordings(paths)):
        progress("Listening", done / len(files))
        try:
            if path.is_dir():
                raise RecordingError(path, "the folder holds no audio or video")
            yield path, work(path)
        except RecordingError as error:
            failed(error)
        except OSError as error:
            failed(RecordingError(path, error.strerror or str(error)))


def _ranked(path: Path, moments: Sequence[Moment | Deviation]) -> Ranked:
    top = max(moments, key=lambda one: one.score, default=None)
    return Ranked(path=printable(path), score=top.score if top else 0, top=top, moments=moments)
