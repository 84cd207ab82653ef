"""The function that `earwitness` exports as `novelty`. Importing this loads no database."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.errors import RecordingError
from earwitness.scene.options import ModelSet
from earwitness.services.api import AnyPath, model_set

if TYPE_CHECKING:
    from earwitness.services.novelty import Ranked


def novelty(
    recordings: AnyPath | Iterable[AnyPath] = (),
    *,
    normal: AnyPath | Iterable[AnyPath] = (),
    limit: int | None = None,
    models: ModelSet | None = None,
    library: AnyPath | None = None,
) -> list["Ranked"]:
    """Rank files or folders against the library, or against `normal` ones. The most novel come first.

    Without recordings, the library's own scenes are ranked, by how new each was when it arrived.
    Raises RecordingError for a file that cannot be read.
    """
    from earwitness.services.archive import Archive
    from earwitness.services.novelty import rank

    return rank(Archive.at(library), _paths(recordings), _paths(normal), model_set(models), limit, _fail)


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _fail(error: RecordingError) -> None:
    raise error
