"""Stems of stored scenes, rendered when they are asked for. Those that were used longest ago give way."""

import shutil
from pathlib import Path

from filelock import FileLock

from earwitness.library.folder import explaining
from earwitness.library.recordings import Known
from earwitness.services.archive import Archive
from earwitness.services.destination import Destination
from earwitness.services.intake import Intake
from earwitness.services.upkeep import stems_folder

GIGABYTES = 5  # beside the latest recording's


def stems(archive: Archive, known: Known, most_bytes: int = GIGABYTES * 10**9) -> Path:
    """Returns the scene file that names them. Masks are not kept, so the recording is analysed again."""
    (options, models), path = archive.recipe(known), archive.file_of(known)
    cache, folder = stems_folder(archive.library), stems_folder(archive.library, known.id)
    with explaining(cache), FileLock(cache / ".lock"):
        destination = Destination(folder, "scene", stems=True)
        Intake(options, models, archive.library).analyze(path, destination, progress=archive.progress)
        others = [own for own in cache.iterdir() if own.is_dir() and own != folder]
        for other in sorted(others, key=lambda own: -own.stat().st_mtime_ns):
            most_bytes -= sum(file.stat().st_size for file in other.rglob("*"))
            if most_bytes < 0:
                shutil.rmtree(other)
    return destination.file()
