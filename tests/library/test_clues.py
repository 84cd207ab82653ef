from datetime import datetime

import pytest
import tzlocal

from earwitness.errors import EarwitnessError
from earwitness.library.origins.clues import Clues, clock, parse_zone, resolve, tzinfo_of
from earwitness.scene.nodes import Origin
from tests.builders import said

at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("start", "own", "library", "expected"),
    [
        ("2024-05-31T22:00", "Asia/Tokyo", "Europe/Berlin", ("2024-05-31T22:00:00+09:00", "Asia/Tokyo")),
        ("2024-05-31T22:00", None, "Europe/Berlin", ("2024-05-31T22:00:00+02:00", "Europe/Berlin")),
        ("2024-05-31T22:00", "UTC-03:30", "Europe/Berlin", ("2024-05-31T22:00:00-03:30",)),
        ("2024-05-31T22:00Z", None, "Europe/Berlin", ("2024-06-01T00:00:00+02:00", "Europe/Berlin")),
        ("2024-05-31T22:00-04:00", None, None, ("2024-05-31T22:00:00-04:00",)),
        ("2024-03-31T02:30", None, "Europe/Berlin", ("2024-03-31T03:30:00+02:00", "Europe/Berlin")),
    ],
)
def test_a_start_is_put_on_the_clock_of_its_place(start, own, library, expected):
    assert said(resolve([Clues(zone=own), Clues(started_at=at(start))], library)) == expected


def test_the_machines_zone_comes_last(monkeypatch):
    monkeypatch.setattr(tzlocal, "get_localzone_name", lambda: "America/Lima")
    clues = [Clues(started_at=at("2024-05-31T22:00"))]
    assert said(resolve(clues, None)) == ("2024-05-31T22:00:00-05:00", "America/Lima")
    monkeypatch.setattr(tzlocal, "get_localzone_name", lambda: None)
    assert resolve(clues, None) == Origin(started_at=at("2024-05-31T22:00").astimezone())


def test_earlier_clues_win_field_by_field():
    clues = [Clues(place="A", latitude=0, longitude=9), Clues(place="B", latitude=1, longitude=2, device="D")]
    assert resolve(clues, "UTC") == Origin(place="A", latitude=0, longitude=9, device="D")
    assert clock(resolve([], None), 1) is None


def test_the_clock_goes_back_when_summer_time_ends():
    origin = resolve([Clues(started_at=at("2024-10-27T01:30"))], "Europe/Berlin")
    first, second = clock(origin, 3600), clock(origin, 7200)
    assert (first.isoformat(), second.isoformat()) == (
        "2024-10-27T02:30:00+02:00",
        "2024-10-27T02:30:00+01:00",
    )
    assert (second - first).total_seconds() == 3600


@pytest.mark.parametrize(
    ("text", "name", "hours"),
    [
        (" america/new york", "America/New_York", -5),
        ("utc+2", "UTC+02:00", 2),
        ("GMT -3:30", "UTC-03:30", -3.5),
        ("5.75", "UTC+05:45", 5.75),
        ("+0000", "UTC", 0),
    ],
)
def test_a_zone_is_read_as_people_type_it(text, name, hours):
    assert parse_zone(text) == parse_zone(name) == name
    assert tzinfo_of(name).utcoffset(at("2024-01-15")).total_seconds() == hours * 3600


@pytest.mark.parametrize("text", ["", "Berlin", "CEST", "UTC+25", "Europe", "../UTC"])
def test_anything_else_is_no_zone(text):
    with pytest.raises(EarwitnessError, match="is no time zone"):
        parse_zone(text)
