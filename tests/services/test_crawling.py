"""Whole crawls, with the real models, of mocks on loopback."""

import csv
import io
import json
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from pathlib import Path

import fsspec
import numpy as np
import pytest
from scipy.signal import resample_poly

import earwitness
from benchmarks.mock_site import KEY, Answer, Sound, serving
from earwitness.audio.decoding import read_whole
from earwitness.services.archive import Archive, digest
from earwitness.services.foraging import crawl, learn
from earwitness.services.logbook import Logbook
from tests.archives import buzz, freesound, hurry, knocks, podcast, rush, stocked_crawl, wav, zorks
from tests.builders import GARAGE, RATE, amid, buzzer, encode, hiss
from tests.server.hosts import until
from tests.shelves import run


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    hurry(monkeypatch)


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    stocked_crawl(folder := tmp_path_factory.mktemp("crawled") / "library")
    return folder


def credits(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def names(result):
    return sorted(one["url"].rpartition("/")[2] for one in json.loads(result.stdout)["kept"])


def test_a_crawl_keeps_open_clips_as_scenes_with_credits_and_leaves_no_key(monkeypatch, tmp_path):
    sounds = [
        Sound("=HYPERLINK(1)", ["zork"], lambda: buzz(0), "@recordist 1"),
        Sound("related only", ["zork", "other"], lambda: knocks(0)),
        Sound("closed", ["zork"], lambda: rush(0), licence="http://creativecommons.org/licenses/by-nc/4.0/"),
    ]
    with freesound(monkeypatch, sounds) as site:
        result = run(tmp_path, "crawl", "freesound", "=hyperlink(1)", "--json", "--out", "memory://clips")
    told = json.loads(result.stdout)
    assert (result.exit_code, told["state"], told["downloaded"]) == (0, "done", 2) and told["unlicensed"]
    assert sorted(one["url"] for one in told["kept"]) == [f"{site.url}/sounds/{id}/" for id in (0, 1)]
    assert all(
        earwitness.stored(one["scene"], library=tmp_path).recording.path == one["path"]
        for one in told["kept"]
    )
    rows = credits(data := (tmp_path / "crawled/credits.csv").read_bytes())
    assert ("'=HYPERLINK(1)", "'@recordist 1", "CC BY 4.0") in {
        (r["title"], r["author"], r["licence"]) for r in rows
    }
    copies = fsspec.get_mapper("memory://clips")
    assert {copies[row["file"]] for row in rows} == {buzz(0), knocks(0)} and copies["credits.csv"] == data
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in written + result.output.encode()


def test_bad_clips_copies_and_a_dead_source_do_not_end_a_crawl(tmp_path):
    mp3 = encode(tmp_path / "a.mp3", resample_poly(buzzer(0), 3, 1).astype(np.float32), "libmp3lame")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:30\n#EXTINF:24,\n{GARAGE}\n#EXT-X-ENDLIST\n".encode()
    with serving(lambda _: Answer(status=500)) as dead, serving(lambda _: Answer(rush(1))) as inner:
        files = {"buzz": buzz(0), "buzz-again": buzz(0), "buzz-mp3": mp3.read_bytes(), "knocks": knocks(0)}
        files |= {"text": b"<html>", "empty": b"", "cut": rush(0)[:20000], "silence": wav(np.zeros(RATE))}
        files |= {"gone": Answer(status=404), "playlist.m3u8": playlist}
        files |= {"away": Answer(status=302, headers={"Location": inner.url})}
        with podcast(files, [f"{inner.url}/inner", GARAGE.as_uri()]) as site:
            result = run(tmp_path / "library", "crawl", dead.url, "--also", f"{site.url}/feed", "--json")
    told = json.loads(result.stdout)
    assert [name[:4] for name in names(result)] == ["buzz", "knoc"] and not inner.requests
    assert (result.exit_code, told["duplicates"], told["failed"]) == (0, 2, 8)
    assert all(
        any(cause in one for one in told["problems"]) for cause in ("HTTP 500", "private", "truncated")
    )
    assert len(list((tmp_path / "library/crawled").rglob("*.*"))) == 4  # with the credits, and .waiting


def test_the_budget_holds_and_the_most_novel_are_kept(tmp_path):
    talk = read_whole(GARAGE)
    files = {f"talk{at}": wav(talk[at * RATE :][: 3 * RATE]) for at in (13, 18)} | {"buzz": buzz(0)}
    with podcast(files) as site:
        assert [one.title for one in crawl(f"{site.url}/feed", keep=1, library=tmp_path).kept] == ["buzz"]
        site.requests.clear()
        harvest = crawl(f"{site.url}/feed", downloads=1, least_novelty=1, library=tmp_path)
    assert (harvest.kept, harvest.crawl.reason) == ([], "its downloads are spent")
    assert [one.path[:5] for one in site.requests] == ["/feed", "/talk"]


def test_a_long_find_gives_clips_with_their_places_in_it(tmp_path):
    with podcast({"long": wav(amid(buzzer(0), 40, 30))}) as site:
        [kept] = crawl(f"{site.url}/feed", library=tmp_path).kept
    assert 28 <= kept.start <= 30 and 32 <= kept.end <= 34
    assert len(read_whole(Path(kept.path))) == round((kept.end - kept.start) * RATE)


def test_a_source_that_is_down_fails_with_its_cause_and_the_crawl_goes_on_later(tmp_path):
    answers = {"buzz": Answer(status=503)}
    with podcast(answers) as site:
        failed = run(tmp_path, "crawl", f"{site.url}/feed")
        answers["buzz"] = buzz(0)
        harvest = crawl(f"{site.url}/feed", library=tmp_path)
    assert failed.exit_code == 1 and "HTTP 503" in failed.stderr
    assert (harvest.crawl.id, harvest.crawl.state, len(harvest.kept)) == (1, "done", 1)


def test_a_crawl_that_is_killed_goes_on_without_fetching_anything_twice(tmp_path):
    count, reached, released = iter(range(99)), threading.Event(), threading.Event()

    def file(data):
        if next(count) == 2:
            reached.set()
            released.wait(120)
        return data

    files = {
        name: lambda data=data: file(data)
        for name, data in zip("abc", (buzz(0), knocks(0), rush(0)), strict=True)
    }
    with podcast(files) as site:
        words = ["crawl", f"{site.url}/feed", "--crawlers", "1", "--json", "--library", tmp_path]
        with subprocess.Popen(
            [sys.executable, "-c", "from earwitness.services.cli import app; app()", *words]
        ) as first:
            until(lambda: reached.is_set() or first.poll() is not None)
            refused = run(tmp_path, "crawl", tmp_path)
            first.send_signal(signal.SIGKILL)
        released.set()
        assert [one.state for one in Logbook(Archive.at(tmp_path)).latest()] == ["stopped"]
        assert names(run(tmp_path, *words[:-2])) == ["a", "b", "c"]
    assert "a crawl is running" in refused.stderr
    assert sorted(Counter(one.path for one in site.requests).values()) == [1, 1, 1, 2]  # the one under way


def test_ctrl_c_leaves_a_crawl_that_can_be_listed_resumed_and_forgotten(monkeypatch, tmp_path, stocked):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("earwitness.services.intake.Intake.analyze", interrupt)
        stopped = run(tmp_path, "crawl", f"{stocked}-sounds", "--keep", 1)
    assert stopped.exit_code == 130 and "goes on" in stopped.stderr
    assert "stopped" in run(tmp_path, "crawl", "--list").stdout
    assert len(names(run(tmp_path, "crawl", "--resume", 1, "--json"))) == 1
    assert "is done" in run(tmp_path, "crawl", "--resume", 1).stderr
    run(tmp_path, "crawl", "--forget", 1)
    assert (Logbook(Archive.at(tmp_path)).latest(), Archive.at(tmp_path).size()[0]) == ([], 1)


def test_words_of_clips_that_sound_alike_propose_a_concept_and_those_clips_teach_it(stocked, tmp_path):
    shutil.copytree(stocked, library := tmp_path / "library")
    assert [one["label"] for one in json.loads(run(library, "learn", "--list", "--json").stdout)] == ["zork"]
    assert "taught 'zork' from 3 examples" in run(library, "learn", "--from", f"{stocked}-sounds").stderr


def test_a_concept_that_lacks_examples_is_crawled_for_weeded_and_taught(monkeypatch, tmp_path):
    spoken = Sound("zork pronounced", ["zork"], lambda: wav(read_whole(GARAGE)[13 * RATE : 16 * RATE]))
    (heard := tmp_path / "yard.wav").write_bytes(wav(amid(buzzer(99))))
    run(tmp_path, "ontology", "add", "zork", "--parent", "alarm")
    with freesound(monkeypatch, [*zorks(), spoken]):
        told = json.loads(run(tmp_path, "learn", "--from", "freesound", "--json").stdout)
    assert (
        sorted(one["title"] for one in told["kept"]) == [f"zork {n}" for n in range(5)]
        and told["weeded"] == 2
    )
    [lesson] = earwitness.taught(library=tmp_path)
    assert {one.origin for one in lesson.examples} == {one["url"] for one in told["kept"]}
    assert "zork" in earwitness.analyze(heard, library=tmp_path).labels
    assert json.loads(run(tmp_path, "learn", "--list", "--json").stdout) == []


def test_finds_that_do_not_agree_teach_nothing(monkeypatch, tmp_path):
    with freesound(monkeypatch, zorks()[1:3]):
        harvest = learn("zork", "freesound", parent="alarm", library=tmp_path)
    assert (harvest.kept, earwitness.taught(library=tmp_path)) == (
        [],
        (),
    ) and "not taught" in harvest.crawl.reason


def test_clips_uploads_and_credits_survive_an_export_and_go_with_their_scenes(stocked, tmp_path):
    shutil.copytree(stocked, first := tmp_path / "first")
    (upload := tmp_path / "yard.wav").write_bytes(wav(hiss(1)))
    (folder := first / "uploads" / digest(upload)).mkdir(parents=True)
    earwitness.analyze(upload.rename(folder / "yard.wav"), depth="events", library=first)
    run(first, "library", "export", tmp_path / "all.zip")
    shutil.rmtree(first)
    second = tmp_path / "second"
    for _ in range(2):
        assert run(second, "library", "import", tmp_path / "all.zip").exit_code == 0
    archive = Archive.at(second)
    assert sorted(archive.file_of(one).parts[-3] for one in archive.everything()) == ["crawled"] * 3 + [
        "uploads"
    ]
    gone, *others = credits((second / "crawled/credits.csv").read_bytes())
    assert [gone, *others] == credits((stocked / "crawled/credits.csv").read_bytes())
    run(second, "library", "delete", second / "crawled" / gone["file"])
    assert credits((second / "crawled/credits.csv").read_bytes()) == others
    assert (
        not (second / "crawled" / gone["file"]).exists()
        and len(list(Path(f"{stocked}-sounds").rglob("*.wav"))) == 3
    )


@pytest.mark.parametrize(
    "tampered",
    [
        lambda _, data: data.replace(b'"name":"take', b'"name":"../../take'),
        lambda name, data: rush(0) if name.startswith("audio/") else data,
    ],
)
def test_an_export_whose_audio_has_been_tampered_with_is_refused(stocked, tmp_path, tampered):
    run(stocked, "library", "export", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, tampered(name, good.read(name)))
    assert "damaged" in run(tmp_path / "library", "library", "import", tmp_path / "bad.zip").stderr
    assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["crawl"], "give a source"),
        (["crawl", "frisound"], "no source: name freesound"),
        (["crawl", "ftp://x.example/feed"], "no http or https"),
        (["crawl", "https://me:secret@x.example/feed"], "may not hold a password"),
        (["crawl", "--resume", "7"], "no crawl 7"),
        (["crawl", ".", "--out", "nowhere://a"], "cannot keep clips"),
        (["learn", "speech", "--from", "."], "cannot be taught"),
        (["learn", "--from", "."], "no concept lacks examples"),
    ],
)
def test_wrong_use_is_told_in_one_line(monkeypatch, tmp_path, words, cause):
    monkeypatch.chdir(tmp_path)
    result = run(tmp_path / "library", *words)
    assert result.exit_code and cause in result.stderr and "secret" not in result.stderr
