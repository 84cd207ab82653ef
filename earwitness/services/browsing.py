"""Browse a library: its scenes as cards, narrowed by words, concept, use case, origin and date."""

from pathlib import PurePath

from pydantic import Field
from sqlalchemy import Connection

from earwitness.audio.spans import join
from earwitness.audio.units import STEPS_PER_SECOND
from earwitness.library import browsing, finding
from earwitness.library.browsing import Entry, Sort
from earwitness.library.finding import Condition, Search
from earwitness.library.found import Found
from earwitness.library.scenes import at_origin
from earwitness.scene.nodes import Kind, Node, Source
from earwitness.services.archive import Archive
from earwitness.services.searching import Reader, Request, parse_moment
from earwitness.services.server.messages import Page, Paging, Summary, Words

RESOLUTION = 200  # parts of a small timeline; a shorter gap would not show
HITS = 3  # on a card


class Filters(Paging):
    text: Words = Field("", description="As in a search. It is also looked for in file names.")
    concept: Words | None = Field(None, description="With all that are narrower.")
    use_case: Words | None = None
    place: Words | None = None
    device: Words | None = None
    since: Words | None = Field(None, description="A local date or time, as is `until`.")
    until: Words | None = None
    sort: Sort = "added"
    rising: bool = Field(False, description="The earliest, shortest or least novel first, and A before Z.")


class Lane(Node):
    name: str
    kind: Kind
    spans: list[tuple[float, float]] = Field(description="Its events, joined where they nearly touch.")


class Card(Summary):
    novelty: float | None
    lanes: list[Lane]
    hits: list[Found] = Field(description="The first that the words, the concept or the use case find.")


class Cards(Page[Card]):
    reading: str = Field(description="How the words were understood.")


def browse(archive: Archive, filters: Filters) -> Cards:
    since, until = (parse_moment(one) if one else None for one in (filters.since, filters.until))
    conditions = [*at_origin(filters.place, filters.device), *browsing.recorded(since, until)]
    with archive.database.reading() as connection:
        searches, reading = _searches(archive, connection, filters)
        conditions += [condition for _, condition in searches]
        entries, total = browsing.page(
            connection, conditions, filters.sort, filters.rising, filters.offset, filters.limit
        )
        cards = [
            _card(one, finding.first_in(connection, searches[0][0], one.number, HITS) if searches else [])
            for one in entries
        ]
    return Cards(items=cards, total=total, reading=reading)


def _searches(
    archive: Archive, connection: Connection, filters: Filters
) -> tuple[list[tuple[Search, Condition]], str]:
    """Each narrows the list by itself. Without any, the ontology is not even loaded."""
    if not (filters.text.strip() or filters.concept or filters.use_case):
        return [], ""
    reader, found = Reader(archive, connection), []
    if filters.text.strip():
        search = reader.read(Request(filters.text))
        found.append((search, browsing.with_hits(search) | browsing.called(filters.text)))
    reading = reader.reading
    others = [Search(reader.concept(filters.concept))] if filters.concept else []
    others += [reader.read(Request(use_case=filters.use_case))] if filters.use_case else []
    return [*found, *((search, browsing.with_hits(search)) for search in others)], reading


def _card(entry: Entry, hits: list[Found]) -> Card:
    scene, names = entry.scene, entry.scene.names()
    return Card(
        recording=scene.recording.model_copy(update={"levels": None}),
        name=PurePath(scene.recording.path).name,
        description=scene.description,
        depth=scene.depth,
        labels=list(dict.fromkeys(scene.labels)),
        novelty=entry.novelty,
        lanes=[_lane(source, names[source.id], scene.recording.duration) for source in scene.sources],
        hits=hits,
    )


def _lane(source: Source, name: str, duration: float) -> Lane:
    spans = join(source.spans, int(duration * STEPS_PER_SECOND / RESOLUTION))
    seconds = [(start / STEPS_PER_SECOND, end / STEPS_PER_SECOND) for start, end in spans]
    return Lane(name=name, kind=source.kind, spans=seconds)
