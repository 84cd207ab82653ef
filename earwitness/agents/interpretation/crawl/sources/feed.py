"""A podcast's feed, in RSS or Atom."""

import io
from typing import Any
from urllib.parse import urljoin, urlsplit

import feedparser
from markupsafe import Markup

from earwitness.agents.interpretation.crawl.fetching import FetchError, Web
from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.agents.interpretation.crawl.sources.base import (
    Page,
    Source,
    checked_address,
    listed,
    mentions,
)
from earwitness.library.plans import Credit, Listing

NO_AUDIO = ("image/", "text/", "application/pdf")  # how the types of other enclosures start


class Feed(Source):
    PAUSE = 0.5

    def __init__(self, address: str) -> None:
        self.address = checked_address(address)
        self.name = urlsplit(self.address).netloc  # the rest may hold a subscriber's token
        super().__init__(self.address)

    def search(self, web: Web, words: str, cursor: str) -> Page:
        """The cursor is the address of a page of older episodes (RFC 5005)."""
        reply = web.ask(cursor or self.address)
        headers = {"content-type": reply.headers.get("Content-Type", ""), "content-location": str(reply.url)}
        parsed = feedparser.parse(io.BytesIO(reply.body), response_headers=headers)  # it would open a string
        if not (parsed.get("version") or parsed.entries):
            raise FetchError(f"what {self.name} sends is no RSS or Atom feed")

        def listing(pair: tuple[Any, Any]) -> Listing:
            entry, file = pair[0], urljoin(str(reply.url), pair[1]["href"])
            credit = Credit(
                source=self.name,
                url=file,
                title=Markup(entry.get("title", "")).striptags(),
                author=entry.get("author") or parsed.feed.get("author") or parsed.feed.get("title", ""),
                tags=tuple(tag["term"] or "" for tag in entry.get("tags", ())),
                **(_licence(entry) or _licence(parsed.feed)),
            )
            return Listing(credit=credit, file=file)

        pairs = ((entry, file) for entry in parsed.entries for file in _audio(entry)[:1])
        older = (urljoin(str(reply.url), address) for address in _links(parsed.feed, "next"))
        return Page([one for one in listed(pairs, listing) if mentions(one.credit, words)], next(older, None))


def _audio(entry: Any) -> list[Any]:
    return [file for file in entry.get("enclosures", ()) if not file.get("type", "").startswith(NO_AUDIO)]


def _links(part: Any, relation: str) -> list[str]:
    return [
        link["href"] for link in part.get("links", ()) if link.get("rel") == relation and link.get("href")
    ]


def _licence(part: Any) -> dict[str, str]:
    """Of an episode or of the whole feed. feedparser gives an element's attributes in place of its text."""
    stated = part.get("podcast_license") or ""
    address, words = (stated.get("url", ""), "") if isinstance(stated, dict) else ("", stated)
    address = next(iter(_links(part, "license")), address or part.get("media_license", {}).get("href", ""))
    words = words or part.get("license") or part.get("rights", "")
    return licence_of(address, words) if address or words else {}
