"""The clues in the names that recorders give their files."""

import re
from datetime import UTC, datetime
from pathlib import PurePath

from earwitness.library.origins.clues import Clues
from earwitness.library.origins.stamps import clues_of

DATED = re.compile(
    r"(?<!\d)(?P<day>(?:19|20)\d\d(?P<dash>[-_.]?)\d\d(?P=dash)\d\d)(?:[-_T$ ]| at |_at_)?"
    r"(?P<time>\d\d(?P<colon>[-_.:]?)\d\d(?P=colon)\d\d|\d\dh\d\dm\d\d)(?:\d{3})?(?!\d| ?[AP]M\b)"
    r"(?P<offset>Z(?![a-z])|[-_ ]?UTC(?![-+a-z])|\+[01]\d[03-4][05](?!\d))?",
    re.IGNORECASE,
)
WEST = re.compile(r"T\d{6}(-[01]\d[03-4][05])(?!\d)")  # outside ISO 8601, a dash and digits is a counter
HEX = re.compile(r"(?=.*[A-F])[0-9A-F]{8}")  # digits alone, or lower case, are likelier a count or a hash
FIRST_AUDIOMOTH = datetime(2016, 1, 1, tzinfo=UTC)
AUDIOMOTH_PREFIX = re.compile(r"([0-9A-F]{16})_")
# A third-generation Song Meter marks the channels after the prefix: _0+1_, __0__ or _-0-_.
SONG_METER_PREFIX = re.compile(r"(?P<marked>.+?)_(?:0\+1|[-_][01][-_])_|(?P<plain>[A-Z0-9-]{1,12})_")
FIELD_SUFFIXES = {".wav", ".flac"}  # what field recorders write, and what archives pack it into
NO_DEVICES = {"AUD", "AUDIO", "CALL", "MIC", "REC", "RECORD", "RECORDING", "VID", "VOICE"}


def from_name(path: PurePath) -> Clues:
    """Only a whole date, year first, with a time to the second counts."""
    if HEX.fullmatch(path.stem) and path.suffix.lower() in FIELD_SUFFIXES:
        start = datetime.fromtimestamp(int(path.stem, 16), UTC)
        return Clues(started_at=start if FIRST_AUDIOMOTH <= start <= datetime.now(UTC) else None)
    if not (found := DATED.search(path.stem)):
        return Clues()
    prefix, offset = path.stem[: found.start()], found["offset"] or ""
    if west := WEST.match(path.stem, found.end("day")):
        offset = west[1]
    elif offset[-1:].isalpha() or prefix == "PXL_":  # Pixel phones name their files in UTC
        offset = "Z"
    stamp = f"{found['day']} {re.sub('[^0-9]', '', found['time'])}{offset}"
    return clues_of(start=stamp, device=_device(prefix) if path.suffix.lower() in FIELD_SUFFIXES else "")


def _device(prefix: str) -> str:
    if found := AUDIOMOTH_PREFIX.fullmatch(prefix):
        return f"AudioMoth {found[1]}"
    found = SONG_METER_PREFIX.fullmatch(prefix)
    return found["marked"] or found["plain"] if found and found["plain"] not in NO_DEVICES else ""
