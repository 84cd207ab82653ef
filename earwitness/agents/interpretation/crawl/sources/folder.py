"""A folder of the user's own, whose subfolders' and files' names stand for tags."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from earwitness.agents.interpretation.crawl.fetching import Web
from earwitness.agents.interpretation.crawl.sources.base import Page, Source, mentions
from earwitness.library.plans import Credit, Listing

PAGE = 200  # files; a page costs no request


class Folder(Source):
    name, searchable, licensed = "folder", True, False

    def __init__(self, folder: Path, files: Iterable[Path]) -> None:
        super().__init__()
        # Shuffled, so that a page is a sample of the whole folder.
        shuffled = sorted(files, key=lambda file: hashlib.sha256(bytes(file.relative_to(folder))).digest())
        self.listings = [self._listing(file, file.relative_to(folder)) for file in shuffled]

    def search(self, web: Web, words: str, cursor: str) -> Page:
        start, found = int(cursor or 0), [one for one in self.listings if mentions(one.credit, words)]
        return Page(found[start : start + PAGE], str(start + PAGE) if start + PAGE < len(found) else None)

    def fetch(self, web: Web, listing: Listing, scratch: Path) -> Path:
        return Path(os.fsdecode(unquote_to_bytes(listing.file)))

    def _listing(self, file: Path, inside: Path) -> Listing:
        tags = (*inside.parts[:-1], *re.findall(r"[^\W\d_]{3,}", file.stem))
        credit = Credit(source=self.name, url=file.as_uri(), title=file.stem, tags=tags)
        return Listing(credit=credit, file=quote_from_bytes(bytes(file)))
