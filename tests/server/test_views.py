import io
import json
import re
import zipfile

import numpy as np
import pytest
import soundfile
from PIL import Image

import earwitness
from earwitness.audio.encoding import audio_writer
from earwitness.library.novelty import Moment, Novelties, Novelty
from earwitness.library.recordings import Recordings
from earwitness.services.dashboard import standalone
from earwitness.services.destination import parse_formats
from tests.builders import GARAGE, ROOT, amid, encode, hiss, tone
from tests.dashboard.scenes import on_file
from tests.kennels import kennel, truth_of
from tests.server.hosts import Host, wav
from tests.shelves import cast, id_of, record, stock, village


def names(host, **filters):
    return [one["name"][:-4] for one in host.http.get("/api/scenes", params=filters).json()["items"]]


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"text": "dog while it rains"}, ["soaked", "wet"]),
        ({"text": "dog"}, ["talk", "dry", "soaked", "wet"]),
        ({"text": "ELSE wav"}, ["elsewhere"]),
        ({"text": "%"}, []),
        ({"concept": "animals", "text": "piano"}, ["dry"]),
        ({"concept": "Cattle, bovinae"}, ["farm"]),
        ({"use_case": "city noise", "place": "site b"}, ["noon", "night"]),
        ({"since": "2026-05-01 06:00", "until": "2026-05-01"}, ["elsewhere", "night"]),
        ({"since": "2026-05-01 06:01"}, ["elsewhere", "noon"]),
        ({"sort": "name", "rising": True, "offset": 1, "limit": 2}, ["elsewhere", "farm"]),
        ({"sort": "recorded", "limit": 2}, ["noon", "elsewhere"]),
        ({"sort": "recorded", "rising": True, "limit": 1}, ["night"]),
    ],
)
def test_scenes_are_filtered_and_sorted(village_host, filters, found):
    assert names(village_host, **filters) == found


def test_a_card_has_its_lanes_hits_and_novelty(host):
    archive = stock(host.folder, *village())
    with archive.database.writing() as connection:
        for name, score in (("farm", 0.4), ("wet", 0.9)):
            moment = Moment(start=0, end=1, score=score, reconstruction=score, doubt=0, usefulness=0)
            Novelties(connection).put(Recordings(connection).get(id_of(name)).number, Novelty.of([moment]))
    assert names(host, sort="novelty", limit=2) == ["wet", "farm"]
    assert names(host, sort="novelty", rising=True, limit=2) == ["farm", "wet"]
    page = host.http.get("/api/scenes", params={"text": "dog while it rains", "offset": 1}).json()
    [card] = page["items"]
    assert (
        page["total"] == 2
        and page["reading"].endswith("while Rain")
        and card["novelty"] == pytest.approx(0.9)
    )
    assert card["lanes"][0] == {"name": "Dog", "kind": "sound", "spans": [[5, 6], [50, 51]]}
    assert [hit["start"] for hit in card["hits"]] == [5]
    assert len(host.http.get(f"/api/scenes/{id_of('wet')}/novelty").json()["moments"]) == 1
    assert host.http.get("/api/scenes", params={"text": "dog", "offset": 9}).json()["total"] == 4
    for wrong in ({"concept": "zorkmid"}, {"since": "May"}, {"use_case": "none"}):
        assert next(iter(wrong.values())) in host.http.get("/api/scenes", params=wrong).json()["message"]


def test_an_older_library_is_found_by_its_file_names(tmp_path):
    zipfile.ZipFile(ROOT / "tests/data/library-0.4.zip").extractall(tmp_path)
    with Host(next(tmp_path.rglob("*.db")).parent) as host:
        every = names(host, sort="name", rising=True)
        assert len(every) > 1 and every == sorted(every, key=str.casefold)
        assert every[0] in names(host, text=f"{every[0]}.")


def test_what_is_heard_is_summed_by_date_and_by_hour_and_follows_changes(host):
    stock(host.folder, *village())
    by_date, by_hour = (host.http.get("/api/heard", params={"by": by}).json() for by in ("date", "hour"))
    assert [one["first"] for one in by_date["periods"]] == ["2026-05-01", "2026-05-02"]
    assert (by_date["scenes"], by_date["undated"], by_date["duration"]) == (9, 6, 540)
    assert by_date["concepts"][0] == {"label": "Rain", "total": 80, "seconds": [0, 0]}
    trucks = [
        next(c["seconds"] for c in one["concepts"] if c["label"] == "Truck") for one in (by_date, by_hour)
    ]
    assert trucks[0] == [19, 4] and {h: s for h, s in enumerate(trucks[1]) if s} == {
        5: 10,
        6: 5,
        12: 4,
        23: 4,
    }
    stock(host.folder, record("later", cast("Truck", (0, 7)), start="2026-09-01T12:00Z"))
    assert host.http.get("/api/heard").json()["unit"] == "week"
    [truck] = host.http.get("/api/heard", params={"since": "2026-06-01"}).json()["concepts"]
    assert truck["seconds"] == [7]


def test_throughput_counts_the_jobs_that_have_ended(host):
    host.client.submit(wav(hiss(2)), depth="events").result()
    for by in ("minute", "hour", "day"):
        stints = host.http.get("/api/throughput", params={"by": by}).json()
        assert [sum(one[name] for one in stints) for name in ("done", "failed", "audio")] == [1, 0, 2]


@pytest.mark.parametrize(("rate", "layout", "played"), [(96000, "5.1", 48000), (4000, "mono", 8000)])
def test_a_clip_is_in_a_form_that_browsers_play(host, tmp_path, rate, layout, played):
    with audio_writer(path := tmp_path / "a.wav", rate, layout) as write:
        write(tone(3, rate)[:, None].repeat(6 if layout == "5.1" else 1, axis=1))
    clips = f"/api/scenes/{on_file(host.folder, path, 3)}/clip"
    samples, own = soundfile.read(
        io.BytesIO(host.http.get(clips, params={"start": 1, "end": 9}).content), always_2d=True
    )
    assert (own, len(samples), samples.shape[1]) == (
        played,
        pytest.approx(2 * played, abs=8),
        1 + (layout == "5.1"),
    )
    assert abs(np.fft.rfft(samples[:played, 0])).argmax() == 440
    assert (
        len(soundfile.read(io.BytesIO(host.http.get(clips, params={"start": 8, "end": 9}).content))[0]) == 1
    )
    for wrong, status in (
        ({"end": 61}, 422),
        ({"start": 2, "end": 1}, 422),
        ({"end": 1, "stems": "../a"}, 404),
    ):
        assert host.http.get(clips, params=wrong).status_code == status


def test_a_long_recording_is_sketched_until_it_has_been_read_through(host, tmp_path):
    path = encode(tmp_path / "a.flac", amid(tone(1), 300, at=250), "flac", 16000)
    tiles = f"/api/scenes/{(id := on_file(host.folder, path, 300))}/spectrogram"
    asked = [host.http.get(f"{tiles}/6/1", params={"wait": wait}) for wait in (False, True, False)]
    assert [one.status_code for one in asked] == [202, 200, 200] and asked[1].content == asked[2].content
    for answer, column in ((asked[1], (250.5 - 204.8) / 0.4), (host.http.get(f"{tiles}/0/78"), 144)):
        picture = np.asarray(Image.open(io.BytesIO(answer.content)).convert("L"), float)
        brightest = np.flatnonzero(picture[:192].max(axis=0) > 0.9 * picture[:192].max())
        assert picture.shape == (224, 512) and brightest.mean() == pytest.approx(column, abs=2)
    assert [host.http.get(f"{tiles}/{one}").status_code for one in ("6/2", "16/0", "17/0")] == [404, 200, 422]
    host.client.delete(id)
    assert not list(host.folder.rglob("*.npy"))


def test_a_stored_source_finds_its_like_and_not_itself(tmp_path):
    kennel(tmp_path)
    with Host(tmp_path) as host:
        [card] = host.http.get("/api/scenes", params={"text": "zipper-3."}).json()["items"]
        similar = f"/api/scenes/{card['recording']['id']}/similar"
        found = host.http.get(similar, params={"source": "s1", "limit": 11}).json()
        assert {truth_of(hit["path"].rpartition("/")[2]) for hit in found} == {"zipper"} and len(found) == 11
        assert card["recording"]["id"] not in [hit["recording"] for hit in found]
        assert host.http.get(similar, params={"source": "s9"}).status_code == 404


def test_the_page_is_written_only_when_it_is_named_and_holds_the_stems_that_are(garage, tmp_path):
    assert "html" not in parse_formats("all") and parse_formats("all,html") > parse_formats("all")
    earwitness.analyze(GARAGE, out=tmp_path, formats="html")
    data = data_of(page := (tmp_path / "garage.html").read_text("utf-8"))
    assert list(data["audio"]) == ["mix"] and data["scene"]["description"] == garage.description
    assert "examples" not in data["scene"]["recording"]["path"] and len(page) < 1_500_000


def test_a_long_page_holds_the_start_of_the_audio_and_no_stems(garage, garage_folder, monkeypatch):
    whole = data_of(standalone.page(garage, GARAGE, garage_folder / "garage"))["audio"]
    assert set(whole) == {"mix", "residue", *garage.names()} and len(whole["mix"]) == 2
    monkeypatch.setattr(standalone, "LONGEST_AUDIO", 20)
    monkeypatch.setattr(standalone, "LONGEST_WITH_STEMS", 10)
    cut = data_of(standalone.page(garage, GARAGE, garage_folder / "garage"))["audio"]
    assert list(cut) == ["mix"] and len(cut["mix"]) == 1
