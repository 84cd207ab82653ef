"""Train a user's model from start to end: read, check, split, fit, measure and keep."""

import logging
import math
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from pydantic import BaseModel

from earwitness.audio.decoding import LONGEST_HOURS
from earwitness.audio.spans import cut, join
from earwitness.audio.units import STEPS_PER_SECOND
from earwitness.errors import EarwitnessError
from earwitness.library.folder import CLASSIFIERS, Library, explaining
from earwitness.models.classifiers.architectures import ARCHITECTURES
from earwitness.models.classifiers.card import CARD, Card, Name, Settings
from earwitness.models.classifiers.classifier import Classifier
from earwitness.scene.options import Progress, ignore_progress
from earwitness.services import classifiers
from earwitness.services.archive import Archive
from earwitness.services.datasets import read_dataset
from earwitness.training import splits
from earwitness.training.examples import Dataset, Example, by_file
from earwitness.training.fitting import fit, run_key
from earwitness.training.loader import Shelf
from earwitness.training.spotting import fit_spotter

if TYPE_CHECKING:
    from earwitness.training.presets import Preset

log = logging.getLogger(__name__)
FEW = 5  # clips of a class to train on; `teach` needs as many
MOST_CLASSES = 1000  # twice AudioSet's; more is likely a column of ids
GAP, CLEAR = 20, 3  # steps of a background example, and between it and any event
MOST_GAPS = 400
WORK = ".unfinished"


@dataclass(frozen=True)
class Request:
    data: str
    settings: Settings
    out: Path | None = None
    use: bool | None = None  # None is whether the model goes into the library
    split: splits.How = "auto"
    fold: str | None = None
    augment: str | None = None
    label_column: str | None = None
    group_column: str | None = None


class Class(BaseModel):
    concept: str | None
    parent: str | None  # of a concept that the shipped ontology lacks
    trained_on: int
    held_out: int
    right: int


class Trained(BaseModel):
    accuracy: float | None  # None if nothing could be held out
    held_out: str
    architecture: str
    folder: Path
    in_use: bool
    seconds: float
    classes: dict[str, Class]
    problems: list[str]  # what was left out
    notes: list[str]


def train(
    data: str | os.PathLike[str],
    *,
    arch: Name = "head",
    out: str | os.PathLike[str] | None = None,
    use: bool | None = None,
    split: splits.How = "auto",
    fold: int | str | None = None,
    augment: str | os.PathLike[str] | None = None,
    copies: int | None = None,
    epochs: int | None = None,
    preprocess: bool = False,
    checkpoint: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    seed: int = 0,
    library: str | os.PathLike[str] | None = None,
) -> Trained:
    """Train a classifier on labelled audio, and measure it on recordings that are held out.

    Without `out` it goes into the library, whose analyses then use it. What is left out is logged first.
    """
    settings = Settings(
        architecture=arch,
        seed=seed,
        epochs=epochs,
        copies=copies,
        preprocess=preprocess,
        checkpoint=checkpoint,
    )
    held, preset = None if fold is None else str(fold), os.fspath(augment) if augment else None
    folder = Path(out) if out else None
    request = Request(os.fspath(data), settings, folder, use, split, held, preset, label_column, group_column)
    return run(request, Library.at(library), ignore_progress, log.warning)


def run(request: Request, library: Library, progress: Progress, tell: Callable[[str], None]) -> Trained:
    """Problems and notes are told before training starts. The same request resumes a run that broke off."""
    started, settings, preset = time.monotonic(), request.settings, _checked_preset(request)
    data, shelf, gaps = _read(request, library, progress, tell)
    parts = splits.split(data.examples, request.split, request.fold, settings.seed)
    notes = [*parts.notes, *_notes(data.labels, parts, request.split)]
    for note in notes:
        tell(note)
    key = run_key(parts.train, settings, preset, parts.test)
    name = re.sub(r"\W+", "-", Path(request.data).resolve().stem)[:40].strip("-") or "data"
    folder = request.out or library.folder / CLASSIFIERS / f"{name}-{settings.architecture}-{key[:6]}"
    with _working_in(folder, key) as work:
        model = fit(shelf, parts.train, settings, preset, work, progress)
        right = _right(model, shelf, parts.test, progress)
        accuracy = round(right.total() / len(parts.test), 4) if parts.test else None
        concepts, parents = classifiers.place_classes(model.labels, data.parents, Archive(library).ontology)
        found = {"run": key, "figures": {"accuracy": accuracy, "held_out": parts.how}}
        model.card = model.card.model_copy(update=found | {"concepts": concepts, "parents": parents})
        groups = {one.group for one in parts.train}
        heard = [*parts.train, *(one for one in gaps if one.group in groups)]
        model.spotter = fit_spotter(model, shelf, heard, work, progress)
        model.save(folder)
    if in_use := not request.out if request.use is None else request.use:
        classifiers.use(library, str(folder))
    trained, held = (Counter(one.label for one in side) for side in (parts.train, parts.test))
    classes = {
        label: Class(
            concept=(concept := concepts.get(label)),
            parent=parents.get(concept or ""),
            trained_on=trained[label],
            held_out=held[label],
            right=right[label],
        )
        for label in sorted(trained + held)
    }
    return Trained(
        accuracy=accuracy,
        held_out=parts.how,
        architecture=settings.architecture,
        folder=folder.absolute(),
        in_use=in_use,
        seconds=round(time.monotonic() - started, 1),
        classes=classes,
        problems=data.problems,
        notes=notes,
    )


def _read(
    request: Request, library: Library, progress: Progress, tell: Callable[[str], None]
) -> tuple[Dataset, Shelf, list[Example]]:
    """The examples that can be heard, their audio, and the background that is for the spotter alone."""
    data = read_dataset(request.data, library, request.label_column, request.group_column, progress)
    for problem in data.problems:
        tell(f"Left out: {problem}")
    if (count := len(data.labels)) > MOST_CLASSES:
        raise EarwitnessError(f"{count:,} classes are more than {MOST_CLASSES:,}: is the label column right?")
    gaps = _gaps(data) if data.timed else []
    shelf = Shelf([*data.examples, *gaps], progress)
    silences = tuple(f"{gap}:" for gap in gaps)  # nobody asked for those
    for problem in (problem for problem in shelf.problems if not problem.startswith(silences)):
        tell(f"Left out: {problem}")
        data.problems.append(problem)
    data.examples, gaps = ([one for one in own if one in shelf.lengths] for own in (data.examples, gaps))
    if len(data.labels) == 1:  # a classifier needs two classes
        data.examples, gaps = data.examples + gaps, []
    return data, shelf, gaps


def _checked_preset(request: Request) -> "Preset | None":
    settings = request.settings
    if settings.checkpoint and settings.architecture != "ast":
        raise EarwitnessError("only 'ast' starts from a checkpoint")
    if settings.epochs and not ARCHITECTURES[settings.architecture].network:
        raise EarwitnessError(f"'{settings.architecture}' is fitted in one go, and has no epochs")
    if settings.copies and not request.augment:
        raise EarwitnessError("copies are augmented versions: name a preset to make them with")
    if not request.augment:
        return None
    from earwitness.training.presets import load_preset  # audiomentations is a slow import

    return load_preset(request.augment)


def _notes(labels: Sequence[str], parts: splits.Split, how: splits.How) -> Iterator[str]:
    trained, tested = Counter(one.label for one in parts.train), {one.label for one in parts.test}
    if few := [f"{label} ({trained[label]})" for label in labels if trained[label] < FEW]:
        yield f"Too few clips to train on, under {FEW}: {', '.join(few)}."
    if not tested and how != "none":
        yield (
            "No source recording can be spared, so the accuracy is not measured. "
            "Add recordings, or take the split 'random', which leaks."
        )
    elif tested and (unmeasured := [label for label in labels if trained[label] and label not in tested]):
        yield f"Not measured, as no clip of theirs is held out: {', '.join(unmeasured)}."


def _gaps(data: Dataset) -> list[Example]:
    """Up to MOST_GAPS stretches of timed recordings in which nothing is labelled."""
    found = list(data.empty)
    for events in by_file(data.examples).values():
        times = [(one.start, LONGEST_HOURS * 3600 if one.end is None else one.end) for one in events]
        taken = join((math.floor(a * STEPS_PER_SECOND), math.ceil(b * STEPS_PER_SECOND)) for a, b in times)
        for (_, after), (before, _) in pairwise([(0, -CLEAR), *taken]):
            free = after + CLEAR, before - CLEAR
            spans = cut(free, count) if (count := round((free[1] - free[0]) / GAP)) > 0 else []
            found += [
                replace(events[0], start=a / STEPS_PER_SECOND, end=b / STEPS_PER_SECOND) for a, b in spans
            ]
    return [replace(one, label=classifiers.BACKGROUND) for one in found[:: len(found) // MOST_GAPS + 1]]


def _right(model: Classifier, shelf: Shelf, test: Sequence[Example], progress: Progress) -> Counter[str]:
    right = Counter[str]()
    for done, one in enumerate(test):
        progress("Measuring", done / len(test))
        right[one.label] += model.labels[model.probabilities([shelf.wave(one)]).argmax()] == one.label
    return right


@contextmanager
def _working_in(folder: Path, run: str) -> Iterator[Path]:
    """The place for checkpoints, which goes once the model is whole. Nothing of the user's is overwritten."""
    with explaining(folder):
        if (folder / CARD).exists() and Card.load(folder).run != run:
            raise EarwitnessError(f"{folder} holds another model: delete it, or name a new folder")
        if (
            folder.exists()
            and not (folder / CARD).exists()
            and not (folder / WORK).exists()
            and any(folder.iterdir())
        ):
            raise EarwitnessError(f"{folder} is not empty: name a new folder for the model")
        (work := folder / WORK).mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(work / "lock", blocking=False):
                yield work
        except Timeout:
            raise EarwitnessError(f"another run is training into {folder}") from None
        shutil.rmtree(work)
