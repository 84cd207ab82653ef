"""Stems of stored scenes, rendered when they are asked for. Those that were used longest ago give way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from earwitness.library.folder import Library, explaining
from earwitness.library.recordings import Known
from earwitness.scene.scene import Scene
from earwitness.services.archive import Archive
from earwitness.services.destination import Destination
from earwitness.services.intake import Intake
from earwitness.services.saving import has_stems
from earwitness.services.upkeep import remove, stems_folder

GIGABYTES = 5  # beside the latest recording's


def stems(archive: Archive, known: Known, most_bytes: int = GIGABYTES * 10**9) -> Path:
    """Returns the scene file that names them. Masks are not kept, so the recording is analysed again."""
    (options, models), path = archive.recipe(known), archive.file_of(known)
    with filling(archive.library, known.id, most_bytes) as destination:
        Intake(options, models, archive.library).analyze(path, destination, progress=archive.progress)
    return destination.file()


def place_of(library: Library, id: str) -> Destination:
    return Destination(stems_folder(library, id), "scene", stems=True)


def is_cached(library: Library, scene: Scene) -> bool:
    """To ask is to use."""
    if there := has_stems(scene, destination := place_of(library, scene.recording.id)):
        with suppress(OSError):
            os.utime(destination.folder)
    return there


@contextmanager
def filling(library: Library, id: str, most_bytes: int = GIGABYTES * 10**9) -> Iterator[Destination]:
    """Yields where an analysis is to write a recording's stems, and makes room afterwards."""
    destination, cache = place_of(library, id), stems_folder(library)
    with explaining(cache), _lock(destination.folder):
        yield destination
    with explaining(cache), FileLock(cache / ".lock"):
        others = [own for own in cache.iterdir() if own.is_dir() and own != destination.folder]
        for other in sorted(others, key=lambda own: -own.stat().st_mtime_ns):
            with suppress(OSError), _lock(other).acquire(blocking=False):  # or it is being written
                most_bytes -= sum(file.stat().st_size for file in other.rglob("*"))
                if most_bytes < 0:
                    remove(other)


def _lock(folder: Path) -> FileLock:
    """Recordings share 256 lock files, as those are never deleted."""
    return FileLock(folder.with_name(f".{folder.name[:2]}.lock"))
