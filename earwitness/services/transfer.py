"""Export a library, and merge an export or scene files into one."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator
from sqlalchemy import Connection

from earwitness.audio.strangers import self_contained
from earwitness.audio.units import Floats
from earwitness.errors import EarwitnessError, LibraryError
from earwitness.library.analyses import Analyses, Analysis
from earwitness.library.corrections import Correction
from earwitness.library.finds import Clip, Finds, crawled_folder
from earwitness.library.folder import Library, Settings, explaining, replacing
from earwitness.library.lessons import Lesson, Lessons
from earwitness.library.origins.clues import Clues, parse_zone
from earwitness.library.ratings import Ratings, export_ratings, import_ratings
from earwitness.library.recordings import Recordings, Sighting, stamp_of
from earwitness.library.revisions import Revisions, Step
from earwitness.library.scenes import Scenes
from earwitness.ontology.changes import Change
from earwitness.ontology.checks import check_change
from earwitness.ontology.rdf import write_turtle
from earwitness.scene.nodes import Node, Origin
from earwitness.scene.options import Options
from earwitness.scene.scene import Scene
from earwitness.services.archive import BATCH, Archive, digest, outdate
from earwitness.services.credits import write_credits
from earwitness.services.destination import check_new, new_file, printable
from earwitness.services.teaching import cut_example
from earwitness.services.upkeep import uploads_folder
from earwitness.services.words import check_words

MANIFEST, RECORDS = "library.json", "recordings.jsonl"
LARGEST = 512 * 2**20  # bytes of one record or one member of an export; 48 hours of talk take a tenth
HOMES = {"uploads": uploads_folder, "crawled": crawled_folder}  # of audio that only the library holds


class Manifest(Node):
    format: Literal[1] = 1
    recordings: int
    settings: Settings
    revisions: list[Step]
    lessons: list[Lesson]  # each example's audio is the member examples/ID.flac
    ratings: Ratings = Ratings()


class Held(Node):
    """An upload or a crawled clip, which is the member audio/ID."""

    home: Literal["uploads", "crawled"]
    name: str = Field(pattern=r"^[^./\x00][^/\x00]*$")

    @field_validator("name")
    @classmethod
    def _is_no_path(cls, name: str) -> str:
        return Path(name).name  # on Windows, a backslash or a drive would make it one

    def path(self, library: Library, id: str) -> Path:
        return HOMES[self.home](library, id) / self.name


class Record(Node):
    id: str = Field(pattern=r"^[0-9a-f]{64}$")
    path: str
    clues: Clues = Clues()
    told: Clues = Clues()
    analyses: list[Analysis] = Field(min_length=1)
    corrections: list[tuple[Correction, int | None]] = Field(default_factory=list)  # each with its revision
    held: Held | None = None
    found: Clip | None = None  # its credit, if a crawl found it


def export(archive: Archive, path: Path) -> int:
    """All of it as .zip, or the ontology and the scenes as .ttl. Returns the number of recordings."""
    if path.suffix.lower() not in (".zip", ".ttl"):
        raise EarwitnessError(f"cannot write {path}: the name must end in .zip or .ttl")
    check_new(path)
    archive.refresh()
    with explaining(path), new_file(path) as scratch, archive.database.reading() as connection:
        count = len(scenes := Scenes(connection))
        if path.suffix.lower() == ".zip":
            _write_zip(archive, connection, scratch)
        else:
            with scratch.open("wb") as file:
                write_turtle(scenes.where(), archive.vocabulary(connection), file)
    return count


def merge(archive: Archive, paths: Iterable[Path]) -> int:
    """Exports, scene files or folders of those. What the library has stays. Returns how many are new."""
    new = 0
    for path in paths:
        with _blaming(path):
            if not path.is_dir() and zipfile.is_zipfile(path):
                new += _merge_zip(archive, path)
                continue
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            raise EarwitnessError(f"{path} holds no scene files")
        for file in files:  # all are read before any is kept
            _record_of(file)
        new += take(archive, map(_record_of, files), len(files))
    return new


def take(archive: Archive, records: Iterable[Record], count: int, revisions: Mapping[int, int] = {}) -> int:
    """`revisions` gives the library's own number for each of those that the records name."""
    records, new, done, transcribe = iter(records), 0, 0, archive.library.settings.transcribe
    while batch := list(islice(records, BATCH)):
        archive.progress("Importing", done / max(count, 1))
        with archive.database.writing() as connection:
            recordings, finisher = Recordings(connection), archive.finisher(connection)
            for record in batch:
                old = recordings.get(record.id)
                known = old or recordings.add(record.id, Path(record.path), record.clues, record.told)
                if record.held and (path := record.held.path(archive.library, record.id)).is_file():
                    known = recordings.note(Sighting(record.id, path, stamp_of(path)), record.clues)
                if record.found:
                    Finds(connection).add(
                        record.found.model_copy(update={"scene": record.id}), None, known.number
                    )
                known = recordings.fill_in(known, record.told)
                analyses = Analyses(connection, known.number)
                had = {one.options for one in analyses.all()} if old else set()
                for analysis in record.analyses:
                    if (analysis := analysis if transcribe else analysis.wordless()).options not in had:
                        analyses.put(analysis)
                said = analyses.corrections() if old else []
                for correction, revision in record.corrections:
                    if correction not in said:
                        analyses.correct([correction], revisions.get(revision or 0))
                finisher.settle(connection, known)
                new += not old
        done += len(batch)
    return new


def _write_zip(archive: Archive, connection: Connection, path: Path) -> None:
    lessons, known = Lessons(archive.library), Recordings(connection).where()
    manifest = Manifest(
        recordings=len(known),
        settings=archive.library.settings,
        revisions=Revisions(connection).all(),
        lessons=list(lessons.all()),
        ratings=export_ratings(connection),
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as packed:
        packed.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        audio = {one.id: lessons.path_of(own, one) for own in manifest.lessons for one in own.examples}
        for id, file in audio.items():
            packed.writestr(f"examples/{id}.flac", file.read_bytes())
        held = {one.id: found for one in known if (found := _held(archive.library, one.id))}
        for done, (id, place) in enumerate(held.items()):
            archive.progress("Exporting audio", done / len(held))
            packed.write(place.path(archive.library, id), f"audio/{id}", zipfile.ZIP_STORED)
        with packed.open(RECORDS, "w", force_zip64=True) as lines:
            for done, one in enumerate(known):
                archive.progress("Exporting", done / len(known))
                own = Analyses(connection, one.number)
                record = Record(
                    id=one.id,
                    path=printable(one.path),
                    clues=one.clues,
                    told=one.told,
                    analyses=own.all(),
                    corrections=own.corrections_with_revisions(),
                    held=held.get(one.id),
                    found=Finds(connection).of(one.number),
                )
                lines.write(record.model_dump_json().encode() + b"\n")


def _merge_zip(archive: Archive, path: Path) -> int:
    with zipfile.ZipFile(path) as packed:

        def member(name: str) -> bytes:
            if packed.getinfo(name).file_size > LARGEST:
                raise ValueError(f"{name} is larger than {LARGEST >> 20} MB")
            return packed.read(name)

        manifest = Manifest.model_validate_json(member(MANIFEST))
        for lesson in manifest.lessons:
            check_words(lesson.label)
        numbers = _merge_ontology(archive, manifest)
        for lesson in manifest.lessons:
            waves = ((one, _decoded(member(f"examples/{one.id}.flac"))) for one in lesson.examples)
            Lessons(archive.library).keep(lesson.label, lesson.parent, waves)
        with packed.open(RECORDS) as file:
            lines = iter(lambda: file.readline(LARGEST), b"")
            records = (_unpacked(archive, packed, Record.model_validate_json(line)) for line in lines)
            new = take(archive, records, manifest.recordings, numbers)
    with archive.database.writing() as connection:
        import_ratings(connection, manifest.ratings)
    write_credits(archive)
    return new


def _held(library: Library, id: str) -> Held | None:
    files = ((home, path) for home, folder in HOMES.items() for path in folder(library, id).glob("[!.]*"))
    return next((Held.model_validate({"home": home, "name": path.name}) for home, path in files), None)


def _unpacked(archive: Archive, packed: zipfile.ZipFile, record: Record) -> Record:
    """With its audio in the library, if the export holds it and the library does not."""
    if record.held and not _held(archive.library, record.id):
        member = packed.getinfo(f"audio/{record.id}")
        with replacing(record.held.path(archive.library, record.id)) as scratch:
            if member.file_size > shutil.disk_usage(scratch.parent).free:
                raise LibraryError(f"the disk has no room for {record.held.name}")
            with packed.open(member) as source, scratch.open("wb") as target:
                shutil.copyfileobj(source, target)
            with self_contained(scratch):
                if digest(scratch) != record.id:
                    raise ValueError(f"the audio of {record.held.name} is not what was analysed")
    return record


def _decoded(flac: bytes) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "example.flac")).write_bytes(flac)
        return cut_example(path, 0, None)


def _merge_ontology(archive: Archive, manifest: Manifest) -> dict[int, int]:
    """An empty library also takes the export's zone, and its wish never to transcribe."""
    with archive.changing() as connection:
        revisions = Revisions(connection)
        had = {step.at: step.number for step in revisions.all()}
        for step in manifest.revisions:
            if step.at not in had and not step.undone:
                check_change(
                    Change(step.added, step.removed), archive.finisher(connection).ontology, check_words
                )
                outdate(connection)
            had[step.at] = had.get(step.at) or revisions.add(step)
        if not len(Scenes(connection)):
            own, theirs = archive.library.settings, manifest.settings
            zone = own.zone or (theirs.zone and parse_zone(theirs.zone))
            archive.library.set(zone=zone, transcribe=own.transcribe and theirs.transcribe)
    return {step.number: had[step.at] for step in manifest.revisions}


def _record_of(file: Path) -> Record:
    with _blaming(file):
        scene = Scene.load(file)
        path = os.path.normpath(file.parent.resolve() / scene.recording.path)
        sources = [source.model_copy(update={"stem": None}) for source in scene.sources]
        options = Options(
            depth=scene.depth,
            transcript="transcript" in scene.models or not any(s.kind == "speech" for s in sources),
            listen_for=tuple(answer.words for answer in scene.answers),
            use_case=scene.use_case,
        )
        bare = scene.model_copy(update={"layers": {}, "residue": None, "sources": sources})
        clues = Clues(**scene.recording.model_dump(include=set(Origin.model_fields)))
        analysis = Analysis(options=options, key="imported", scene=bare)
        return Record(id=scene.recording.id, path=path, clues=clues, analyses=[analysis])


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with explaining(path):
            yield
    except (ValueError, KeyError, SyntaxError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise LibraryError(
            f"{path} is no export or scene file, is damaged, or is from a later version: {cause}"
        ) from None
