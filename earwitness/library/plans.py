"""What a crawl is asked to do, the steps that it may take, and how it stands. This loads no database."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from earwitness.scene.nodes import Node

Licences = Literal["open", "noncommercial", "any"]
StepState = Literal["waiting", "visited", "kept", "dropped", "failed"]
KEEP, MOST_KEPT = 20, 10_000  # clips
TRIES = 5  # downloads for each clip that is to be kept, unless told otherwise
MEGABYTES = 2000  # that a crawl may download, unless told otherwise
CRAWLERS, MOST_CRAWLERS = 3, 32  # one asks, one downloads and one listens
LONGEST_TEXT, LONGEST_TAG, MOST_TAGS = 500, 60, 24


def _line(text: object) -> object:
    """Strangers' text becomes one line of bounded length, with no control characters."""
    if not isinstance(text, str):
        return text
    return " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * LONGEST_TEXT]).split())[
        :LONGEST_TEXT
    ]


def _link(url: str) -> str:
    """Pages link to it, so a script is no address."""
    return url if re.fullmatch(r"(?i)(https?|file)://.{1,4000}", url) and url.isprintable() else ""


def _tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    """Bare words, which no service's query syntax takes for anything else."""
    bare = (" ".join(re.findall(r"[^\W_]+", tag.casefold())) for tag in tags)
    return tuple(dict.fromkeys(tag for tag in bare if 1 < len(tag) <= LONGEST_TAG))[:MOST_TAGS]


Line = Annotated[str, BeforeValidator(_line)]
Link = Annotated[str, AfterValidator(_link)]


class Credit(Node):
    source: Line
    url: Link = Field(description="Its page or, in a feed or a folder, its file.")
    title: Line = ""
    author: Line = ""
    licence: Line = Field("", description="Empty if none is stated.")
    licence_url: Link = ""
    wishes: Line = Field("", description="The author's, on training generative models.")
    tags: Annotated[tuple[str, ...], AfterValidator(_tags)] = ()


class Find(Credit):
    scene: str = Field(pattern=r"^[0-9a-f]{64}$", description="The id of the clip's recording and scene.")
    start: float = Field(description="Seconds into the original, as is `end`.")
    end: float
    novelty: float = Field(ge=0, le=1)


class Listing(Node):
    """A recording that a source offers."""

    credit: Credit
    file: str = ""  # its address; empty if the source must be asked for it
    like: str = ""  # by which the source finds related ones; empty if it cannot


class Step(Node):
    """A node of the crawl's graph. All but a clip list recordings, a page at a time."""

    kind: Literal["query", "tag", "related", "clip"]
    source: int  # its place in the plan
    words: str = ""
    listing: Listing | None = None  # of a clip, or of what the related ones are like
    cursor: str | None = ""  # of the next page; None once there is none, or the clip has been tried
    state: StepState = "waiting"
    links: tuple[str, ...] = ()  # the keys of the steps that it has led to
    reward: float | None = None
    note: Line = ""  # why it failed or was dropped

    @property
    def key(self) -> str:
        return f"{self.source} {self.kind} {self.listing.credit.url if self.listing else self.words}"

    @property
    def label(self) -> str:
        if not self.listing:
            return self.words or "everything"
        return "like " * (self.kind == "related") + (self.listing.credit.title or self.listing.credit.url)


class Plan(Node):
    sources: tuple[str, ...] = Field(min_length=1)  # services' names, feeds' addresses and folders
    query: Line = ""
    concept: str | None = None  # the label that the finds are to teach
    parent: str | None = None
    keep: int = Field(KEEP, ge=1, le=MOST_KEPT)
    downloads: int = Field(TRIES * KEEP, ge=1, le=TRIES * MOST_KEPT)
    megabytes: float = Field(MEGABYTES, gt=0, allow_inf_nan=False)
    least_novelty: float = Field(0, ge=0, le=1)
    licences: Licences = "open"
    wander: bool = True  # beyond what the query itself finds


class Tally(Node):
    kept: int = 0
    downloaded: int = 0  # the failed ones too
    failed: int = 0
    duplicates: int = 0
    weeded: int = Field(0, description="Clips that were not the sound that was to be learnt.")
    taught: int = Field(0, description="Examples, with those that earlier crawls had kept.")
    unlicensed: int = Field(0, description="Listings that were left out for their licence.")
    pages: int = 0
    size: int = Field(0, description="Bytes downloaded.")


class Crawl(Plan, Tally):
    id: int
    source: str = Field(description="The sources, in one line.")
    state: Literal["running", "stopped", "done", "failed"]
    reason: str = Field(description="Why it ended.")
    started_at: datetime

    @property
    def plan(self) -> Plan:
        return Plan(**self.model_dump(include=set(Plan.model_fields)))
