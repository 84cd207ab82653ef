"""Read dates and degrees as people type them. Each `ValueError` says how to mend the value."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo

from earwitness.library.origins.zones import tzinfo_of

YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?")
TIME = re.compile(
    r"(\d\d?(?:[:.h]\d\d){1,2}|\d{4}|\d{6}|\d\d?(?= ?[ap]))(\.\d{1,3})?( ?[a-z]\S*| ?[+-][\d:]+)?",
    re.IGNORECASE,
)
DOTTED_TIME = re.compile(r"(?:(?<=[-/.]\d\d[ T])|(?<=\d{4} ))\d\d?(\.\d\d){1,2}(?![\d.])")  # after a date
YEARS = range(1860, 2200)  # from the first recording of a sound
NUMBER = r"(\d+(?:\.\d*)?(?:E[+-]?\d+)?|\.\d+)"
DEGREES = re.compile(
    rf"([+-]?){NUMBER}(?:[°º :]+{NUMBER}(?:['\u2032\u2019 :]+{NUMBER})?)?[°º'\"\u2032\u2033\u2019\u201d ]*"
)


def joined(day: str, time: str) -> str:
    """One text from a row's date and its time, of which either may hold the whole start."""
    if not (day and (found := TIME.fullmatch(time))):
        return DOTTED_TIME.sub(lambda dotted: dotted[0].replace(".", ":"), time or day)
    day = re.sub(r"[T ]00:00(:00)?$", "", day)
    return f"{day} {re.sub('[.h]', ':', found[1])}{found[2] or ''}{found[3] or ''}"


def settled_order(texts: Iterable[str]) -> bool | None:
    """Whether days come first, by the first date that can be read one way only."""
    for found in filter(None, map(YEAR_LAST.search, texts)):
        if int(found[1]) <= 12 < int(found[3]):
            return False
        if int(found[3]) <= 12 < int(found[1]) and len(found[4]) == 4:  # 24/05/01 may start with its year
            return True
    return None


def parse_start(text: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    if found := YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), found[4]
        if day_first is None and first != second:
            raise ValueError("leaves the order of day and month open; pass --day-first or --month-first")
        day, month = (first, second) if day_first else (second, first)
        if month > 12:
            order = "day" if day_first else "month"
            raise ValueError(f"is no date with the {order} first, as the table's dates are read; correct it")
        year = year if len(year) == 4 else str(parser.parserinfo().convertyear(int(year)))
        text = f"{text[: found.start()]}{year}-{month:02}-{day:02}{text[found.end() :]}"
    # dateutil takes UTC+2 to be west of Greenwich, as POSIX does.
    text = re.sub(r"(?i)(UTC|GMT) ?(?=[+-])", "", text.replace("_", " "))
    try:
        if ISO.fullmatch(text):  # a hundred times as fast
            start = other = datetime.fromisoformat(text)
        else:  # what the text lacks comes from the default, so two defaults show it
            defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)
            start, other = (parser.parse(text, default=one, tzinfos=_zone) for one in defaults)
        guessed = str(start.year) not in text and start.strftime("%b").lower() not in text.lower()  # 010224
        if guessed or start.year not in YEARS or start.date() != other.date():
            raise ValueError
    except (ValueError, ArithmeticError):
        raise ValueError("is no date and time; write it as 2024-05-31 22:00:00") from None
    if start != other:
        raise ValueError("has no time of day; add one, or leave the cell empty")
    return start


def parse_degrees(text: str, hemispheres: str, limit: int) -> float:
    """Decimal, or with minutes and seconds. `hemispheres` is the positive letter, then the negative."""
    plain = text.upper().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    number = plain.strip(f"{hemispheres} ")
    if found := DEGREES.fullmatch(number):
        degrees, minutes, seconds = map(float, found.groups("0")[1:])
        value = degrees + minutes / 60 + seconds / 3600
        if value <= limit and max(minutes, seconds) < 60:
            negative = found[1] == "-" or hemispheres[1] in plain
            return -value if negative else value
    raise ValueError(f"is no angle from -{limit} to {limit}; write it in degrees, as -12.345")


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    return tzinfo_of(name) if name else None
