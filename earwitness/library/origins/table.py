"""Read a user's table of origins: a row for each recording, folder or pattern."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TypeVar

from earwitness.errors import EarwitnessError
from earwitness.library.origins.cells import joined, parse_degrees, parse_start, settled_order
from earwitness.library.origins.clues import Clues, merge
from earwitness.library.origins.matching import match
from earwitness.library.origins.zones import parse_zone, tzinfo_of
from earwitness.library.tables import read_table

__all__ = ["match", "read_origins"]

COLUMNS = {
    "file": ["path", "file path", "filename", "recording", "files", "pattern", "folder"],
    "start": [
        "started_at",
        "datetime",
        "start datetime",
        "timestamp",
        "start utc",
        "datetime utc",
        "timestamp utc",
    ],
    "date": ["start date", "date utc"],
    "time": ["start time", "time utc", "start time utc"],
    "zone": ["timezone", "tz", "utc offset"],
    "place": ["site", "site name", "location", "site id", "station"],
    "latitude": ["lat", "decimal latitude"],
    "longitude": ["lon", "long", "lng", "decimal longitude"],
    "device": ["recorder", "device id", "recorder id"],
}
MISSING = {"na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?"}  # as R, pandas and people write it
ZONE_IN_HEADING = re.compile(
    r"(?i:(?:UTC|GMT)(?: ?[+-][\d:]+)?)|(?<=\()(?:[A-Z]{2,3}T|[A-Z][a-z]+/[\w/]{4,})(?=\))"
)

Value = TypeVar("Value")


def read_origins(path: Path, *, day_first: bool | None = None) -> dict[str, Clues]:
    """By the text of the file column. Without `day_first`, the table's own dates must show their order."""
    rows = read_table(path, COLUMNS, ["file"])
    if not rows or len(rows[0].headings) < 2:
        raise EarwitnessError(f"{path}: holds no rows with a start, zone, place, position or device")
    filled = [
        {name: "" if text.lower() in MISSING else text for name, text in row.cells.items()} for row in rows
    ]
    for cells in filled:
        cells["start"] = joined(cells["date"], cells["start"] or cells["time"])
    if day_first is None:
        day_first = settled_order(cells["start"] for cells in filled)
    origins: dict[str, Clues] = {}
    lines: dict[str, int] = {}
    zone = _zone_of(path, rows[0].headings)
    for row, cells in zip(rows, filled, strict=True):
        try:
            if not any(cells[name] for name in COLUMNS if name != "file"):  # such as a note under the table
                continue
            if not (key := row.cells["file"]):
                raise EarwitnessError("names no file; fill that in, or delete the row")
            clues = _clues(cells, day_first, zone)
            if (earlier := origins.get(key)) and merge([earlier, clues]) != merge([clues, earlier]):
                raise EarwitnessError(f"contradicts line {lines[key]} on {key!r}; keep one of them")
        except EarwitnessError as error:
            raise EarwitnessError(f"{path}, line {row.line}: {error}") from None
        origins[key] = merge([earlier, clues]) if earlier else clues
        lines.setdefault(key, row.line)
    return origins


def _zone_of(path: Path, headings: Mapping[str, str]) -> tzinfo | None:
    """The zone in which the starts are written, under a heading such as "Start (UTC)"."""
    found = ZONE_IN_HEADING.search(" ".join(headings.get(name, "") for name in ("start", "time", "date")))
    try:
        return tzinfo_of(found[0]) if found else None
    except EarwitnessError as error:
        raise EarwitnessError(f"{path}, in the header: {error}") from None


def _clues(cells: Mapping[str, str], day_first: bool | None, zone: tzinfo | None) -> Clues:
    def read(name: str, parse: Callable[[str], Value]) -> Value | None:
        try:
            return parse(cells[name]) if cells[name] else None
        except ValueError as error:
            raise EarwitnessError(f"the {name} {cells[name]!r} {error}") from None

    if bool(cells["latitude"]) != bool(cells["longitude"]):
        raise EarwitnessError("has half a position; give both latitude and longitude")
    start: datetime | None = read("start", partial(parse_start, day_first=day_first))
    return Clues(
        started_at=start and start.replace(tzinfo=start.tzinfo or zone),
        zone=read("zone", parse_zone),
        place=" ".join(cells["place"].split()) or None,
        latitude=read("latitude", partial(parse_degrees, hemispheres="NS", limit=90)),
        longitude=read("longitude", partial(parse_degrees, hemispheres="EW", limit=180)),
        device=" ".join(cells["device"].split()) or None,
    )
