from datetime import datetime

import pytest
import xlsxwriter

from earwitness.errors import EarwitnessError
from earwitness.library.origins.clues import Clues
from earwitness.library.origins.table import match, read_origins
from tests.builders import said

at = datetime.fromisoformat


def origins(folder, text, **options):
    (folder / "sites.csv").write_text(text, encoding="utf-8")
    return {key: said(clues) for key, clues in read_origins(folder / "sites.csv", **options).items()}


def test_a_table_gives_each_row_its_clues(tmp_path):
    text = (
        "Filename;Date;Time;Time zone;Site;Lat;Long;Recorder\n"
        "a.wav;01.02.2024;22.30;europe/berlin;Mill;52,5;1.325E+01;SM4\n"
        "b;13.02.2024;9:05 pm;NA;;33°51'00\"S;W 70.5;\n"
        "pond/;;;UTC+2;;;;\npond/;;;;Pond;;;\nChecked in June\n"
    )
    assert origins(tmp_path, text) == {
        "a.wav": ("2024-02-01T22:30:00", "Europe/Berlin", "Mill", 52.5, 13.25, "SM4"),
        "b": ("2024-02-13T21:05:00", -33.85, -70.5),
        "pond/": ("UTC+02:00", "Pond"),
    }


@pytest.mark.parametrize(
    ("heading", "text", "day_first", "expected"),
    [
        ("start", "01/02/2024 22:00", True, "2024-02-01T22:00:00"),
        ("start", "1/2/24 22:00", False, "2024-01-02T22:00:00"),
        ("start", "2024/01/02 22:00", True, "2024-01-02T22:00:00"),
        ("start", "2024-01-02 10.11.12", None, "2024-01-02T10:11:12"),
        ("start", "2 Jan 2024 22:00 UTC+2", None, "2024-01-02T22:00:00+02:00"),
        ("start time", "20240102_220000", None, "2024-01-02T22:00:00"),
        ("Start (UTC)", "2024-01-02 22:00", None, "2024-01-02T22:00:00Z"),
        ("Start (dd/mm/yyyy)", "02/02/2024 22:00", None, "2024-02-02T22:00:00"),
    ],
)
def test_a_start_is_read_as_people_type_it(tmp_path, heading, text, day_first, expected):
    assert origins(tmp_path, f"file,{heading}\na,{text}\n", day_first=day_first) == {"a": (expected,)}


def test_a_workbook_keeps_midnight(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["file", "a", "b"])
        sheet.write_column("B1", ["start", at("2024-02-01T23:00"), at("2024-02-02T00:00")])
    assert read_origins(tmp_path / "t.xlsx")["b"].started_at == at("2024-02-02T00:00")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,start\n\na,01/02/2024 22:00", "line 3: .*'01/02/2024 22:00'.*--day-first or --month-first"),
        ("file,start\na,24/05/01 22:00", "--day-first"),
        ("file,start\na,13/02/2024 22:00\nb,02/14/2024 22:00", "line 3: .*no date with the day first"),
        ("file,date\na,2024-02-01", "no time of day"),
        ("file,time\na,22:00", "no date and time"),
        ("file,start\na,010224 2200", "no date and time"),
        ("file,start\na,45443.9166", "no date and time"),
        ("file,start\na,2024-02-01 22:00 CEST", "line 2: 'CEST' is no time zone"),
        ("file,lat,lon\na,152.5,13", "latitude '152.5'"),
        ("file,lat,lon\na,13 E,52 N", "latitude '13 E'"),
        ("file,lat,lon\na,52.5,", "half a position"),
        ("file,site\na,Mill\na,Pond", "line 3: contradicts line 2"),
        ("file,site\n,Mill", "line 2: names no file"),
        ("file,where\na,Mill", "no rows with a start"),
    ],
)
def test_a_doubtful_row_stops_with_its_line_and_the_fix(tmp_path, text, message):
    with pytest.raises(EarwitnessError, match=message):
        origins(tmp_path, text)


def test_the_most_specific_row_wins_field_by_field():
    rows = {
        "*.wav": Clues(place="any", zone="UTC", device="any"),
        "North": Clues(place="north"),
        "survey/**/S4A*": Clues(device="SM4"),
        ".\\north\\MAY\\": Clues(place="may"),
        "a[1]": Clues(place="own", started_at=at("2024-05-31T22:00")),
        "/survey/south/b.flac": Clues(place="south"),
        "orth": Clues(place="part of a name"),
        "su*.flac": Clues(place="across folders"),
        "/south": Clues(place="not at the root"),
    }
    paths = ["north/a1.wav", "north/may/S4A1.WAV", "north/may/a[1].wav", "south/b.flac", "c.mp3"]
    found, unused = match(rows, (f"/survey/{path}" for path in paths))
    assert {path.removeprefix("/survey/"): said(clues) for path, clues in found.items()} == {
        "north/a1.wav": ("UTC", "north", "any"),
        "north/may/S4A1.WAV": ("UTC", "may", "SM4"),
        "north/may/a[1].wav": ("2024-05-31T22:00:00", "UTC", "own", "any"),
        "south/b.flac": ("south",),
    }
    assert unused == ["orth", "su*.flac", "/south"]


@pytest.mark.parametrize("key", ["a.wav", "survey", "*.wav"])
def test_one_start_cannot_serve_several_files(key):
    rows = {key: Clues(started_at=at("2024-05-31T22:00"))}
    assert len(match(rows, ["/survey/1/a.wav"] * 2)[0]) == 1
    with pytest.raises(EarwitnessError, match="gives a start, but fits several files"):
        match(rows, ["/survey/1/a.wav", "/survey/2/a.wav"])


@pytest.mark.parametrize("key", ["{0}.wav", "site{0}/", "site{0}/*.wav", "*/{0}.w?v"])
def test_each_of_many_rows_finds_its_own_path(key):
    numbers = [f"{number:05}" for number in range(5000)]
    rows = {key.format(number): Clues(place=number) for number in numbers}
    found, unused = match(rows, [f"/survey/site{number}/{number}.wav" for number in numbers])
    assert ([clues.place for clues in found.values()], unused) == (numbers, [])
