"""Time zones by name: IANA's, or a fixed offset written as UTC+02:00."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from earwitness.errors import EarwitnessError

# The sign may be missing, and the minutes a fraction, as a spreadsheet turns +5.5 into a number.
OFFSET = re.compile(r"(?:utc|gmt)?([+-]?)(0?\d|1[0-4])(?::?([0-5]\d)|[.,](0|25|5|75))?")


def parse_zone(text: str) -> str:
    """The usual spelling of a zone that a person typed."""
    plain = text.strip().casefold().replace("\N{MINUS SIGN}", "-")
    if found := OFFSET.fullmatch(plain.replace(" ", "")):
        sign, hours, minutes, fraction = found.groups("0")
        offset = timedelta(hours=float(f"{hours}.{fraction}"), minutes=int(minutes))
        return str(timezone(-offset if sign == "-" else offset))
    if name := _names().get(plain.replace(" ", "_")):
        return name
    raise EarwitnessError(f"{text!r} is no time zone; give a name such as Europe/Berlin, or UTC+2")


@cache
def tzinfo_of(zone: str) -> tzinfo:
    name = parse_zone(zone)
    if found := OFFSET.fullmatch(name.casefold()):
        return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3])))
    return ZoneInfo(name)


@cache
def _names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}} | {"z": "UTC"}
