"""Look up a word's parents and translations in Wikidata, by Wikimedia's rules for robots."""

import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from earwitness.errors import EarwitnessError
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import concepts_named

API = "https://www.wikidata.org/w/api.php"
LANGUAGES = ("de", "fr", "es")
ABOVE = ("P279", "P171")  # subclass of, parent taxon. By "instance of", an actor called Fox would be human
FREEBASE_ID = "P646"  # which AudioSet's ids are
CANDIDATES = 5
LEVELS = 6  # a look-up is then 8 requests at most, of the 10 a minute that anyone may make
IDS = 50  # in one request, at most
PAUSE, SLOW, AFTER_SLOW = 0.25, 1, 5  # seconds, from the robot policy
ATTEMPTS, USUAL_WAIT, LONGEST_WAIT = 3, 5, 60  # the waits are seconds; set by judgement
TIMEOUT = 20  # seconds
Way = tuple[str, ...]  # the ids from an item upwards


@dataclass(frozen=True)
class Item:
    id: str  # such as Q8331
    label: str
    about: str
    translations: dict[str, str]  # by language
    parent: str | None = None  # the ontology's nearest concept above it
    through: tuple[str, ...] = ()  # the items on the way there

    def __str__(self) -> str:
        return f"{self.id} {self.label}" + f": {self.about}" * bool(self.about)

    @property
    def iri(self) -> str:
        return f"http://www.wikidata.org/entity/{self.id}"


class _Text(BaseModel):
    value: str


class _Snak(BaseModel):
    datavalue: dict[str, Any] = {}


class _Claim(BaseModel):
    rank: str = "normal"
    mainsnak: _Snak


class _Entity(BaseModel):
    """The API writes an empty mapping as a list at times."""

    labels: dict[str, _Text] | tuple[()] = ()
    descriptions: dict[str, _Text] | tuple[()] = ()
    claims: dict[str, list[_Claim]] | tuple[()] = ()

    def label(self, *languages: str) -> str:
        return next((self.labels[one].value for one in languages if self.labels and one in self.labels), "")

    def values(self, *properties: str) -> list[str]:
        claims = (claim for one in properties for claim in dict(self.claims).get(one, ()))
        values = (claim.mainsnak.datavalue.get("value") for claim in claims if claim.rank != "deprecated")
        return [str(value.get("id") if isinstance(value, dict) else value) for value in values if value]


class _Hit(BaseModel):
    id: str


class _Search(BaseModel):
    search: list[_Hit]


class _Entities(BaseModel):
    entities: dict[str, _Entity]


Reply = TypeVar("Reply", _Search, _Entities)


class _BusyError(EarwitnessError):
    """The service asks for a pause."""


class Wikidata:
    """`contact` is the operator's email address or URL. Requests go one at a time."""

    def __init__(
        self,
        contact: str | None = None,
        transport: httpx.BaseTransport | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        if contact and not re.fullmatch(r"[!-~]*(@|://)[!-~]+", contact):
            raise EarwitnessError(f"the contact must be an email address or a URL, not {contact[:60]!r}")
        names = [
            f"earwitness/{version('earwitness')}",
            contact and f"({contact})",
            f"httpx/{httpx.__version__}",
        ]
        self.agent, self.transport, self.sleep = " ".join(filter(None, names)), transport, sleep
        self._pause = 0.0  # before the next request

    def lookup(self, words: str, ontology: Ontology) -> list[Item]:
        """In Wikidata's order."""
        with httpx.Client(
            headers={"User-Agent": self.agent}, transport=self.transport, timeout=TIMEOUT
        ) as web:
            asked = {"search": words, "language": "en", "uselang": "en", "type": "item", "limit": CANDIDATES}
            hits = self._ask(web, _Search, action="wbsearchentities", **asked).search
            entities = self._fetch(web, (hit.id for hit in hits))
            ways: dict[str, list[Way]] = {id: [(id,)] for id in entities}
            items = {id: _item(id, entity) for id, entity in entities.items()}
            for _ in range(LEVELS):  # all candidates climb together, so that a level is one request
                ways = {id: _climbed(own, entities) for id, own in ways.items() if not items[id].parent}
                tops = (way[-1] for own in ways.values() for way in own)
                entities |= self._fetch(web, (top for top in tops if top not in entities))
                for id, own in ways.items():
                    items[id] = _placed(items[id], own, entities, ontology)
        return list(items.values())

    def _fetch(self, web: httpx.Client, ids: Iterable[str]) -> dict[str, _Entity]:
        if not (wanted := [id for id in dict.fromkeys(ids) if re.fullmatch(r"Q[0-9]+", id)][:IDS]):
            return {}
        asked = {"props": "labels|descriptions|claims", "languages": "|".join(("en", "mul", *LANGUAGES))}
        entities = self._ask(web, _Entities, action="wbgetentities", ids="|".join(wanted), **asked).entities
        return {id: entities[id] for id in wanted if id in entities}

    def _ask(self, web: httpx.Client, shape: type[Reply], **parameters: object) -> Reply:
        query = {name: str(value) for name, value in parameters.items()} | {"format": "json", "maxlag": "5"}
        again = Retrying(
            retry=retry_if_exception_type(_BusyError), stop=stop_after_attempt(ATTEMPTS), reraise=True
        )
        try:
            return shape.model_validate(again(self._get, web, query))
        except httpx.HTTPError as error:
            raise EarwitnessError(f"Wikidata cannot be reached: {error or type(error).__name__}") from error
        except (ValidationError, ValueError, AttributeError) as error:
            raise EarwitnessError("Wikidata's reply is not of the shape that its API documents") from error

    def _get(self, web: httpx.Client, query: dict[str, str]) -> object:
        self.sleep(self._pause)
        start, reply = time.monotonic(), web.get(API, params=query)
        self._pause = AFTER_SLOW if time.monotonic() - start > SLOW else PAUSE
        body = reply.json() if reply.is_success else {}
        code = body.get("error", {}).get("code")
        if reply.status_code in (429, 502, 503, 504) or code in ("maxlag", "ratelimited"):
            self._pause = max(self._pause, retry_after(reply.headers.get("Retry-After", "")))
            kind = _BusyError if self._pause <= LONGEST_WAIT else EarwitnessError
            raise kind(f"Wikidata is busy: try again in {self._pause:.0f} s or more")
        if code or not reply.is_success:
            hint = "; say who you are in EARWITNESS_CONTACT" * (reply.status_code == 403)
            raise EarwitnessError(f"Wikidata refuses the request ({code or reply.status_code}){hint}")
        return body


def chosen(items: list[Item], words: str, id: str | None = None) -> Item:
    """The one with that id, or else the first that lies under a concept. A search also finds longer names."""
    if id:
        fitting = [item for item in items if item.id == id.upper()]
    else:
        fitting = [item for item in items if item.label.casefold() == words.casefold()] or items
    if not fitting:
        raise EarwitnessError(f"Wikidata finds no item {f'{id} ' if id else ''}for '{words}'")
    return max(fitting, key=lambda item: bool(item.parent))


def _item(id: str, entity: _Entity) -> Item:
    about = dict(entity.descriptions).get("en", _Text(value="")).value
    words = {language: word for language in LANGUAGES if (word := entity.label(language))}
    return Item(id, entity.label("en", "mul") or id, about, words)


def _climbed(ways: list[Way], entities: dict[str, _Entity]) -> list[Way]:
    """One way to each item that is a level higher."""
    known = (way for way in ways if way[-1] in entities)
    return list({up: (*way, up) for way in known for up in entities[way[-1]].values(*ABOVE)}.values())


def _placed(item: Item, ways: list[Way], entities: dict[str, _Entity], ontology: Ontology) -> Item:
    """Under the narrowest concept that a way ends in, by its id or else by its name."""
    reached = []
    for way in (way for way in ways if way[-1] in entities):
        names = tuple(entities[id].label("en", "mul") or id for id in way[1:])
        same = [ontology.ids[id] for id in entities[way[-1]].values(FREEBASE_ID) if id in ontology.ids]
        for label in (same or concepts_named(names[-1], ontology))[:1]:
            reached.append(replace(item, parent=label, through=names))
    return max(reached, key=lambda one: len(ontology.lineage(str(one.parent))), default=item)


def retry_after(header: str) -> float:
    """The header holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    return mktime_tz(date) - time.time() if (date := parsedate_tz(header)) else USUAL_WAIT
