"""A span of a recording, as users write it: yard.wav@1:02-1:05.5."""

import os
import re

TIME = r"(?:\d+:){0,2}\d+(?:[.,]\d+)?"
SPAN = re.compile(rf"(.+)@({TIME})-({TIME})", re.S)


def split_span(text: str) -> tuple[str, float, float | None]:
    """The name, the start and any end, in seconds. A file that is really called so is taken whole."""
    if not os.path.lexists(text) and (parts := SPAN.fullmatch(text)):
        return parts[1], _seconds(parts[2]), _seconds(parts[3])
    return text, 0, None


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))
