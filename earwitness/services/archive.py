"""A library with its ontology. It keeps analyses, and works out each recording's scene from them."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, delete, func, insert, select

from earwitness.audio.decoding import check_file
from earwitness.errors import LibraryError, RecordingError
from earwitness.library import census, schema
from earwitness.library.analyses import Analyses, Analysis
from earwitness.library.census import Unknown
from earwitness.library.corrections import Correction
from earwitness.library.database import Database
from earwitness.library.folder import Library
from earwitness.library.lessons import Lessons
from earwitness.library.origins.clues import Clues
from earwitness.library.origins.files import read_clues
from earwitness.library.recordings import Known, Recordings, Sighting, stamp_of
from earwitness.library.revisions import Revisions, Step
from earwitness.library.scenes import Scenes, at_origin
from earwitness.ontology.changes import Change, touches_reasoning
from earwitness.ontology.concepts import Ontology
from earwitness.scene.options import ModelSet, Options, Progress, ignore_progress
from earwitness.scene.scene import Scene
from earwitness.services.finishing import Finisher, grown, knowing

BATCH = 200  # scenes in one transaction, so that other writers get their turn
SHORTEST_ID = 8  # characters


@dataclass(frozen=True)
class Revision:
    number: int
    at: datetime
    note: str
    change: Change
    extra: dict[str, Any]
    undone: bool


class Archive:
    def __init__(self, library: Library, progress: Progress = ignore_progress) -> None:
        self.library, self.database, self.progress = library, Database(library), progress

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        return cls(Library.at(folder))

    @property
    def ontology(self) -> Ontology:
        """The shipped one, with the revisions that stand and the taught sounds."""
        with self.database.reading() as connection:
            return self.finisher(connection).ontology

    def vocabulary(self, connection: Connection) -> Ontology:
        """The ontology, with every concept that a stored scene names."""
        return knowing(self.finisher(connection).ontology, Scenes(connection).concepts())

    def finisher(self, connection: Connection) -> Finisher:
        steps = [step for step in Revisions(connection).all() if not step.undone]
        taught = tuple((lesson.label, lesson.parent) for lesson in Lessons(self.library).all())
        ontology = grown(tuple(Change(step.added, step.removed) for step in steps), taught)
        return Finisher(ontology, self.library.settings.zone)

    def sight(self, path: Path) -> Sighting:
        """A file is read only if it is new here or has been touched. What is no audio is not hashed."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100  (links keep their names)
        stamp = stamp_of(path) if path.is_file() else ""
        with self.database.reading() as connection:
            if not (id := Recordings(connection).id_at(whole, stamp)):
                check_file(path)
        return Sighting(id or digest(path), whole, stamp)

    def recall(self, sighting: Sighting, options: Options, key: str, told: Clues) -> Scene | None:
        """The scene from an earlier analysis of the same content, wherever that lay."""
        with self.database.reading() as connection:
            known = Recordings(connection).get(sighting.id)
            heard = Analyses(connection, known.number).find(options, key) if known else None
            if not (known and heard):
                return None
            seen = Recordings(connection).id_at(sighting.path, sighting.stamp) == known.id
            if seen and not known.is_news(told) and known.path.is_file() and not known.displaced:
                corrections = Analyses(connection, known.number).corrections()
                return self.finisher(connection).finish(heard, sighting.path, known.origin, corrections)
        return self._admit(sighting, heard, told, None)

    def keep(self, sighting: Sighting, analysis: Analysis, told: Clues) -> Scene:
        """The library may have been set never to transcribe since the analysis began."""
        analysis = analysis if self.library.settings.transcribe else analysis.wordless()
        return self._admit(sighting, analysis.scene, told, analysis)

    def preview(self, sighting: Sighting, heard: Scene, told: Clues) -> Scene:
        """What `keep` would return."""
        with self.database.reading() as connection:
            known, clues = Recordings(connection).get(sighting.id), [read_clues(sighting.path)]
            corrections = Analyses(connection, known.number).corrections() if known else []
            clues = [told, known.told, *clues, known.clues] if known else [told, *clues]
            return self.finisher(connection).finish(heard, sighting.path, clues, corrections)

    def scene(self, id: str) -> Scene | None:
        with self.database.reading() as connection:
            return Scenes(connection).get(id)

    def scene_from(self, id: str, options: Options) -> Scene | None:
        """As the analysis with these options gives it, which need not be the fullest."""
        with self.database.reading() as connection:
            if not (known := Recordings(connection).get(id)):
                return None
            analyses = Analyses(connection, known.number)
            for lesser in analyses.all()[:-1] if analyses.best()[1] != options else ():
                if lesser.options == options:
                    finisher = self.finisher(connection)
                    return finisher.finish(lesser.scene, known.path, known.origin, analyses.corrections())
            return Scenes(connection).get(id)

    def stored(self, name: str | os.PathLike[str]) -> Scene:
        self.refresh()
        if not (scene := self.scene(self.one(name).id)):
            raise LibraryError(f"{name} has just been deleted from the library")
        return scene

    def scenes(self, place: str | None = None, device: str | None = None) -> Iterator[Scene]:
        self.refresh()
        with self.database.reading() as connection:
            yield from Scenes(connection).where(*at_origin(place, device))

    def size(self) -> tuple[int, int]:
        """How many scenes there are, and how many of those come from a quick pass."""
        with self.database.reading() as connection:
            return len(Scenes(connection)), Scenes(connection).count_quick()

    def has_transcripts(self) -> bool:
        with self.database.reading() as connection:
            return Scenes(connection).have_words()

    def everything(self) -> list[Known]:
        with self.database.reading() as connection:
            return Recordings(connection).where()

    def shallow(self, ids: Collection[str]) -> list[Known]:
        """Those of them that have had only a quick pass."""
        quick = select(schema.summaries.c.recording).filter_by(depth="events")
        with self.database.reading() as connection:
            return [
                k for k in Recordings(connection).where(schema.recordings.c.number.in_(quick)) if k.id in ids
            ]

    def paths(self) -> dict[Path, str]:
        """By every path at which one was last seen, the recording's id."""
        with self.database.reading() as connection:
            return Recordings(connection).by_path()

    def one(self, name: str | os.PathLike[str]) -> Known:
        """Of those that one file has held, the latest."""
        found = self.find([name])
        if len(found := [known for known in found if not known.displaced] or found) > 1:
            raise LibraryError(f"'{name}' stands for {len(found):,} recordings: name one")
        return found[0]

    def find(self, names: Iterable[str | os.PathLike[str]]) -> list[Known]:
        """By a file, a folder or the start of an id. Each must name some recording."""
        found: dict[str, Known] = {}
        for name in map(os.fsdecode, names):
            path = Path(os.path.abspath(name))  # noqa: PTH100
            with self.database.reading() as connection:
                recordings = Recordings(connection)
                whole_id = name.isascii() and recordings.get(name)
                own = [whole_id] if whole_id else recordings.under(path) if name else []
                if not own and path.is_file():
                    own = recordings.starting(digest(path))
                elif not own and len(name) >= SHORTEST_ID and len(own := recordings.starting(name)) > 1:
                    raise LibraryError(f"several recordings have an id that starts with {name}")
            if not own:
                raise LibraryError(f"the library holds no recording at '{name}', or with that id")
            found |= {known.id: known for known in own}
        return list(found.values())

    def file_of(self, known: Known) -> Path:
        """A file that still holds it."""
        with self.database.reading() as connection:
            paths = Recordings(connection).paths(known)
        for path in paths:
            with suppress(RecordingError, OSError):
                if self.sight(path).id == known.id:
                    return path
        raise RecordingError(
            known.path, "it is gone or has changed. If it has moved, analyse it where it lies"
        )

    def channel(self, known: Known) -> int | None:
        """The one that its scene is of, if that is not of their mix."""
        with self.database.reading() as connection:
            options = Analyses(connection, known.number).best_options()
        return options.channel if options else None

    def recipe(self, known: Known) -> tuple[Options, ModelSet]:
        """What would give its scene again or, after a quick pass, the whole one."""
        with self.database.reading() as connection:
            _, options, heard = Analyses(connection, known.number).best()
        if heard.depth == "events":
            return options.model_copy(update={"depth": "scene", "transcript": True}), "auto"
        return options, "full" if heard.models.get("set") == "full" else "compact"

    def correct(self, corrections: Sequence[Correction]) -> None:
        with self.changing() as connection:
            self._correct(connection, corrections)

    def withdraw_corrections(self, known: Known) -> None:
        with self.changing() as connection:
            Analyses(connection, known.number).withdraw_corrections()
            outdate(connection, [known.number])

    def tell(self, told: Mapping[str, Clues]) -> None:
        """Origins, by recording id."""
        with self.changing() as connection:
            recordings = Recordings(connection)
            found = filter(None, map(recordings.get, told))
            outdate(connection, [known.number for known in found if recordings.tell(known, told[known.id])])

    def revise(
        self,
        note: str,
        change: Change,
        *,
        corrections: Sequence[Correction] = (),
        extra: Mapping[str, Any] | None = None,
    ) -> int:
        with self.changing() as connection:
            if touches_reasoning(change, self.finisher(connection).ontology):
                outdate(connection)
            step = Step(note=note, added=change.added, removed=change.removed, extra=dict(extra or {}))
            self._correct(connection, corrections, number := Revisions(connection).add(step))
        return number

    def revisions(self) -> list[Revision]:
        with self.database.reading() as connection:
            steps = Revisions(connection).all()
        return [
            Revision(s.number, s.at, s.note, Change(s.added, s.removed), s.extra, s.undone) for s in steps
        ]

    def undo(self, number: int) -> None:
        with self.changing() as connection:
            outdate(connection, (revisions := Revisions(connection)).undo(number))
            [change] = (Change(step.added, step.removed) for step in revisions.all() if step.number == number)
            if touches_reasoning(change, self.finisher(connection).ontology):
                outdate(connection)

    def unknowns(self) -> list[Unknown]:
        with self.database.reading() as connection:
            return census.unknowns(connection)

    def concept_sets(self) -> list[set[str]]:
        with self.database.reading() as connection:
            return census.concept_sets(connection)

    def counts(self) -> Counter[str]:
        with self.database.reading() as connection:
            return census.counts(connection)

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """A transaction, after which the scenes that it outdates are worked out anew."""
        with self.database.writing() as connection:
            yield connection
        self.refresh()

    def refresh(self) -> None:
        """What a crash leaves undone, the next call does."""
        with self.database.reading() as connection:
            waiting = connection.scalar(select(func.count()).select_from(schema.stale)) or 0
        for done in range(0, waiting, BATCH):
            self.progress("Updating scenes", done / waiting)
            with self.database.writing() as connection:
                numbers = connection.scalars(select(schema.stale).limit(BATCH)).all()
                finisher = self.finisher(connection)
                for known in Recordings(connection).where(schema.recordings.c.number.in_(numbers)):
                    finisher.settle(connection, known)
                connection.execute(delete(schema.stale).where(schema.stale.c.recording.in_(numbers)))

    def _admit(self, sighting: Sighting, heard: Scene, told: Clues, new: Analysis | None) -> Scene:
        clues = read_clues(sighting.path)
        with self.database.writing() as connection:
            recordings, finisher = Recordings(connection), self.finisher(connection)
            if not (new or recordings.get(sighting.id)):
                raise LibraryError(f"{sighting.path} has just been deleted from the library")
            recordings.tell(recordings.note(sighting, clues), told)
            known = recordings.get(sighting.id)
            assert known
            if new:
                Analyses(connection, known.number).put(new)
            finisher.settle(connection, known)
            corrections = Analyses(connection, known.number).corrections()
            return finisher.finish(heard, sighting.path, known.origin, corrections)

    def _correct(
        self, connection: Connection, new: Sequence[Correction], revision: int | None = None
    ) -> None:
        for correction in new:
            if not (known := Recordings(connection).get(correction.recording)):
                raise LibraryError(f"the library holds no recording {correction.recording}")
            Analyses(connection, known.number).correct([correction], revision)
            outdate(connection, [known.number])


def outdate(connection: Connection, numbers: Iterable[int] | None = None) -> None:
    """Marks these recordings' scenes as stale, or else all."""
    marking = insert(schema.stale).prefix_with("OR IGNORE")
    if numbers is None:
        connection.execute(marking.from_select(["recording"], select(schema.recordings.c.number)))
    elif rows := [{"recording": number} for number in numbers]:
        connection.execute(marking, rows)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
