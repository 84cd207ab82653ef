import struct
import subprocess
import sys
from datetime import datetime

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.library.origins.clues import Clues, clock, resolve
from earwitness.library.origins.files import read_clues
from tests.builders import said, tone

at = datetime.fromisoformat
MOTH = "AudioMoth 24F319055FDF2F5B"


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


FORMAT = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16))


def wav(before=b"", after=b""):
    return chunk(b"RIFF", b"WAVE" + FORMAT + before + chunk(b"data", bytes(1600)) + after)


def bext(stamp):
    return chunk(b"bext", struct.pack("256s32s32s18s264x", b"take", b"ZOOM F6", b"", stamp))


def info(comment, artist=MOTH):
    tags = chunk(b"ICMT", comment.encode("latin-1") + b"\0") + chunk(b"IART", artist.encode() + b"\0")
    return chunk(b"LIST", b"INFO" + tags)


def wamd(position):
    fields = {
        0: b"\1\0",
        1: b"SM4",
        2: b"S4A01234",
        0xFFFF: b"\0",
        5: b"2024-05-31 22:00:00-4:00",
        6: position,
    }
    return chunk(b"wamd", b"".join(struct.pack("<HI", key, len(one)) + one for key, one in fields.items()))


GUANO = chunk(
    b"guan",
    b"GUANO|Version: 1.0\n\nMake: Pettersson\nModel: D500X\nTimestamp: 2024-05-31T22:00:01.250+02:00\n"
    b"Site Name: M\xc3\xbchle\nLoc Position: 52.5 -13.25\0",
)
IXML = chunk(
    b"iXML",
    b'<?xml version="1.0" encoding="UTF-8"?><BWFXML><BEXT><BWF_ORIGINATION_DATE>2024-05-30'
    b"</BWF_ORIGINATION_DATE><BWF_ORIGINATION_TIME>08:15:00</BWF_ORIGINATION_TIME></BEXT><LOCATION>"
    b"<LOCATION_NAME>Pier &amp; quay</LOCATION_NAME><LOCATION_GPS>-33.85, 151.2</LOCATION_GPS>"
    b"</LOCATION></BWFXML>\0\0",
)


def clues_in(folder, content, name="take.wav"):
    (folder / name).write_bytes(content)
    return said(read_clues(folder / name))


def tagged(path, tags):
    codec = {".mp3": "libmp3lame", ".ogg": "libopus", ".flac": "flac"}.get(path.suffix, "aac")
    options = {"movflags": "use_metadata_tags"} if path.suffix in (".mov", ".mp4") else {}
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(2, 48000)[None], "flt", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


WAVS = {
    "bare": (wav(), ()),
    "bext": (wav(bext(b"2024-05-3122:00:05")), ("2024-05-31T22:00:05", "ZOOM F6")),
    "bext with other separators": (wav(bext(b"2024:05:3122-00-05")), ("2024-05-31T22:00:05", "ZOOM F6")),
    "bext without a time": (wav(bext(b"2024-05-31")), ("ZOOM F6",)),
    "unset clock": (wav(bext(b"2000-01-0100:03:10")), ("ZOOM F6",)),
    "ixml": (wav(after=IXML), ("2024-05-30T08:15:00", "Pier & quay", -33.85, 151.2)),
    "guano": (
        wav(after=GUANO),
        ("2024-05-31T22:00:01.250000+02:00", "Mühle", 52.5, -13.25, "Pettersson D500X"),
    ),
    "wamd": (
        wav(after=wamd(b"WGS84,42.5,N,71.25,W,30")),
        ("2024-05-31T22:00:00-04:00", 42.5, -71.25, "SM4 S4A01234"),
    ),
    "wamd without a fix": (wav(after=wamd(b"WGS84,0.0,0.0")), ("2024-05-31T22:00:00-04:00", "SM4 S4A01234")),
    "audiomoth": (
        wav(info(f"Recorded at 22:00:00 01/02/2024 (UTC) by {MOTH} at medium gain", "")),
        ("2024-02-01T22:00:00Z", MOTH),
    ),
    "audiomoth with an offset and a stray byte": (
        wav(info("Recorded at 22:00:00 01/02/2024 (UTC-3:30) during deployment 0123456789ABCDEF, 9\xb0C")),
        ("2024-02-01T22:00:00-03:30", MOTH),
    ),
    "audiomoth unset": (wav(info("Recorded at 00:10:00 03/01/1970 (UTC) by")), (MOTH,)),
    "xml entities": (
        wav(
            chunk(
                b"iXML",
                IXML[8:].replace(b"?>", b'?><!DOCTYPE a [<!ENTITY e "x">]>').replace(b"&amp;", b"&e;"),
            )
        ),
        (),
    ),
    "cut inside a value": (wav(after=GUANO)[:-4], ()),
}


@pytest.mark.parametrize(("content", "expected"), WAVS.values(), ids=WAVS)
def test_a_wav_file_gives_what_its_chunks_say(tmp_path, content, expected):
    assert clues_in(tmp_path, content) == expected


def test_chunks_are_found_after_five_gigabytes_and_after_a_missing_pad(tmp_path):
    size = 5 * 2**30
    with (tmp_path / "long.wav").open("wb") as file:
        file.write(b"RF64\xff\xff\xff\xffWAVE" + chunk(b"ds64", struct.pack("<QQQI", size + 999, size, 0, 0)))
        file.write(FORMAT + b"data\xff\xff\xff\xff")
        file.seek(size, 1)
        file.write(chunk(b"note", b"odd")[:-1] + bext(b"2024-05-3122:00:05"))
    assert said(read_clues(tmp_path / "long.wav")) == ("2024-05-31T22:00:05", "ZOOM F6")
    (tmp_path / "long.wav").unlink()


def test_a_recorders_stamp_beats_the_name_which_beats_an_editors_stamp(tmp_path):
    name, exported = "PIER_20240101_060000.wav", bext(b"2025-03-0310:00:00")
    assert clues_in(tmp_path, wav(exported, IXML + GUANO), name) == WAVS["guano"][1]
    assert clues_in(tmp_path, wav(exported), name) == ("2024-01-01T06:00:00", "ZOOM F6")


@given(
    st.lists(st.tuples(st.integers(0, 1400), st.integers(0, 4), st.binary(max_size=4)), max_size=12),
    st.data(),
)
def test_damaged_chunks_never_raise(tmp_path_factory, wounds, data):
    chunks = [GUANO, IXML, wamd(b"WGS84,1,2"), info("Recorded at 22:00:00 01/02/2024 (UTC+1)"), bext(b"2024")]
    content = bytearray(wav(b"".join(data.draw(st.permutations(chunks)))))
    for place, length, patch in wounds:
        content[place : place + length] = patch
    (path := tmp_path_factory.getbasetemp() / "damaged.wav").write_bytes(content)
    clock(resolve([read_clues(path)], "Pacific/Auckland"), 60)


def test_a_missing_file_or_a_folder_gives_no_clue(tmp_path):
    assert read_clues(tmp_path / "none.wav") == read_clues(tmp_path) == Clues()


APPLE = {"creationdate": "2024-05-31T15:00:00-0700", "location.ISO6709": "+36.1318-115.1517+621.989/"}
APPLE |= {"make": "Apple", "model": "iPhone 15"}


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        (
            "a.mov",
            {f"com.apple.quicktime.{key}": one for key, one in APPLE.items()}
            | {"creation_time": "2025-01-01"},
            ("2024-05-31T15:00:00-07:00", 36.1318, -115.1517, "Apple iPhone 15"),
        ),
        (
            "a.m4a",
            {"creation_time": "2024-05-31T22:00:00Z", "location": "-33.5000+151.2500/"},
            ("2024-05-31T22:00:00Z", -33.5, 151.25),
        ),
        ("a.m4a", {}, ()),
        ("a.m4a", {"date": "2010-05-01T07:00:00Z", "artist": "A band", "album": "Hits"}, ()),
        ("a.mp3", {"date": "2024-05-31T22:00"}, ("2024-05-31T22:00:00",)),
        ("a.mp3", {"date": "1999"}, ()),
        ("a.flac", {"DATE": "2024-05-31"}, ()),
        (
            "a.ogg",
            {"DATE": "2024-05-31 22:00:09", "LOCATION": "Old mill"},
            ("2024-05-31T22:00:09", "Old mill"),
        ),
        (
            "a.flac",
            {"comment": f"Recorded at 05:00:00 31/05/2024 (UTC+2) by {MOTH}"},
            ("2024-05-31T05:00:00+02:00", MOTH),
        ),
    ],
)
def test_tags_give_a_start_only_with_a_time_of_day(tmp_path, name, tags, expected):
    assert said(read_clues(tagged(tmp_path / name, tags))) == expected


def test_androids_stamp_is_the_end_of_the_recording(tmp_path):
    tags = {"com.android.version": "14", "com.android.manufacturer": "Google", "com.android.model": "Pixel 8"}
    clues = read_clues(tagged(tmp_path / "a.mp4", tags | {"creation_time": "2024-05-31T22:00:02Z"}))
    assert (clues.started_at - at("2024-05-31T22:00:00Z")).total_seconds() == pytest.approx(0, abs=0.1)
    assert clues.device == "Google Pixel 8"


NAMES = {
    "20240531_220000.WAV": ("2024-05-31T22:00:00",),
    "20240531_220000T.WAV": ("2024-05-31T22:00:00",),
    "24F319055FDF2F5B_20240531_220000.WAV": ("2024-05-31T22:00:00", MOTH),
    "5E90A4D4.WAV": ("2020-04-10T16:54:44Z",),
    "S4A01234_20240531_220000.wav": ("2024-05-31T22:00:00", "S4A01234"),
    "SM304472_0+1_20181004$110000.wav": ("2018-10-04T11:00:00", "SM304472"),
    "flood__1__20170725_123456_000.wav": ("2017-07-25T12:34:56", "flood"),
    "REC_20240531_220000.wav": ("2024-05-31T22:00:00",),
    "20240531T220000+1000_dawn.flac": ("2024-05-31T22:00:00+10:00",),
    "20240531T220000-0330.flac": ("2024-05-31T22:00:00-03:30",),
    "20240531-220000-0100.wav": ("2024-05-31T22:00:00",),
    "yard 2024-05-31 at 22.00.07.m4a": ("2024-05-31T22:00:07",),
    "2024-05-31-22-00-00-UTC.wav": ("2024-05-31T22:00:00Z",),
    "PXL_20250711_154426209.mp4": ("2025-07-11T15:44:26Z",),
}
NO_STARTS = (
    "20240531 5e90a4d4 DEADBEEF 60123456 20241331_220000 19700101_000500 01-02-2024_220000 20240531_0001"
)
NAMES |= {f"{stem}.wav": () for stem in [*NO_STARTS.split(), "2024-05-31 at 10.00.00 PM"]}


@pytest.mark.parametrize(("name", "expected"), NAMES.items())
def test_a_name_gives_a_start_only_where_it_is_unambiguous(tmp_path, name, expected):
    assert clues_in(tmp_path, wav(), name) == expected


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, earwitness.library.origins.files, earwitness.library.origins.table; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "chardet", "python_calamine", "dateutil"} & set(loaded.split())
