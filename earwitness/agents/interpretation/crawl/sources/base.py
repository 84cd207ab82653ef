"""What every source does, and what the four services have in common."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import httpx

from earwitness.agents.interpretation.crawl.fetching import FetchError, Manners, Reply, ShutError, Web
from earwitness.errors import EarwitnessError
from earwitness.library.plans import Credit, Listing
from earwitness.ontology.wikidata import Wikidata

PAGE = 50  # listings that are asked for at a time
CONTACT = "EARWITNESS_CONTACT"
# What strange JSON raises, or a strange address or date in it.
MISSHAPEN = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    OverflowError,
    RecursionError,
    httpx.InvalidURL,
)
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Page:
    listings: list[Listing]
    cursor: str | None = None  # of the next one


class Source(ABC):
    """It holds no connection and no lock, so that it can travel to an actor."""

    name: str
    searchable: ClassVar[bool] = False  # whether a tag leads to more than the first query does
    licensed: ClassVar[bool] = True  # whether its recordings need a licence
    PAUSE: ClassVar[float] = 1  # seconds after each request

    def __init__(self, home: str = "", key: str = "", parameter: str = "") -> None:
        self.contact = os.environ.get(CONTACT, "").strip()
        self.manners = Manners(home, Wikidata(self.contact).agent, self.pause, self.check, key, parameter)

    @abstractmethod
    def search(self, web: Web, words: str, cursor: str) -> Page:
        """No words stand for everything, and an empty cursor for the first page."""

    def related(self, web: Web, like: str, cursor: str) -> Page:
        return self.search(web, like, cursor)

    def fetch(self, web: Web, listing: Listing, scratch: Path) -> Path:
        web.download(listing.file, scratch)
        return scratch

    def pause(self, seconds: float, size: int) -> float:
        return self.PAUSE

    def check(self, reply: Reply) -> None:  # noqa: B027  (most replies mean what their status says)
        """Raises what a reply of its API means."""


class Service(Source):
    """The environment gives its key, and may name a mirror."""

    title: ClassVar[str]
    searchable = True
    HOME: ClassVar[str]
    KEYS_AT: ClassVar[str] = ""  # where to get one, if it needs one
    KEY_PARAMETER: ClassVar[str] = ""

    def __init__(self) -> None:
        if self.lacks():
            raise EarwitnessError(
                f"{self.title} needs a key in {self.variable('KEY')}: get one at {self.KEYS_AT}"
            )
        key = os.environ.get(self.variable("KEY"), "").strip()
        if not re.fullmatch(r"[A-Za-z0-9_.~-]*", key):
            raise EarwitnessError(f"{self.variable('KEY')} holds characters that no key has")
        self.home = checked_address(os.environ.get(self.variable("URL")) or self.HOME).rstrip("/")
        super().__init__(self.home, key, self.KEY_PARAMETER)

    @classmethod
    def variable(cls, ending: str) -> str:
        return f"EARWITNESS_{cls.name.upper().replace('-', '_')}_{ending}"

    @classmethod
    def lacks(cls) -> list[str]:
        return [
            name for name in [cls.variable("KEY")] if cls.KEYS_AT and not os.environ.get(name, "").strip()
        ]

    def check(self, reply: Reply) -> None:
        if reply.status in (401, 403):
            remedy = f"check {self.variable('KEY')}" if self.KEYS_AT else f"say who you are in {CONTACT}"
            raise ShutError(f"{self.title} refuses the request (HTTP {reply.status}): {remedy}")

    def refusal(self, cause: object) -> FetchError:
        return FetchError(f"{self.title} refuses the request: {str(cause)[:200]}")


def checked_address(address: str) -> str:
    """One that the user gave."""
    try:
        url = httpx.URL(address.strip())
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
    if url.userinfo:
        raise EarwitnessError("an address may not hold a password, as the library would keep it")
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise EarwitnessError(f"{address[:80]!r} is no http or https address")
    return str(url)


def fields_of(reply: Reply) -> dict[str, Any]:
    """Empty for what is no JSON object, such as a proxy's error page."""
    with suppress(*MISSHAPEN):
        if isinstance(body := json.loads(reply.body), dict):
            return body
    return {}


def listed(entries: Iterable[Entry], read: Callable[[Entry], Listing | None]) -> list[Listing]:
    """One misshapen entry does not spoil its page."""
    listings = []
    for entry in entries:
        with suppress(*MISSHAPEN):
            if (listing := read(entry)) and listing.credit.url:
                listings.append(listing)
    return listings


def mentions(credit: Credit, words: str) -> bool:
    """Whether each of the words starts a word of its title or its tags."""
    text = " ".join([credit.title.casefold(), *credit.tags])
    return all(re.search(rf"(?<![^\W_]){word}", text) for word in re.findall(r"[^\W_]+", words.casefold()))
