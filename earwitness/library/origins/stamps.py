"""Make clues of the text that devices write, without what is malformed or a mere default."""

import re
from datetime import date, datetime, timedelta, timezone

from earwitness.library.origins.clues import Clues

YEARS = range(1971, 2100)  # a zero or an unset clock gives 1904 or 1970
UNSET_DAYS = {date(1980, 1, 1), date(2000, 1, 1), date(2001, 1, 1)}  # day one of FAT, clock chips, Matroska
LONGEST_TEXT = 200  # characters; more than any name of a place or a device

STAMP = re.compile(
    r"(\d{4})\D?(\d\d)\D?(\d\d)[T _](\d\d)\D?(\d\d)(?:[-:._ ]?(\d\d)(\.\d+)?)?"
    r" ?(?:(Z|UTC)|([+-])(\d\d?)(?::?([ \d]\d))?)?(?:;.*)?"  # FFmpeg joins repeated tags with a semicolon
)
POSITION = re.compile(
    r"([+-]?\d{1,2}(?:\.\d+)?)(?:[ ,]*([NS]))?(?:[ ,]+|(?=[+-]))"
    r"([+-]?\d{1,3}(?:\.\d+)?)(?![\d.])(?:[ ,]*([EW]))?"
)


def clues_of(*, start: str = "", position: str = "", place: str = "", device: str = "") -> Clues:
    latitude, longitude = _position(position)
    return Clues(
        started_at=_moment(start),
        latitude=latitude,
        longitude=longitude,
        place=_text(place),
        device=_text(device),
    )


def device_name(make: str, model: str, serial: str = "") -> str:
    """A unit with a serial number goes without its make, which not all of its sources give."""
    return f"{model or make} {serial}" if serial or model.startswith(make) else f"{make} {model}"


def _moment(text: str) -> datetime | None:
    """Year first and to the minute at least. Devices stray from ISO 8601 in their separators and offsets."""
    if not (found := STAMP.fullmatch(text.strip())):
        return None
    year, month, day, hour, minute, second = map(int, found.groups("0")[:6])
    fraction, utc, sign, hours, minutes = found.groups("")[6:]
    offset = int(f"{sign}1") * timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        moment = datetime(
            year, month, day, hour, minute, second, 0, timezone(offset) if utc or sign else None
        )
    except ValueError:
        return None
    if year not in YEARS or moment.date() in UNSET_DAYS:
        return None
    return moment + timedelta(seconds=float(fraction or 0))


def _position(text: str) -> tuple[float, float] | tuple[None, None]:
    """Decimal degrees, with signs or hemispheres. A receiver without a fix writes two zeros."""
    if found := POSITION.match(text.strip()):
        latitude = -abs(float(found[1])) if found[2] == "S" else float(found[1])
        longitude = -abs(float(found[3])) if found[4] == "W" else float(found[3])
        if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    return None, None


def _text(text: str) -> str | None:
    printable = "".join(char if char.isprintable() else " " for char in text.strip()[:LONGEST_TEXT])
    return " ".join(printable.split()) or None
