"""Delete from a library, change its settings, and rebuild what follows from its data."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from earwitness.library.analyses import Analyses
from earwitness.library.finds import crawled_folder
from earwitness.library.folder import INDEX, STEMS, Library, explaining
from earwitness.library.jobs import Jobs
from earwitness.library.origins.clues import parse_zone
from earwitness.library.recordings import Known, Recordings
from earwitness.library.scenes import Scenes
from earwitness.services.archive import Archive, outdate
from earwitness.services.credits import write_credits
from earwitness.services.querying import index_of

REBUILT = 10_000  # scenes; up to this many, an index is cheap enough to build anew after a deletion


def stems_folder(library: Library, id: str = "") -> Path:
    return library.folder / STEMS / id


def uploads_folder(library: Library, id: str = "") -> Path:
    return library.folder / "uploads" / id


def remove(folder: Path) -> None:
    with explaining(folder), suppress(FileNotFoundError):
        shutil.rmtree(folder)


def delete(archive: Archive, doomed: Sequence[Known]) -> None:
    """Their scenes, labels, prints, triples, stems, jobs, uploads and crawled clips. Other audio stays."""
    with archive.database.writing() as connection:
        _drop_stems(archive.library, doomed)
        Jobs(connection).forget_those_of([known.id for known in doomed])
        for known in doomed:
            remove(uploads_folder(archive.library, known.id))
            remove(crawled_folder(archive.library, known.id))
            Recordings(connection).delete(known)
            Scenes(connection).log(known.id)
    write_credits(archive)
    _scrub(archive)


def erase_transcripts(archive: Archive, recordings: Sequence[Known]) -> None:
    with archive.changing() as connection:
        _drop_stems(archive.library, recordings)  # a scene file lies beside them
        finisher = archive.finisher(connection)
        for known in recordings:
            own = (analyses := Analyses(connection, known.number)).all()
            analyses.clear()
            for analysis in own:
                analyses.put(analysis.wordless())
            finisher.settle(connection, known)
    _scrub(archive)


def set_zone(archive: Archive, zone: str) -> None:
    with archive.changing() as connection:
        outdate(connection)
        archive.library.set(zone=parse_zone(zone))


def rebuild(archive: Archive) -> None:
    with archive.changing() as connection:
        outdate(connection)
    index_of(archive.library).drop()
    index_of(archive.library).update(archive.progress)


def _drop_stems(library: Library, recordings: Sequence[Known]) -> None:
    for known in recordings:
        remove(stems_folder(library, known.id))


def _scrub(archive: Archive) -> None:
    """Oxigraph keeps the texts of removed triples in its files, so a small index is dropped whole."""
    archive.database.scrub()
    with archive.database.reading() as connection:
        small = len(Scenes(connection)) <= REBUILT
    if (archive.library.folder / INDEX).exists():
        index = index_of(archive.library)
        index.drop() if small else index.update(archive.progress)
