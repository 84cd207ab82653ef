"""The clues in a WAV file's chunks: GUANO, Wildlife Acoustics' wamd, bext and iXML."""

import struct
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

from earwitness.library.origins.clues import Clues
from earwitness.library.origins.stamps import clues_of, device_name

WANTED = {b"ds64", b"guan", b"wamd", b"bext", b"iXML"}
LARGEST_CHUNK = 2**20  # bytes that are read of one; recorders write a few thousand
MOST_CHUNKS = 64  # recorders write about ten, and the zeros of a damaged file read as endless empty ones
SIZE_IN_DS64 = 0xFFFFFFFF
WAMD_MODEL, WAMD_SERIAL, WAMD_TIME, WAMD_POSITION = 1, 2, 5, 6


def read_chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """The wanted chunks by their ids, from before and after the samples. Empty for other formats."""
    header, chunks = file.read(12), dict[bytes, bytes]()
    if header[:4] not in (b"RIFF", b"RF64", b"BW64") or header[8:] != b"WAVE":
        return chunks
    place, end = len(header), file.seek(0, 2)
    for _ in range(MOST_CHUNKS):
        if place + 8 > end:
            break
        file.seek(place)
        head = file.read(9)
        if head[0] == 0 and len(head) == 9:  # the pad after an odd size, which some writers leave out
            head, place = head[1:], place + 1
        name, size = head[:4], int.from_bytes(head[4:8], "little")
        if name == b"data" and size == SIZE_IN_DS64 and b"ds64" in chunks:
            size = int.from_bytes(chunks[b"ds64"][8:16], "little")
        if name in WANTED and name not in chunks and place + 8 + size <= end:  # a cut value would mislead
            file.seek(place + 8)
            chunks[name] = file.read(min(size, LARGEST_CHUNK))
        place += 8 + size
    return chunks


def from_guano(chunk: bytes) -> Clues:
    lines = (line.partition(":") for line in chunk.decode(errors="replace").split("\n"))
    fields = {key.strip(): value.strip(" \t\r\0") for key, _, value in lines}
    return clues_of(
        start=fields.get("Timestamp", ""),
        position=fields.get("Loc Position", ""),
        place=fields.get("Site Name", ""),
        device=device_name(*(fields.get(key, "") for key in ("Make", "Model", "Serial"))),
    )


def from_wamd(chunk: bytes) -> Clues:
    """A run of fields, each a 16-bit id, a 32-bit size and a value."""
    fields, place = {}, 0
    while place + 6 <= len(chunk):
        key, size = struct.unpack_from("<HI", chunk, place)
        place += 6 + size
        fields[key] = _text(chunk[place - size : place]) if place <= len(chunk) else ""
    return clues_of(
        start=fields.get(WAMD_TIME, ""),
        position=fields.get(WAMD_POSITION, "").partition(",")[2],  # after the datum
        device=device_name("", fields.get(WAMD_MODEL, ""), fields.get(WAMD_SERIAL, "")),
    )


def from_bext(chunk: bytes) -> Clues:
    """The time reference goes unused: it is a timecode, which need not be the time of day."""
    originator, day, time = _text(chunk[256:288]), _text(chunk[320:330]), _text(chunk[330:338])
    return clues_of(start=f"{day} {time}", device=originator)


def from_ixml(chunk: bytes) -> Clues:
    try:
        root = ElementTree.fromstring(_text(chunk), forbid_dtd=True)
    except (ParseError, ValueError):
        return Clues()
    return clues_of(
        start=" ".join(
            root.findtext(f"BEXT/BWF_ORIGINATION_{part}", "").strip() for part in ("DATE", "TIME")
        ),
        position=root.findtext("LOCATION/LOCATION_GPS", ""),
        place=root.findtext("LOCATION/LOCATION_NAME", ""),
        device=root.findtext("BEXT/BWF_ORIGINATOR", ""),
    )


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace").strip()
