import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import LibraryError, NotHeardError, Scene
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.services import local, stem_cache
from earwitness.services.archive import Archive
from tests.builders import GARAGE, ROOT, amid, buzzer
from tests.shelves import cast, record, run, stock, village

SPEECH = (0.2, 5.5)


@pytest.fixture
def library(tmp_path):
    return tmp_path / "library"


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that the models really hear."""
    heard, listen = [], local.Runtime.listen

    def counting(self, path, *rest):
        heard.append(path.name)
        return listen(self, path, *rest)

    monkeypatch.setattr(local.Runtime, "listen", counting)
    return heard


def excerpt(path, span=SPEECH):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, read_whole(GARAGE)[round(span[0] * RATE) : round(span[1] * RATE)], RATE)
    return path


def holding(folder, words):
    return [path.name for path in folder.rglob("*") if path.is_file() and words in path.read_bytes()]


def test_a_stored_scene_is_not_analysed_again_until_something_changes(tmp_path, library, analysed):
    first = earwitness.analyze(file := excerpt(tmp_path / "a.wav"), library=library)
    assert earwitness.analyze(file, library=library) == earwitness.stored(file, library=library) == first
    os.utime(file, (0, 0))
    assert (earwitness.analyze(file, library=library), len(analysed)) == (first, 1)
    earwitness.analyze(file, library=library, rounds=1)
    earwitness.analyze(file, library=library, again=True)
    soundfile.write(tmp_path / "buzz.wav", amid(buzzer(0)), RATE)
    earwitness.teach("buzzer", tmp_path / "buzz.wav", library=library)
    earwitness.analyze(file, library=library)
    assert (len(analysed), Archive.at(library).size()) == (4, (1, 0))


def test_a_quick_or_narrow_analysis_never_hides_the_whole_one(tmp_path, library):
    whole = earwitness.analyze(file := excerpt(tmp_path / "a.wav"), library=library)
    assert earwitness.analyze(file, depth="events", library=library).depth == "events"
    assert not earwitness.analyze(file, listen_for="dog", library=library).sources
    assert earwitness.stored(file, library=library) == whole


def test_without_storing_nothing_is_made(tmp_path, library):
    file = excerpt(tmp_path / "20260501_220000.wav")
    assert earwitness.analyze(file, depth="events", store=False, library=library).recording.started_at
    assert not library.exists()


def test_moved_copied_and_replaced_files_go_by_their_content(tmp_path, library, analysed):
    def paths():
        return sorted(str(hit.path) for hit in earwitness.search("speech", library=library))

    first = earwitness.analyze(
        old := excerpt(tmp_path / "20260501_220000.wav"), depth="events", library=library
    )
    copy = earwitness.analyze(shutil.copy(old, tmp_path / "copy.wav"), depth="events", library=library)
    assert (copy.recording.path, paths()) == (str(tmp_path / "copy.wav"), [str(old)])
    moved = earwitness.analyze(new := old.rename(tmp_path / "new.wav"), depth="events", library=library)
    assert (paths(), moved.recording.started_at, len(analysed)) == ([str(new)], first.recording.started_at, 1)
    stamp = new.stat()
    os.utime(excerpt(new, (5.5, 10.8)), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert earwitness.analyze(new, depth="events", library=library).recording.id != first.recording.id
    assert paths() == [str(new), "None"]


def test_a_rerun_writes_only_the_stems_that_are_missing(tmp_path, library, analysed):
    file, options = (
        excerpt(tmp_path / "a.wav"),
        {"transcript": False, "library": library, "out": tmp_path / "out"},
    )
    earwitness.analyze(file, **options)
    scene = earwitness.analyze(file, stems=True, **options)
    assert earwitness.analyze(file, stems=True, formats="vtt", **options) == scene
    assert (len(analysed), (tmp_path / "out/a.vtt").exists()) == (2, True)
    (stem := tmp_path / "out" / scene.sources[0].stem).unlink()
    earwitness.analyze(file, stems=True, **options)
    assert (len(analysed), stem.exists()) == (3, True)


def test_a_killed_batch_loses_nothing_that_it_reported(tmp_path, library, analysed):
    names = [excerpt(tmp_path / f"in/{n:02}.wav", (n / 2, n / 2 + 12)).name for n in range(20)]
    command = [
        Path(sys.executable).with_name("earwitness"),
        "analyze",
        "in",
        "--depth",
        "events",
        "--library",
        library,
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as batch:
        reported = (Path(line.strip()).name for line in batch.stdout if line.startswith("in/"))
        seen = [next(reported), next(reported)]
        batch.send_signal(signal.SIGKILL)
        seen += reported
    kept = [known.path.name for known in Archive.at(library).everything()]
    assert set(seen) <= set(kept) < set(names)
    result = run(library, "analyze", tmp_path / "in", "--depth", "events")
    assert (sorted(kept + analysed), f"had {len(kept)} recordings" in result.stdout) == (names, True)


def test_only_the_hits_of_a_search_are_deepened(tmp_path, library, analysed):
    excerpt(tmp_path / "in/talk.wav")
    soundfile.write(tmp_path / "in/buzz.wav", amid(buzzer(0)), RATE)
    run(library, "analyze", tmp_path / "in", "--depth", "events")
    assert "cannot find the 2 recordings" in run(library, "search", "--like", GARAGE).stderr
    for deepened in ("1 recording,", "0 recordings,"):
        assert f"Deepened {deepened}" in run(library, "search", "speech", "--deepen").stdout
    assert sorted(analysed) == ["buzz.wav", "talk.wav", "talk.wav"]
    assert [Path(hit.path).name for hit in earwitness.search("filters", library=library)] == ["talk.wav"]


def test_an_example_finds_its_like_with_the_time(tmp_path, library):
    for name, wave in {"buzz": amid(buzzer(1), 12, 7), "query": amid(buzzer(2))}.items():
        soundfile.write(tmp_path / f"{name}.wav", wave, RATE)
    for file in (GARAGE, tmp_path / "buzz.wav"):
        earwitness.analyze(file, transcript=False, library=library)
    best, *others = earwitness.search(like=tmp_path / "query.wav", library=library)
    assert (Path(best.path).name, best.start) == ("buzz.wav", pytest.approx(7, abs=0.5))
    assert all(hit.score < best.score for hit in others)
    assert earwitness.search(like=f"{GARAGE}@22.5-24", library=library)[0].name == "Engine"
    assert {hit.name for hit in earwitness.search("music", like=GARAGE, library=library)} == {"Music"}


def test_a_label_outlives_a_new_analysis_and_takes_the_stem_along(tmp_path, library):
    before = earwitness.analyze(GARAGE, transcript=False, library=library, out=tmp_path / "a", stems=True)
    earwitness.label(GARAGE, "helicopter", instead_of="engine", by="me", library=library)
    after = earwitness.analyze(GARAGE, transcript=False, library=library, out=tmp_path / "b", stems=True)
    assert "helicopter" in after.description and "engine" not in after.description
    assert {(e.label.by, e.label.guess.label) for e in after.sources[-1].events} == {("me", "Engine")}
    old, new = (
        read_whole(tmp_path / f / scene.sources[-1].stem)
        for f, scene in zip("ab", (before, after), strict=True)
    )
    assert np.abs(new).max() > 0.01 and np.allclose(old, new, atol=1e-3)
    with pytest.raises(NotHeardError):
        earwitness.extract(GARAGE, "engine", out=tmp_path, library=library)
    assert run(library, "label", GARAGE, "--clear").exit_code == 0
    assert earwitness.stored(GARAGE, library=library).description == before.description


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["/archive/wet.wav", "snark"], "no concept is called"),
        (["/archive/wet.wav@70-80", "cat"], "start within the 60.0 s"),
        (["/archive/wet.wav@10-20", "--not", "dog"], "not heard from 10 to 20 s"),
        (["/archive", "cat"], "stands for 9 recordings"),
        (["/archive/we", "cat"], "holds no recording"),
    ],
)
def test_a_wrong_label_is_refused(library, arguments, message):
    stock(library, *village())
    result = run(library, "label", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_deleting_leaves_no_trace_but_the_audio(tmp_path, library):
    files = excerpt(tmp_path / "in/a.wav"), excerpt(tmp_path / "in/b.wav", (5.5, 10.8))
    run(library, "analyze", tmp_path / "in")
    stems = Path(run(library, "library", "stems", files[0]).stdout.strip())
    assert soundfile.info(stems / "s1.wav").duration == pytest.approx(5.3)
    said = 'ASK { ?event ew:text ?text FILTER CONTAINS(?text, "filter") }'
    assert earwitness.query(said, library=library) and holding(library, b"I have changed")
    assert run(library, "library", "delete", files[0]).exit_code == 0
    assert not (
        earwitness.query(said, library=library) or holding(library, b"I have changed") or stems.exists()
    )
    assert {hit.path for hit in earwitness.search(like=files[0], library=library)} == {str(files[1])}
    assert files[0].exists()


def test_the_stem_cache_keeps_to_its_size(tmp_path, library):
    for number in range(3):
        earwitness.analyze(
            excerpt(tmp_path / f"{number}.wav", (number, number + 2)), transcript=False, library=library
        )
    archive = Archive.at(library)
    first, second, third = archive.everything()
    size = sum(file.stat().st_size for file in stem_cache.stems(archive, first).parent.rglob("*"))
    for known in (second, first, third):
        stem_cache.stems(archive, known, round(size * 1.5))
    assert {folder.name for folder in (library / "earwitness-stems").glob("[!.]*")} == {first.id, third.id}


def test_a_library_in_a_folder_of_the_users_harms_nothing_there(tmp_path):
    own = [excerpt(tmp_path / name) for name in ("index/a.wav", "stems/a.wav", "uploads/a.wav")]
    earwitness.analyze(own[0], depth="events", library=tmp_path)
    assert earwitness.query("ASK { ?scene a ew:Scene }", library=tmp_path)
    stem_cache.stems(archive := Archive.at(tmp_path), archive.one(own[0]), 0)
    assert run(tmp_path, "library", "delete", own[0]).exit_code == 0
    assert all(path.exists() for path in own)


def test_a_library_can_be_set_never_to_transcribe(tmp_path, library):
    stock(library, *village())
    assert "Earlier transcripts" in run(library, "library", "set", "--never-transcribe").stderr
    assert earwitness.search("butter", library=library)
    assert run(library, "library", "delete", "--transcripts").exit_code == 0
    stock(library, record("late", cast("Speech", (1, 2), text="butter")))
    scene = earwitness.analyze(excerpt(tmp_path / "a.wav"), library=library)
    assert "transcript" not in scene.models and not any(event.text for _, event in scene.timeline())
    assert not holding(library, b"butter") and len(earwitness.search("speech", library=library)) == 4


def test_origins_come_from_the_name_the_table_and_the_zone(tmp_path, library, analysed):
    file, table = excerpt(tmp_path / "north/20260501_220000.wav"), tmp_path / "sites.csv"
    table.write_text("Folder;Site\nnorth;Site N\nsouth;Site S\n")
    run(library, "library", "set", "--zone", "asia/tokyo")
    assert "'south'" in run(library, "analyze", file, "--depth", "events", "--origins", table).stderr
    [hit] = earwitness.search("speech at site n", library=library)
    assert hit.at.isoformat(timespec="seconds") == "2026-05-01T22:00:00+09:00"
    table.write_text(f"file,start\n{file.name},02/03/2026 05:00\n")
    assert "--day-first" in run(library, "library", "origins", table).stderr
    assert run(library, "library", "origins", table, "--day-first").exit_code == 0
    run(library, "library", "set", "--zone", "Europe/London")
    [hit] = earwitness.search("speech", library=library)
    assert (hit.at.isoformat(timespec="seconds"), hit.place) == ("2026-03-02T05:00:00+00:00", "Site N")
    assert len(analysed) == 1


def test_a_use_case_narrows_the_analysis_and_lists_its_hits(tmp_path, library):
    (rules := tmp_path / "yard.ttl").write_text(
        """@prefix ew: <urn:earwitness:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        ew:Motors a ew:UseCase ; skos:prefLabel "motors"@en ; ew:listensFor "Engine" ."""
    )
    assert run(library, "ontology", "import", rules).exit_code == 0
    scene = earwitness.analyze(GARAGE, use_case="Motors", library=library)
    assert (scene.labels, {hit.label for hit in scene.hits}, "voices" in scene.models) == (
        ["Engine"],
        {"Engine"},
        False,
    )
    assert "no use case" in run(library, "analyze", GARAGE, "--use-case", "x").stderr


def test_an_export_brings_everything_to_another_library(tmp_path, library, analysed):
    stock(library, *village())
    run(library, "library", "set", "--zone", "Asia/Tokyo")
    soundfile.write(tmp_path / "buzz.wav", amid(buzzer(0)), RATE)
    earwitness.teach("buzzer", tmp_path / "buzz.wav", parent="alarm", library=library)
    assert run(library, "ontology", "add", "snark", "--parent", "animal").exit_code == 0
    earwitness.analyze(file := excerpt(tmp_path / "a.wav"), library=library)
    earwitness.label("/archive/wet.wav@5-6", "snark", library=library)
    run(library, "library", "export", packed := tmp_path / "all.zip")
    assert "would overwrite" in run(library, "library", "export", packed).stderr
    other = tmp_path / "other"
    for new in (10, 0):
        assert f"Imported {new} new" in run(other, "library", "import", packed).stdout
    ours, theirs = Archive.at(library), Archive.at(other)
    assert (list(theirs.scenes()), theirs.revisions()) == (list(ours.scenes()), ours.revisions())
    assert earwitness.taught(library=other) == earwitness.taught(library=library)
    assert earwitness.search(like=file, library=other) == earwitness.search(like=file, library=library) != []
    earwitness.analyze(file, library=other)
    assert analysed == ["a.wav"]


def test_scene_files_of_an_earlier_version_can_be_imported(library):
    old = ROOT / "tests/data/garage-0.1.json"
    assert run(library, "library", "import", old).exit_code == 0
    [row] = json.loads(run(library, "library", "list", "--format", "json").stdout)
    shown = Scene.model_validate_json(run(library, "library", "show", row["id"][:8], "--json").stdout)
    assert [s.events for s in shown.sources] == [s.events for s in Scene.load(old).sources]


def test_what_is_no_export_is_refused(tmp_path, library):
    stock(tmp_path / "source", *village())
    run(tmp_path / "source", "library", "export", whole := tmp_path / "whole.zip")
    (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-200])
    (tmp_path / "list.json").write_text("[]")
    manifest = json.loads(zipfile.ZipFile(whole).read("library.json"))
    escaping = {"label": "x", "examples": [{"id": "../../../out", "origin": "", "seconds": 1}]}
    for name, change in {
        "later": {"format": 2},
        "broken": {"revisions": [{"note": "", "added": "<a"}]},
        "escaping": {"lessons": [escaping]},
    }.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as packed:
            packed.writestr("library.json", json.dumps(manifest | change))
            packed.writestr("examples/../../../out.flac", GARAGE.read_bytes())
            packed.writestr("recordings.jsonl", "")
    for name in ("cut.zip", "list.json", "later.zip", "broken.zip", "escaping.zip", "gone.zip"):
        result = run(library, "library", "import", tmp_path / name)
        assert (result.exit_code, name in result.stderr) == (1, True)
    assert not (Archive.at(library).revisions() or list(tmp_path.rglob("out.flac")))
    with pytest.raises(LibraryError, match="holds no recording"):
        earwitness.stored("/archive/wet.wav", library=library)
