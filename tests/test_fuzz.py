"""Whatever they are given, our own parsers answer or raise an error that is meant for the user."""

from contextlib import suppress
from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library
from earwitness.library.origins.files import read_clues
from earwitness.library.origins.names import from_name
from earwitness.library.origins.table import read_origins
from earwitness.library.origins.zones import parse_zone
from earwitness.ontology.concepts import shipped_ontology
from earwitness.ontology.exchange import from_turtle
from earwitness.ontology.selection import concepts_called
from earwitness.ontology.sparql import check
from earwitness.services.datasets import read_dataset
from earwitness.services.label_sets import read_labels
from earwitness.services.searching import parse_hours, parse_moment
from earwitness.services.spans import split_span
from earwitness.services.words import check_words, parse_words
from earwitness.training.evaluation.speakers import read_turns
from earwitness.training.presets import load_preset
from tests.builders import encode, tone

TROUBLE = (
    *("", "\0", "\n", "\r", "\t", '"', "'", ",", ";", ":", "-", "/", ".", " ", "\ufeff", "²", "٣", "é", "\\"),
    *("nan", "inf", "-1", "0", "1e999", "9" * 30, "9" * 5000, "[", "{", "<", "%", "0001", "9999", "24", "60"),
)
TEXTS = {
    "span": (split_span, "yard.wav@1:02-1:05.5"),
    "words": (parse_words, "a faulty engine, a zip"),
    "hours": (parse_hours, "22:00-06:00"),
    "moment": (parse_moment, "2026-05-01 06:30"),
    "zone": (parse_zone, "UTC+05:30"),
    "named zone": (parse_zone, "Europe/Berlin"),
    "file name": (lambda text: from_name(PurePath(text)), "S4A01234_20260501_063000.wav"),
    "licence": (licence_of, "https://creativecommons.org/licenses/by-sa/4.0/"),
    "concept": (lambda text: concepts_called(text, shipped_ontology()), "barking dogs"),
    "query": (check, 'SELECT ?path { ?scene ew:place "Site B" ; ew:path ?path } # SERVICE'),
}
FILES = {
    "sites.csv": (
        read_origins,
        "File;Start;Zone;Place;Latitude;Longitude\na.wav;13.05.2026 06:30;+02:00;B;52,5 N;13°24'E\n",
    ),
    "classes.csv": (read_labels, "label,parent\nfox,animal\ngate buzzer,alarm\n"),
    "clips.tsv": (
        lambda path: read_dataset(path, Library(path.parent / "library")),
        "filename\tonset\toffset\tevent_label\tfold\na.wav\t0.5\t0:01.5\tdog\t1\na.wav\t0\t1\tcat\t2\n",
    ),
    "a.txt": (
        lambda path: read_dataset(path, Library(path.parent / "library")),
        "0.5\t1.5\tdog\n0\t1\tcat\n",
    ),
    "a.rttm": (
        lambda path: read_turns([path], [path.with_suffix(".wav")], []),
        "SPEAKER a 1 0.5 1.0 <NA> <NA> s1 <NA> <NA>\n",
    ),
    "site.toml": (
        load_preset,
        "[waveform]\nspeed = { p = 0.5, rate = [0.95, 1.05] }\n[spectrogram]\ntime_mask = { times = 2 }\n",
    ),
    "own.ttl": (
        lambda path: from_turtle(path.read_bytes(), shipped_ontology(), check_words),
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<urn:x:fox> a skos:Concept ; skos:prefLabel "snark"@en ; skos:altLabel "boojum"@en .\n',
    ),
}
CODECS = {"wav": "pcm_s16le", "w64": "pcm_s16le", "ogg": "libopus", "wma": "wmav2", "flac": "flac"}


@st.composite
def spoilt(draw, sound, trouble):
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, min(len(sound), 200)))
        sound = sound[:at] + draw(trouble) + sound[at + draw(st.integers(0, 6)) :]
    return sound


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    encode(folder / "a.wav", tone(), "pcm_s16le", RATE)
    for suffix, codec in CODECS.items():
        encode(folder / f"whole.{suffix}", tone(0.3), codec, RATE)
    return folder


@pytest.mark.parametrize("name", TEXTS)
@settings(max_examples=150)
@given(data=st.data())
def test_text(name, data):
    parse, sound = TEXTS[name]
    parse(sound)
    with suppress(EarwitnessError):
        parse(data.draw(spoilt(sound, st.sampled_from(TROUBLE))))


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=80)
@given(data=st.data())
def test_file(folder, name, data):
    parse, sound = FILES[name]
    trouble = st.sampled_from([b"\xff", b"\xff\xfe", *(text.encode() for text in TROUBLE)])
    (folder / name).write_bytes(data.draw(spoilt(sound.encode(), trouble)))
    with suppress(EarwitnessError):
        parse(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_the_unspoilt_file_is_read(folder, name):
    parse, sound = FILES[name]
    (folder / name).write_text(sound, "utf-8")
    assert parse(folder / name)


@pytest.mark.parametrize("suffix", CODECS)
@settings(max_examples=80)
@given(data=st.data())
def test_audio_header(folder, suffix, data):
    content = bytearray((folder / f"whole.{suffix}").read_bytes())
    for at, byte in data.draw(st.dictionaries(st.integers(0, 160), st.integers(0, 255), max_size=4)).items():
        content[at] = byte
    (path := folder / f"spoilt.{suffix}").write_bytes(content[: data.draw(st.none() | st.integers(0, 999))])
    read_clues(path)
    with suppress(EarwitnessError):
        assert len(read_whole(path))
