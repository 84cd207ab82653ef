"""The functions that `earwitness` exports for a library's scenes. Importing this loads no database."""

import os

from earwitness.library.folder import Library
from earwitness.library.found import Found
from earwitness.scene.scene import Scene
from earwitness.services.api import AnyPath
from earwitness.services.querying import TIMEOUT, Value, index_of, rows_of
from earwitness.services.spans import split_span

LIMIT = 20  # hits


def query(
    sparql: str, *, timeout: float = TIMEOUT, library: AnyPath | None = None
) -> list[dict[str, Value]] | bool:
    """The rows of a SPARQL query, or the answer to ASK. Raises QueryError if it is wrong or runs away."""
    answer = rows_of(index_of(Library.at(library)).query(sparql, timeout=timeout))
    return answer if isinstance(answer, bool) else answer[1]


def search(
    text: str = "",
    *,
    like: AnyPath | None = None,
    use_case: str | None = None,
    place: str | None = None,
    device: str | None = None,
    since: str | None = None,
    until: str | None = None,
    between: str | None = None,
    confidence: float = 0,
    limit: int | None = LIMIT,
    library: AnyPath | None = None,
) -> list[Found]:
    """Recordings and times, the best first: by words such as "dog while it rains", or `like` an example."""
    from earwitness.services import searching
    from earwitness.services.archive import Archive

    example = None if like is None else os.fspath(like)
    request = searching.Request(text, example, use_case, place, device, since, until, between, confidence)
    return searching.search(Archive.at(library), request, limit).found


def stored(recording: AnyPath, *, library: AnyPath | None = None) -> Scene:
    """The library's scene for a file, or for the start of an id. No model runs."""
    from earwitness.services.archive import Archive

    return Archive.at(library).stored(recording)


def label(
    recording: AnyPath,
    words: str | None = None,
    *,
    instead_of: str | None = None,
    by: str | None = None,
    library: AnyPath | None = None,
) -> Scene:
    """Say what is heard in a stored recording or a span of it, or with `instead_of` alone, what is not."""
    from earwitness.services import labelling
    from earwitness.services.archive import Archive

    return labelling.label(Archive.at(library), *split_span(os.fspath(recording)), words, instead_of, by)
