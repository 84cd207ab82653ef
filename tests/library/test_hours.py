import csv
import io

from tests.shelves import cast, record, run, stock


def hours(folder, *arguments):
    result = run(folder, "library", "hours", *arguments)
    return list(csv.DictReader(io.StringIO(result.stdout))), result.stderr


def test_levels_and_counts_go_to_their_hours(tmp_path):
    site = {"place": "=B", "zone": "Asia/Kolkata"}
    loud = [-20] * 30 + [-40] * 30
    stock(
        tmp_path,
        record(
            "a", cast("Dog", (1, 2), (29, 35), (40, 41)), start="2026-05-01T21:59:30", by_second=loud, **site
        ),
        record("b", cast("Truck", (1, 2)), start="2026-05-01T22:30", seconds=30, level=-30, **site),
        record("other", start="2026-05-01T22:30Z", place="C"),
        record("untimed", cast("Cat", (1, 2))),
    )
    (first, second, other), notes = hours(tmp_path)
    wanted = "place", "hour", "seconds", "LAeq", "L10", "L90", "Dog events", "Truck events"
    assert [first[name] for name in wanted] == [
        "'=B",
        "2026-05-01T21:00:00+05:30",
        "30.0",
        *["-20.0"] * 3,
        "2",
        "0",
    ]
    assert [second[name] for name in wanted[1:]] == [
        *("2026-05-01T22:00:00+05:30", "60.0", "-32.6", "-30.0", "-40.0", "1", "1")
    ]
    assert (other["place"], "Cat events" in other, "1 recording left out" in notes) == ("C", False, True)
    assert len(hours(tmp_path, "--place", "c")[0]) == 1


def test_the_hour_that_comes_twice_has_two_rows(tmp_path):
    stock(tmp_path, record("a", start="2026-10-25T01:30", seconds=3 * 3600, zone="Europe/Berlin"))
    assert [(row["hour"][11:], row["seconds"]) for row in hours(tmp_path)[0]] == [
        ("01:00:00+02:00", "1800.0"),
        ("02:00:00+02:00", "3600.0"),
        ("02:00:00+01:00", "3600.0"),
        ("03:00:00+01:00", "1800.0"),
    ]
