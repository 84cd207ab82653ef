"""Evaluate the whole pipeline, or a trained model alone, on whatever references the data holds."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError
from earwitness.library.folder import NO_CLASSIFIER, Library
from earwitness.library.lessons import Lessons
from earwitness.models.classifiers.card import Card
from earwitness.models.classifiers.classifier import Classifier
from earwitness.scene.options import Depth, ModelSet, Options, Progress, ignore_progress
from earwitness.services.api import AnyPath, check_request
from earwitness.services.archive import Archive
from earwitness.services.classifiers import classifier_folder, classifier_of
from earwitness.services.destination import printable
from earwitness.services.examining import Examination, Piece, analysing, reading
from earwitness.services.label_meanings import Meanings, Stated, is_background
from earwitness.services.local import runtime
from earwitness.services.references import References, read_references
from earwitness.services.spans import split_span
from earwitness.training.evaluation.classes import Judged, score_clips
from earwitness.training.evaluation.figures import Evaluation, Figures, Timed
from earwitness.training.evaluation.media import check_page
from earwitness.training.evaluation.report import write_report
from earwitness.training.examples import Example, waves_of

# The shipped weights learnt from ESC-50's folds 1 to 4, which its names tell, and UrbanSound8K's 1 and 2.
ESC_TRAINED, URBAN, URBAN_TRAINED = (
    re.compile(r"[1-4]-\d+-[A-Z]-\d+"),
    re.compile(r"\d+-\d-\d+-\d+"),
    ("1", "2"),
)
LISTED = 12  # labels in a warning


def evaluate(
    data: AnyPath,
    *,
    classifier: AnyPath | None = None,
    pipeline: bool = False,
    fold: str | int | None = None,
    means: Stated | None = None,
    scenes: AnyPath | None = None,
    report: AnyPath | None = None,
    depth: Depth = "scene",
    label_column: str | None = None,
    group_column: str | None = None,
    models: ModelSet | None = None,
    library: AnyPath | None = None,
    progress: Progress = ignore_progress,
) -> Evaluation:
    """Score the pipeline on labelled audio, RTTM files or reference stems. No scene is kept in the library.

    A `classifier` from `train` is scored alone, unless `pipeline` is set. With `scenes`, the files of an
    earlier `analyze(out=...)` are scored, and no analysis runs. `means` gives a label's concepts where its
    name does not. `report` is an HTML file to write.
    """
    options = Options(depth=depth, transcript=False)
    asked, chosen = check_request(options, False, models), classifier and os.fspath(classifier)
    if scenes and chosen:
        raise EarwitnessError("scene files are scored as they are: give either those or a classifier")
    if report:
        check_page(Path(report))
    opened = Library.at(library, chosen or None)
    model, folder = classifier_of(opened), classifier_folder(opened)
    found = read_references(
        os.fspath(data), opened, None if fold is None else str(fold), label_column, group_column, progress
    )
    meanings = Meanings(
        found.labelled.labels, means or {}, model.card if model else None, Archive(opened).ontology
    )
    own = f"the {model.card.architecture} model {folder.resolve().name}" if model and folder else ""
    if model and chosen not in (None, NO_CLASSIFIER) and not pipeline:
        system, parts = own, _alone(found, model, meanings, progress)
    else:
        if depth == "events" and not scenes:
            found = _labels_only(found, "depth 'events' tells no speakers apart and separates nothing")
        hear = reading(Path(scenes)) if scenes else analysing(runtime(options, asked, opened))
        whole = found.labelled.timed
        pieces = [Piece(one.path) if whole else _piece(one) for one in _examples(found)]
        exam = Examination(found, pieces, hear, progress)
        settings = [*sorted(exam.models), *["depth events"] * exam.shallow]
        system = f"the scenes in {scenes}" if scenes else "the pipeline" + f" with {own}" * bool(own)
        system, parts = f"{system} ({', '.join(settings)})", _whole(exam, meanings, opened)
    joined = {name: value for part in parts for name, value in part.items()}
    joined |= {
        name: [one for part in parts for one in part.get(name, ())] for name in ("warnings", "mistakes")
    }
    if not joined.get("recordings") or not joined.keys() & {"accuracy", "der", "si_sdr"}:
        cause = [
            *found.problems[-1:],
            *joined["warnings"],
            "each reference stem is silent or alone in its mixture",
        ]
        raise EarwitnessError(f"nothing in {data} could be scored: {cause[0]}")
    joined["warnings"] = [*found.notes, *joined["warnings"]]
    about = printable(os.fspath(data)) + f", {found.part}" * bool(found.part)
    result = Evaluation(
        data=about, system=printable(system), problems=list(map(printable, found.problems)), **joined
    )
    if report:
        progress("Writing the report", 0)
        write_report(result, Path(report))
        result.report = Path(report)
    return result


def _alone(found: References, model: Classifier, meanings: Meanings, progress: Progress) -> list[Figures]:
    """Each class answers for the label that is spelt like it, or else for one that it is a kind of."""
    _labels_only(found, "a model alone tells no speakers apart and separates nothing")
    if found.labelled.timed:
        found.notes.append(
            "Each event is cut out and scored as a clip. With --pipeline, they must also be found."
        )
    labels, answers = found.labelled.labels, {own: [label] for own, label in meanings.classes.items()}
    if len(answers) < len(labels) or meanings.stated:
        matcher = meanings.matcher(model.concepts)
        for own in model.labels:
            kinds = matcher.labels_of(model.card.concepts.get(own) or "")
            answers[own] = (
                kinds
                or answers.get(own)
                or [one for one in labels if is_background(one) and is_background(own)]
            )
    truths, clips = _truths(found.labelled.examples), list[Judged]()
    for example, wave in waves_of(
        {_piece(one): one for one in found.labelled.examples}.values(), found.problems, progress
    ):
        scores = defaultdict[str, float](float)
        for own, odds in zip(model.labels, model.probabilities([wave])[0].tolist(), strict=True):
            for label in answers.get(own) or [own]:
                scores[label] += odds
        end, seen = example.start + len(wave) / RATE, model.card.saw(example.recording, example.group)
        named = [max(scores, key=lambda label: scores[label])]
        clips.append(
            Judged(example.path, example.start, end, truths[_piece(example)], scores, named, seen=seen)
        )
    classes = {label: [own for own in answers if label in answers[own]] for label in labels}
    recordings, seen_paths = {clip.path for clip in clips}, {clip.path for clip in clips if clip.seen}
    return [
        score_clips(clips) if clips else {},
        _leak(len(seen_paths), len(recordings), "The model"),
        _unmatched(classes, "The model has no class for", "--means LABEL=CLASS"),
    ]


def _whole(exam: Examination, meanings: Meanings, library: Library) -> list[Figures]:
    found, lessons = exam.references, Lessons(library).all()
    examples, recordings = _examples(found), {piece.path for piece in exam.heard}
    taught = {Path(split_span(one.origin)[0]).resolve() for lesson in lessons for one in lesson.examples}
    seen = recordings & {one.path for one in examples if _is_seen(one, meanings.card, taught)}
    parts = [_leak(len(seen), len(recordings), "The pipeline")]
    if found.labelled.examples:
        own = filter(None, meanings.card.concepts.values()) if meanings.card else ()
        matcher = meanings.matcher({*exam.named, *own, *(lesson.label for lesson in lessons)})
        if found.labelled.timed:
            truths = {one.path: list[Timed]() for one in examples}
            for one in found.labelled.examples:
                if not is_background(one.label):
                    truths[one.path].append(Timed(one.label, one.start, one.end or math.inf))
            parts.append(exam.events(truths, matcher))
        elif clips := list(exam.clips(_truths(examples), seen, matcher)):
            parts.append(score_clips(clips))
        alike = [
            f"These labels mean one concept, and cannot be told apart: {_listed(one)}."
            for one in matcher.alike()
        ]
        parts += [
            _unmatched(matcher.meanings, "The pipeline cannot tell", "--means LABEL=CONCEPT"),
            {"warnings": alike},
        ]
    if exam.shallow and found.turns:
        found.notes.append("Speakers are not scored, as scenes of depth 'events' tell none apart.")
    if exam.stemless:
        found.notes.append("Scenes that were written without --stems have no stems to score.")
    return [*parts, exam.speakers(), exam.separations.figures()]


def _labels_only(found: References, cause: str) -> References:
    if not found.labelled.examples:
        raise EarwitnessError(f"the data holds no labels, and {cause}")
    if found.turns or found.stems:
        found.notes.append(f"Only the labels are scored, as {cause}.")
    return replace(found, turns={}, stems={})


def _examples(found: References) -> list[Example]:
    return [*found.labelled.examples, *found.labelled.empty]


def _piece(example: Example) -> Piece:
    return Piece(example.path, example.start, example.end)


def _truths(examples: Iterable[Example]) -> dict[Piece, list[str]]:
    truths = defaultdict[Piece, list[str]](list)
    for one in examples:
        truths[_piece(one)] += filter(None, [one.label])
    return truths


def _is_seen(one: Example, card: Card | None, taught: set[Path]) -> bool:
    shipped = ESC_TRAINED.fullmatch(one.path.stem) or (
        URBAN.fullmatch(one.path.stem) and one.fold in URBAN_TRAINED
    )
    return bool(shipped or (card and card.saw(one.recording, one.group)) or one.path.resolve() in taught)


def _leak(seen: int, recordings: int, subject: str) -> Figures:
    warning = (
        f"{subject} was trained on {seen:,} of these {recordings:,} recordings, or on their source"
        " recordings, so the figures are too good. Score others, such as a held-out --fold."
    )
    return {"recordings": recordings, "trained_on": seen, "warnings": [warning] * bool(seen)}


def _unmatched(meanings: dict[str, list[str]], lack: str, remedy: str) -> Figures:
    labels = [label for label in meanings if not meanings[label]]
    warning = (
        f"{lack} {_listed(labels)}, so all that is labelled so counts as missed. {remedy} says what counts."
    )
    return {"meanings": meanings, "unmatched": labels, "warnings": [warning] * bool(labels)}


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(f"'{label}'" for label in labels[:LISTED]) + f" and {len(labels) - LISTED} more" * (
        len(labels) > LISTED
    )
