"""Score the whole pipeline: hear each recording or read its scene file, and compare with the references."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from earwitness.audio.encoding import write_audio
from earwitness.audio.seeking import read_mono
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.models.classes import FAMILIES, INSTRUMENTS, MUSIC, SOUNDS, SPEECH
from earwitness.ontology.implied import AS_CONCEPT, implied_concepts
from earwitness.scene.nodes import Source
from earwitness.scene.options import Progress
from earwitness.scene.scene import Scene
from earwitness.services.archive import digest
from earwitness.services.label_meanings import is_background
from earwitness.services.local import Runtime, blaming
from earwitness.services.references import References
from earwitness.services.rendering import stems_for, write_stems
from earwitness.training.evaluation.classes import Judged
from earwitness.training.evaluation.figures import Figures, Timed
from earwitness.training.evaluation.matching import Matcher
from earwitness.training.evaluation.separation import Separations

NAMEABLE = {SPEECH, MUSIC, *SOUNDS, *INSTRUMENTS, *FAMILIES, *AS_CONCEPT.values()}


class Piece(NamedTuple):
    path: Path
    start: float = 0
    end: float | None = None


@dataclass(frozen=True)
class Hearing:
    seconds: float
    sources: Sequence[Source]
    names: Mapping[str, str]  # by source


# From a piece, whether stems are wanted and a scratch folder, to its scene and where its stems' paths start.
Hear = Callable[[Piece, bool, Path], tuple[Scene, Path]]


def analysing(runtime: Runtime) -> Hear:
    """What the models hear, without people's corrections. Nothing is kept."""

    def hear(piece: Piece, stems: bool, scratch: Path) -> tuple[Scene, Path]:
        path = piece.path
        if piece.end is not None:
            if not len(wave := read_mono(path, piece.start, piece.end)):
                raise RecordingError(path, f"holds no audio from {piece.start:g} to {piece.end:g} s")
            write_audio(path := scratch / "piece.wav", [wave])
        scene = (graph := runtime.listen(path, digest(path))).snapshot(runtime.models.set)
        if stems:
            write_stems(graph, stems_for(scene, graph), [source.id for source in scene.sources], scratch)
        return scene.with_stems("."), scratch

    return hear


def reading(folder: Path) -> Hear:
    """From the scene files of `analyze --out`, which name their recordings by content."""
    files = dict[str, Path]()
    for file in sorted(folder.rglob("*.json")):
        try:
            files[Scene.load(file).recording.id] = file
        except (OSError, ValueError):
            continue
    if not files:
        raise EarwitnessError(f"{folder} holds no scene files: `earwitness analyze --out` writes them")

    def hear(piece: Piece, stems: bool, scratch: Path) -> tuple[Scene, Path]:
        if not (file := files.get(digest(piece.path))):
            raise RecordingError(piece.path, f"{folder} holds no scene of it")
        scene = Scene.load(file)
        end = scene.recording.duration if piece.end is None else piece.end
        sources = [s for s in scene.sources if any(e.start < end and e.end > piece.start for e in s.events)]
        return scene.model_copy(update={"sources": sources}), file.parent

    return hear


class Examination:
    """Each recording is heard once, whatever it is a reference for."""

    def __init__(
        self, references: References, pieces: Collection[Piece], hear: Hear, progress: Progress
    ) -> None:
        self.references, self.heard, self.separations = references, dict[Piece, Hearing](), Separations()
        self.models, self.shallow, self.stemless = set[str](), False, False
        pieces = dict.fromkeys([*pieces, *map(Piece, [*references.turns, *references.stems])])
        for done, piece in enumerate(pieces):
            progress("Analysing", done / len(pieces))
            try:
                with blaming(piece.path), tempfile.TemporaryDirectory() as scratch:
                    self._add(piece, hear, Path(scratch))
            except RecordingError as error:
                references.problems.append(str(error))

    def _add(self, piece: Piece, hear: Hear, scratch: Path) -> None:
        truths = self.references.stems.get(piece.path, []) if piece.end is None else []
        scene, folder = hear(piece, bool(truths), scratch)
        self.heard[piece] = Hearing(scene.recording.duration, scene.sources, names := scene.names())
        self.models.add(scene.models.get("set", ""))
        self.shallow |= scene.depth == "events"
        self.stemless |= bool(truths and not scene.layers)
        if truths and scene.layers:
            stems = [(names[source.id], folder / source.stem) for source in scene.sources if source.stem]
            self.separations.add(piece.path, truths, stems)

    @property
    def named(self) -> set[str]:
        """The concepts that it is trained on, and any others that it has named, as a tagger may."""
        sources = (source for one in self.heard.values() for source in one.sources if not source.unknown)
        return NAMEABLE | {source.concept.label for source in sources if source.concept}

    def clips(
        self, truths: Mapping[Piece, list[str]], seen: Collection[Path], matcher: Matcher
    ) -> Iterator[Judged]:
        """A background class is the answer where no other label is heard."""
        background = sorted({label for own in truths.values() for label in own if is_background(label)})[:1]
        for piece, truth in truths.items():
            if not (hearing := self.heard.get(piece)):
                continue
            sure, likely, beside = defaultdict[str, float](float), defaultdict[str, float](float), list[str]()
            for source in hearing.sources:
                own = _labels(source, matcher)
                beside += [source.name] * (not own and source.name not in beside)
                for label, confidence in own.items():
                    sure[label] = max(sure[label], confidence)
                for concept, odds in source.alternatives.items():
                    for label in matcher.labels_of(concept):
                        likely[label] = max(likely[label], odds)
            scores = likely | sure | dict.fromkeys(background, 1 - max(sure.values(), default=0))
            named = sorted(sure, key=lambda label: -sure[label]) or background
            end = hearing.seconds if piece.end is None else piece.end
            yield Judged(piece.path, piece.start, end, truth, scores, named, beside, piece.path in seen)

    def events(self, truths: Mapping[Path, list[Timed]], matcher: Matcher) -> Figures:
        from earwitness.training.evaluation.events import (
            Annotated,
            score_events,
        )  # mir_eval is slow to import

        recordings = []
        for path, truth in truths.items():
            if hearing := self.heard.get(Piece(path)):
                heard = [
                    Timed(label, event.start, event.end, min(event.confidence, confidence))
                    for source in hearing.sources
                    for label, confidence in _labels(source, matcher).items()
                    for event in source.events
                ]
                late = [one for one in truth if one.start >= hearing.seconds]
                self.references.problems += [
                    f"{path}: {one.label} at {one.start:g} s lies past its end" for one in late
                ]
                inside = [one._replace(end=min(one.end, hearing.seconds)) for one in truth if one not in late]
                others = [source for source in hearing.sources if not _labels(source, matcher)]
                beside = [Timed(source.name, e.start, e.end) for source in others for e in source.events]
                recordings.append(Annotated(path, hearing.seconds, inside, heard, beside))
        return score_events(recordings) if any(one.truth for one in recordings) else {}

    def speakers(self) -> Figures:
        heard = {
            path: (
                one.seconds,
                [
                    Timed(one.names[s.id], e.start, e.end)
                    for s in one.sources
                    if s.kind == "speech"
                    for e in s.events
                ],
            )
            for path in self.references.turns
            if (one := self.heard.get(Piece(path)))
        }
        if self.shallow or not heard:
            return {}
        from earwitness.training.evaluation.speakers import score_speakers

        return score_speakers(self.references.turns, heard)


def _labels(source: Source, matcher: Matcher) -> dict[str, float]:
    """With the confidence of each. Traits count too: music on a piano is a "piano"."""
    concepts = implied_concepts(source.traits | source.states, matcher.ontology)
    concepts |= {source.concept.label: source.confidence} if source.concept else {}
    rising = sorted(concepts, key=lambda concept: concepts[concept])
    return {label: concepts[concept] for concept in rising for label in matcher.labels_of(concept)}
