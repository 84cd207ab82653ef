"""Tell whether a file ends before or after its header says. FFmpeg reads either without complaint."""

import re
from pathlib import Path

import av
from av.container import InputContainer

DECLARE_DURATION = {"caf", "aiff", "flac", "matroska", "mov", "wv"}  # the rest estimate it
SLACK = 0.5  # seconds; encoder delay and padding stay well below this
UNKNOWN_SIZES = range(0x7FF00000, 0x80100000), range(0xFFF00000, 0x100000000)  # written to pipes
LARGEST_OGG_PAGE = 65307
PADDING = 4096  # bytes after a WAV file's end; copying by blocks may leave so many
TAG = re.compile(rb"ID3[\2-\4]|APETAGEX|RIFF")
ASF_HEADER, ASF_PROPERTIES = bytes.fromhex("3026b275"), bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_cut_short(path: Path, container: InputContainer, reached: float, last_is_partial: bool) -> bool:
    """`reached` is the end of the last packet, in seconds."""
    kind = container.format.name.split(",")[0]
    if kind in ("wav", "w64"):
        return last_is_partial and _declared_size(path) > path.stat().st_size
    if kind in ("asf", "avi"):
        return _declared_size(path) > path.stat().st_size
    if kind == "caf" and last_is_partial:
        return True
    if kind == "ogg":
        return _ends_inside_a_page(path)
    has_xing_header = kind == "mp3" and bool(container.start_time)  # only that header gives an encoder delay
    if container.duration and (kind in DECLARE_DURATION or has_xing_header):
        declared = container.duration / av.time_base
        return reached < declared - min(SLACK, declared / 4)
    return False


def outlasts_its_header(path: Path) -> bool:
    """As a WAV file does whose recorder lost power, or that passed the 4 GB which its header can count."""
    size, declared = path.stat().st_size, _declared_size(path)
    with path.open("rb") as file:
        if file.read(12)[8:] != b"WAVE" or not 0 < declared < size - PADDING:
            return False
        file.seek(declared + 8 + declared % 2)
        after = file.read(8)
    is_chunk = re.fullmatch(rb"[\w ]{4}", after[:4]) and int.from_bytes(after[4:], "little") < size - declared
    return not (is_chunk or TAG.match(after))


def _declared_size(path: Path) -> int:
    with path.open("rb") as file:
        header = file.read(4096)
    if header[:4] in (b"RF64", b"BW64"):
        return int.from_bytes(header[20:28], "little")
    if header[:4] == ASF_HEADER:
        return int.from_bytes(header.partition(ASF_PROPERTIES)[2][24:32], "little")
    if header[:4] == b"riff":  # Wave64
        return int.from_bytes(header[16:24], "little")
    size = int.from_bytes(header[4:8], "big" if header[:4] == b"RIFX" else "little")
    return 0 if any(size in unknown for unknown in UNKNOWN_SIZES) else size


def _ends_inside_a_page(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - LARGEST_OGG_PAGE))
        _, found, page = file.read().rpartition(b"OggS\0")
    # After its mark, a page has 21 bytes of header, a count of segments, their sizes, and the segments.
    return bool(found) and (len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]))
