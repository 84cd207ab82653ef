"""Put crawled clips where they are kept, through fsspec, and write their credits."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import fsspec

from earwitness.errors import EarwitnessError
from earwitness.library.finds import Clip, Finds, crawled_folder
from earwitness.library.folder import explaining
from earwitness.scene.exports import inert
from earwitness.services.archive import Archive

CREDITS = "credits.csv"
COLUMNS = ("file", "title", "author", "licence", "licence_url", "url", "source", "start", "end", "wishes")


class Store:
    """A folder, or any address that fsspec knows, such as s3://bucket/clips."""

    def __init__(self, place: str | os.PathLike[str]) -> None:
        self.place = os.fspath(place)
        self.root: str
        try:
            remote = "://" in self.place and not isinstance(place, Path)
            self.files, self.root = (
                fsspec.url_to_fs(self.place) if remote else (fsspec.filesystem("file"), self.place)
            )
            self.files.makedirs(self.root, exist_ok=True)
        except (ImportError, ValueError, OSError) as error:
            raise EarwitnessError(f"cannot keep clips at {self.place}: {error}") from error

    def put(self, name: str, data: bytes) -> None:
        """The file appears once it is whole."""
        path = f"{self.root}/{name}"
        try:
            self.files.makedirs(path.rpartition("/")[0], exist_ok=True)
            self.files.pipe_file(partial := f"{path.rpartition('/')[0]}/.partial", data)
            self.files.mv(partial, path)
        except OSError as error:
            raise EarwitnessError(f"cannot keep clips at {self.place}: {error.strerror or error}") from error

    def credits(self) -> bytes:
        """Those that are there, which must be a crawl's."""
        earlier = self.files.cat_file(path) if self.files.exists(path := f"{self.root}/{CREDITS}") else b""
        if earlier and not earlier.startswith(credits_of([])):
            raise EarwitnessError(f"would overwrite {self.place}/{CREDITS}; choose another place")
        return bytes(earlier)


def place_of(clip: Clip) -> str:
    return f"{clip.scene}/{clip.name}"


def credits_of(clips: Iterable[Clip]) -> bytes:
    """CSV. The mark at its start tells a spreadsheet that it is UTF-8."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)  # where semicolons part cells too
    writer.writerow(COLUMNS)
    writer.writerows(
        [place_of(clip), *(inert(getattr(clip, name)) for name in COLUMNS[1:])] for clip in clips
    )
    return text.getvalue().encode("utf-8-sig")


def all_credits(archive: Archive) -> bytes:
    with archive.database.reading() as connection:
        return credits_of(Finds(connection).kept())


def write_credits(archive: Archive) -> None:
    """Beside the library's clips. Under the write lock, so that an older list cannot replace a newer one."""
    with archive.database.writing() as connection:
        clips, folder = list(Finds(connection).kept()), crawled_folder(archive.library)
        if clips or folder.exists():
            Store(folder).put(CREDITS, credits_of(clips))


def copy_clips(archive: Archive, clips: Sequence[Clip], store: Store) -> None:
    """Credits that are there already stay, as their clips do."""
    for clip in clips:
        with explaining(file := crawled_folder(archive.library) / place_of(clip)):
            store.put(place_of(clip), file.read_bytes())
    lines = (store.credits() + credits_of(clips)).splitlines(keepends=True)  # no cell holds a line break
    store.put(CREDITS, b"".join(dict.fromkeys(lines)))
