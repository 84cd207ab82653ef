"""The Internet Archive. A search finds items, and an item holds one recording or many."""

import re
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from earwitness.agents.interpretation.crawl import fetching
from earwitness.agents.interpretation.crawl.fetching import FetchError, Reply, Web
from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.agents.interpretation.crawl.sources.base import PAGE, Page, Service, fields_of, listed
from earwitness.library.plans import Credit, Listing

FIELDS = ("identifier", "title", "creator", "subject", "licenseurl")
DEEPEST = 10_000  # results, where paging ends
# The best first. What is lossless is ten times the size, and the Archive derives the first three from it.
SUFFIXES = (".ogg", ".opus", ".mp3", ".m4a", ".oga", ".flac", ".wav", ".aiff", ".aif")


class InternetArchive(Service):
    name, title = "archive", "The Internet Archive"
    HOME = "https://archive.org"

    def search(self, web: Web, words: str, cursor: str) -> Page:
        page, query = int(cursor or 1), "mediatype:audio" + f" AND ({words})" * bool(words)
        asked = {f"fl[{at}]": name for at, name in enumerate(FIELDS)}
        parameters = asked | {"q": query, "rows": PAGE, "page": page, "output": "json"}
        found = fields_of(web.ask(f"{self.home}/advancedsearch.php", parameters))["response"]
        more = found["docs"] and page * PAGE < min(int(found["numFound"]), DEEPEST)
        return Page(listed(found["docs"], self._listing), str(page + 1) if more else None)

    def related(self, web: Web, like: str, cursor: str) -> Page:
        """The item's other recordings."""
        item, names = self._recordings(web, like)

        def listing(name: str) -> Listing:
            whole = self._listing(item | {"identifier": like}).credit
            own = {
                "url": f"{whole.url}/{quote(name)}",
                "title": f"{PurePosixPath(name).stem} ({whole.title})",
            }
            return Listing(credit=Credit(**dict(whole) | own), file=self._file(like, name))

        return Page(listed(names[1:], listing))

    def fetch(self, web: Web, listing: Listing, scratch: Path) -> Path:
        if not listing.file:
            if not (names := self._recordings(web, listing.like)[1]):
                raise FetchError(
                    f"the item holds no audio of up to {fetching.FILE_MB} MB that anyone may fetch"
                )
            listing = listing.model_copy(update={"file": self._file(listing.like, names[0])})
        return super().fetch(web, listing, scratch)

    def check(self, reply: Reply) -> None:
        super().check(reply)
        if reply.status < 429 and (error := fields_of(reply).get("error")):
            raise self.refusal(error)

    def _recordings(self, web: Web, id: str) -> tuple[dict[str, Any], list[str]]:
        """The item's fields, and one file for each recording. An unknown item has an empty reply."""
        body = fields_of(web.ask(f"{self.home}/metadata/{quote(id, safe='')}"))
        item, best = body.get("metadata", {}), dict[str, str]()
        if body.get("is_dark") or item.get("access-restricted-item") == "true":
            return item, []
        files = [one for one in body.get("files", ()) if one.get("private") != "true"]
        for suffix in SUFFIXES:
            for file in files:
                if (
                    file["name"].lower().endswith(suffix)
                    and int(file.get("size", 0)) <= fetching.FILE_MB * 2**20
                ):
                    best.setdefault(file.get("original") or file["name"], file["name"])
        return item, sorted(best.values())

    def _file(self, id: str, name: str) -> str:
        return f"{self.home}/download/{quote(id, safe='')}/{quote(name)}"

    def _listing(self, item: dict[str, Any]) -> Listing:
        def values(name: str) -> list[str]:
            value = item.get(name, [])
            return list(map(str, value if isinstance(value, list) else [value]))

        credit = Credit(
            source=self.name,
            url=f"{self.home}/details/{quote(item['identifier'], safe='')}",
            title=" ".join(values("title")) or item["identifier"],
            author=", ".join(values("creator")),
            tags=tuple(re.split("[;,]", ";".join(values("subject")))),
            **licence_of(*values("licenseurl")[:1]),
        )
        return Listing(credit=credit, like=item["identifier"])
