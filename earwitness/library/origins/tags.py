"""The clues in a container's ordinary tags: RIFF INFO, MP4, ID3, Vorbis comments and the like."""

import re
from collections import defaultdict
from datetime import time, timedelta
from pathlib import Path

from earwitness.library.origins.clues import Clues, merge
from earwitness.library.origins.stamps import clues_of, device_name

# No decoder may open and hardly a packet is probed. The whitelist keeps playlists off the network.
HEADERS_ONLY = {"codec_whitelist": "none", "probesize": "32", "protocol_whitelist": "file"}
AUDIOMOTH_TIME = re.compile(r"Recorded at (\S+) (\d\d)/(\d\d)/(\d{4}) \(UTC([^)]*)\)")
AUDIOMOTH_UNIT = re.compile(r"AudioMoth [0-9A-F]{16}")
APPLE = "com.apple.quicktime."
LONGEST_TAKE = 7 * 86400  # seconds; only a damaged header declares more


def from_tags(path: Path) -> tuple[Clues, Clues]:
    """What the recorder is known to have written, and what any program since may have."""
    tags, seconds = _read(path)
    phone = clues_of(
        start=tags[f"{APPLE}creationdate"],
        position=tags[f"{APPLE}location.iso6709"],
        place=tags[f"{APPLE}location.name"],
        device=device_name(
            tags[f"{APPLE}make"] or tags["com.android.manufacturer"],
            tags[f"{APPLE}model"] or tags["com.android.model"],
        ),
    )
    located = clues_of(position=tags["location"], device=device_name(tags["make"], tags["model"]))
    named = clues_of(place=tags["location"] if re.match(r"[^\W\d]", tags["location"]) else "")
    return merge([_audiomoth(tags), phone]), merge([located, named, _dated(tags, seconds)])


def _read(path: Path) -> tuple[defaultdict[str, str], float]:
    """The tags by their names in lower case, and the duration that the header declares."""
    import av

    try:
        with av.open(str(path.absolute()), options=HEADERS_ONLY) as container:
            holders = [*(stream.metadata for stream in container.streams.audio[:1]), container.metadata]
            tags = {key.lower(): value for holder in holders for key, value in holder.items()}
            return defaultdict(str, tags), (container.duration or 0) / av.time_base
    except (av.FFmpegError, OSError, ValueError):
        return defaultdict(str), 0


def _audiomoth(tags: defaultdict[str, str]) -> Clues:
    stamp = AUDIOMOTH_TIME.match(tags["comment"])
    unit = AUDIOMOTH_UNIT.search(f"{tags['artist']} {tags['comment']}")
    return clues_of(
        start=f"{stamp[4]}-{stamp[3]}-{stamp[2]} {stamp[1]}{stamp[5] or 'Z'}" if stamp else "",
        device=unit[0] if unit else "",
    )


def _dated(tags: defaultdict[str, str], seconds: float) -> Clues:
    if tags["album"] and tags["artist"]:  # a song's dates are those of its release and its encoding
        return Clues()
    dated, created = (clues_of(start=tags[key]).started_at for key in ("date", "creation_time"))
    if dated and dated.time() != time():  # midnight is a bare date, filled up
        return Clues(started_at=dated)
    if created and tags["com.android.version"]:  # Android stamps a file as it closes it
        return Clues(started_at=created - timedelta(seconds=seconds) if 0 < seconds < LONGEST_TAKE else None)
    return Clues(started_at=created)
