"""What one source says of a recording's origin, and the origin that several sources add up to."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from pydantic import Field

from earwitness.errors import EarwitnessError
from earwitness.library.origins.zones import parse_zone, tzinfo_of
from earwitness.scene.nodes import Node, Origin

__all__ = ["Clues", "clock", "merge", "parse_zone", "resolve", "tzinfo_of"]


class Clues(Node):
    started_at: datetime | None = None  # naive where the source gives no zone
    zone: str | None = None
    place: str | None = None
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    device: str | None = None


def merge(clues: Sequence[Clues]) -> Clues:
    """Each field from the first that has it."""
    if len(clues) == 1:
        return clues[0]
    return Clues(**{name: value for one in reversed(clues) for name, value in one if value is not None})


def resolve(clues: Sequence[Clues], zone: str | None) -> Origin:
    """Earlier clues win. `zone` is the library's, for recordings whose clues name none."""
    known = merge(clues)
    rest = known.model_dump(exclude={"started_at", "zone"})
    if not (start := known.started_at):
        return Origin(**rest)
    local = tzinfo_of(name) if (name := known.zone or zone) else start.tzinfo or _machine_zone()
    if not start.tzinfo:
        start = start.replace(tzinfo=local)
    return Origin(started_at=_on_clock(start, local), zone=getattr(local, "key", None), **rest)


def clock(origin: Origin, seconds: float) -> datetime | None:
    """The local time, that many seconds into the recording."""
    if not (start := origin.started_at):
        return None
    moment = start.astimezone(UTC) + timedelta(seconds=seconds)
    return _on_clock(moment, tzinfo_of(origin.zone) if origin.zone else start.tzinfo)


def _on_clock(moment: datetime, zone: tzinfo | None) -> datetime:
    """With a fixed offset, as Python compares and subtracts times that share a zone by their clock faces."""
    local = moment.astimezone(UTC).astimezone(zone)
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()), fold=0)


def _machine_zone() -> tzinfo | None:
    """None where the system's rules have no name. `astimezone` then applies them."""
    from tzlocal import get_localzone_name

    try:
        return tzinfo_of(get_localzone_name() or "")
    except (EarwitnessError, LookupError, ValueError):
        return None
