"""What a recording's own file says of its origin, with the most trusted source first."""

from contextlib import suppress
from pathlib import Path

from earwitness.library.origins.chunks import from_bext, from_guano, from_ixml, from_wamd, read_chunks
from earwitness.library.origins.clues import Clues, merge
from earwitness.library.origins.names import from_name
from earwitness.library.origins.tags import from_tags


def read_clues(path: Path) -> Clues:
    """Whatever is damaged or cannot be read gives no clue."""
    chunks: dict[bytes, bytes] = {}
    recorder_tags = other_tags = Clues()
    with suppress(OSError):
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb", buffering=0) as file:
                chunks = read_chunks(file)
            recorder_tags, other_tags = from_tags(path)
    guano, wamd, bext, ixml = (
        read(chunks[name]) if name in chunks else Clues()
        for name, read in [
            (b"guan", from_guano),
            (b"wamd", from_wamd),
            (b"bext", from_bext),
            (b"iXML", from_ixml),
        ]
    )
    # Editors write the time of an export into bext and the tags, but tend to leave a file its name.
    named = from_name(path)
    start = Clues(started_at=named.started_at)
    return merge([guano, wamd, recorder_tags, start, bext, ixml, other_tags, named])
