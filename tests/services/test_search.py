import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earwitness
from earwitness import QueryError
from tests.shelves import run, stock, village

DOGS = ["dry 1", "wet 5", "wet 50", "soaked 5"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    stock(folder := tmp_path_factory.mktemp("village"), *village())
    return folder


def found(library, text="", **options):
    return [
        f"{Path(hit.path).stem} {hit.start:g}" for hit in earwitness.search(text, library=library, **options)
    ]


def test_what_is_heard_comes_by_confidence_and_before_what_is_said(library):
    hits = found(library, "dog")
    assert (hits[0], sorted(hits[1:3]), hits[3:]) == ("dry 1", ["wet 5", "wet 50"], ["soaked 5", "talk 1"])
    assert found(library, "dog", limit=1) == ["dry 1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dog while it rains", ["wet 5", "soaked 5"]),
        ("Dogs barking in the rain", ["wet 5", "soaked 5"]),
        ("dog without rain", ["dry 1", "wet 50"]),
        ("dog and hiss", ["wet 5", "wet 50"]),
        ("dog, then music", ["dry 1"]),
        ("dog after hiss", ["wet 50"]),
        ("Hund", DOGS),
        ("woof", DOGS),
        ("a big dog", DOGS),
        ("animals", [*DOGS, "farm 1", "farm 12", "farm 22", "noon 7", "noon 9"]),
        ("animals on a farm", ["farm 1", "farm 12", "farm 22"]),
        ("sheep or birds", ["farm 12", "noon 7", "noon 9"]),
        ("piano", ["dry 10"]),
        ("music", ["dry 10"]),
        ("break-in", ["shed 3"]),
        ("angry speech", ["talk 1"]),
        ('"the dogs"', ["talk 1"]),
        ('"dogs the"', []),
        ("bread and butter", ["talk 30"]),
        ('"dogs" while an engine runs', ["talk 1"]),
        ("butter with engine", []),
        ("trucks at site B between 22:00 and 06:00", ["night 10"]),
        ("trucks from 10 pm to 6 am", ["night 10", "elsewhere 1"]),
        ("vehicles at Site A", ["elsewhere 1"]),
        ("zebra", []),
    ],
)
def test_words_find_their_stretches(library, text, expected):
    assert sorted(found(library, text)) == sorted(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"text": "truck", "between": "06:00-13:00"}, ["night 45", "noon 1"]),
        ({"text": "truck", "since": "2026-05-02"}, ["noon 1"]),
        ({"text": "truck", "until": "2026-05-01"}, ["night 10", "night 45", "elsewhere 1"]),
        ({"text": "truck", "until": "2026-05-01 06:00"}, ["night 10"]),
        ({"device": "m1"}, ["elsewhere 1"]),
        ({"text": "barking", "confidence": 0.9}, ["dry 1"]),
        ({"use_case": "outdoor security", "place": "site b"}, []),
        ({"use_case": "outdoor security", "text": "rain"}, ["wet 5", "soaked 5"]),
    ],
)
def test_options_narrow_a_search(library, options, expected):
    assert sorted(found(library, **options)) == sorted(expected)


def test_a_use_case_lists_its_sounds_and_situations(library):
    names = {hit.name for hit in earwitness.search(use_case="outdoor security", library=library)}
    assert {"Dog", "Shatter", "Angry speech"} <= names
    assert not {"Rain", "Sheep", "Music"} & names


@pytest.mark.parametrize(
    "options",
    [{}, {"between": "25:00-3"}, {"since": "01/02/2026"}, {"text": "a" * 501}, {"text": "dog", "limit": 0}],
)
def test_a_wrong_search_is_refused(library, options):
    with pytest.raises(QueryError):
        earwitness.search(library=library, **options)


PIECES = [
    '"',
    "'",
    "*",
    "(",
    "NEAR",
    "text:",
    "-",
    "^",
    "%",
    ";",
    "\0",
    "and",
    "or",
    "at",
    "then",
    ",",
    "dog",
    " ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=8).map(" ".join))
def test_no_words_become_syntax(library, text):
    assert len(found(library, text + " .", limit=None)) <= 25


def test_the_command_says_how_it_read_the_words(library):
    result = run(library, "search", "trucks", "at site b", "--between", "22-6")
    assert "Truck" in result.stderr and "at site b from 22:00 to 06:00" in result.stderr
    assert result.stdout.splitlines()[1].split("  ")[0] == "/archive/night.wav"
    assert "2026-05-01 05:59:40+02:00" in result.stdout
    [hit] = json.loads(run(library, "search", "piano", "--format", "json").stdout)
    assert (hit["path"], hit["start"], hit["end"], hit["score"]) == ("/archive/dry.wav", 10, 40, 0.8)
    assert "'=1+1" in run(library, "search", "butter", "--format", "csv").stdout
