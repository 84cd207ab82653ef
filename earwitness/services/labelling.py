"""Turn what a person says of a recording into corrections, and take them back."""

from dataclasses import dataclass
from typing import Any, Self

from earwitness.errors import EarwitnessError, LibraryError, NotHeardError
from earwitness.library.analyses import Analyses
from earwitness.library.corrections import Correction, Times, times_around
from earwitness.library.lessons import Lesson
from earwitness.ontology.concepts import UNKNOWN, Ontology, shipped_ontology
from earwitness.ontology.selection import concepts_called, select
from earwitness.scene.nodes import Source
from earwitness.scene.scene import Scene
from earwitness.services import teaching
from earwitness.services.archive import Archive, outdate
from earwitness.services.finishing import knowing
from earwitness.services.words import check_words

BRIEFEST = 0.01  # seconds; a span that is briefer comes from a slip of the hand


@dataclass(frozen=True)
class Selection:
    """A span of a stored scene, with who speaks of it. Words name sources as for `extract`, or by id."""

    archive: Archive
    scene: Scene
    ontology: Ontology
    start: float
    end: float
    by: str | None

    @classmethod
    def of(cls, archive: Archive, name: str, start: float, end: float | None, by: str | None) -> Self:
        """Without an end, the span lasts as long as the recording."""
        scene = archive.stored(name)
        return cls(archive, scene, knowing(archive.ontology, scene.labels), *_within(scene, start, end), by)

    def label(self, words: str | None, instead_of: str | None = None) -> Scene:
        if not words:
            return self._reject(instead_of)
        concept = concept_called(words, self.ontology)
        said = {"label": concept, "kind": self.ontology.kind(concept)}
        if not instead_of:
            return self._keep([self._correction(**said)])
        return self._keep([self._about(source, **said) for source in self._heard(instead_of)])

    def confirm(self, words: str) -> Scene:
        sources = self._heard(words)
        if UNKNOWN in map(_concept, sources):
            raise EarwitnessError("an unknown sound has no name to confirm: give it one")
        return self._keep([self._about(source, label=_concept(source)) for source in sources])

    def retime(self, words: str, to: Times) -> Scene:
        """That also confirms it, unless it has no name."""
        source = self._one(words)
        label = None if source.unknown else _concept(source)
        return self._keep([self._about(source, label=label, to=_within(self.scene, *to))])

    def name(self, words: str, name: str) -> Scene:
        """The span only picks the speaker. The name holds for all that they say."""
        if self.scene.depth == "events":
            raise EarwitnessError("a quick pass tells no speakers apart: naming one needs the whole analysis")
        if (source := self._one(words)).kind != "speech":
            raise EarwitnessError(f"{source.name} is no speaker, and only a speaker can be named")
        if name := " ".join(name.split()):
            check_words(name, commas=False)
        whole = {"start": 0, "end": self.scene.recording.duration}
        return self._keep(
            [self._about(source, speaker=name, source_times=times_around(source, **whole), **whole)]
        )

    def teach(self, label: str, parent: str | None) -> tuple[Lesson, Scene]:
        """Teaches a sound from the span, and gives the span its label."""
        archive = self.archive
        example = teaching.stored_example(archive, self.scene.recording.id, self.start, self.end)
        lesson = teaching.teach_waves(label, [example], parent, archive.library, shipped_ontology())
        return lesson, self._keep(
            [self._correction(label=lesson.label, kind=archive.ontology.kind(lesson.label))]
        )

    def _reject(self, words: str | None) -> Scene:
        """Where all sources of a concept go, it also holds for those that a new analysis hears there."""
        if not words:
            raise EarwitnessError("say what is heard, or what is not")
        wrong, corrections = self._heard(words), {}
        spared = {_concept(source) for source in self._sounding() if source not in wrong}
        for source in wrong:
            if _concept(source) in spared:
                corrections[source.id] = self._about(source)
            else:
                corrections[_concept(source)] = self._about(source, source_times=())
        return self._keep(list(corrections.values()))

    def _sounding(self) -> list[Source]:
        return [
            s for s in self.scene.sources if any(e.start < self.end and e.end > self.start for e in s.events)
        ]

    def _heard(self, words: str) -> list[Source]:
        ids = select(self.scene, words, self.ontology)
        if not (there := [source for source in self._sounding() if source.id in ids]):
            raise NotHeardError(f"'{words}' is not heard from {self.start:g} to {self.end:g} s")
        return there

    def _one(self, words: str) -> Source:
        first, *others = there = self._heard(words)
        if others:
            names = ", ".join(f"{self.scene.names()[source.id]} ({source.id})" for source in there)
            raise EarwitnessError(f"'{words}' stands for several sources there: name one of {names}")
        return first

    def _about(self, source: Source, **said: Any) -> Correction:
        times = times_around(source, self.start, self.end)
        return self._correction(
            **{"kind": source.kind, "instead_of": _concept(source), "source_times": times} | said
        )

    def _correction(self, **said: Any) -> Correction:
        span = {"recording": self.scene.recording.id, "start": self.start, "end": self.end}
        return Correction(**span | {"label": None, "by": self.by} | said)

    def _keep(self, corrections: list[Correction]) -> Scene:
        self.archive.correct(corrections)
        return self.archive.stored(self.scene.recording.id)


def label(
    archive: Archive,
    name: str,
    start: float,
    end: float | None,
    words: str | None,
    instead_of: str | None,
    by: str | None,
) -> Scene:
    """What is heard in a span or, with `instead_of` alone, what is not."""
    return Selection.of(archive, name, start, end, by).label(words, instead_of)


def corrections_of(archive: Archive, name: str) -> dict[int, Correction]:
    """By number, the oldest first."""
    known = archive.one(name)
    with archive.database.reading() as connection:
        return Analyses(connection, known.number).numbered_corrections()


def undo(archive: Archive, name: str, number: int) -> Scene:
    known = archive.one(name)
    with archive.changing() as connection:
        if not Analyses(connection, known.number).undo_correction(number):
            raise LibraryError(f"the recording has no correction {number}")
        outdate(connection, [known.number])
    return archive.stored(known.id)


def concept_called(words: str, ontology: Ontology) -> str:
    if (spelt := teaching.spelling(words, ontology)) in ontology.nodes:
        return spelt
    if found := concepts_called(words, ontology):
        return found[0]
    raise EarwitnessError(f"no concept is called '{words}': `earwitness ontology add` makes one")


def _concept(source: Source) -> str:
    return source.concept.label if source.concept else UNKNOWN


def _within(scene: Scene, start: float, end: float | None) -> Times:
    duration = scene.recording.duration
    if (end := min(duration, duration if end is None else end)) - start < BRIEFEST:
        raise EarwitnessError(
            f"a span must end after it starts, and start within the {duration:.1f} s of the recording"
        )
    return start, end
