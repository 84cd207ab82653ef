"""`earwitness evaluate` and `earwitness augment`, as a user runs them."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError
from earwitness.services.cli import app
from earwitness.services.evaluating import evaluate
from earwitness.services.label_meanings import Meanings
from tests.builders import GARAGE, buzzer, hiss

MARKUP = "<img src=x onerror=alert(1)> $x$ 鳥"
MAKERS = {"gate_buzzer": buzzer, MARKUP: lambda seed: hiss(1, seed=seed)}
TURNS = [(0.4, 5.3, "a"), (5.8, 9.3, "b"), (13, 16.9, "a"), (17.7, 21.4, "b")]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write(path, wave):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, wave, RATE, "FLOAT")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with the clips, and a model that has heard them all."""
    folder = tmp_path_factory.mktemp("trained")
    for label, make in MAKERS.items():
        for seed in range(6):
            write(folder / "clips" / label / f"{seed}.wav", make(seed))
    options = "--arch", "svm", "--split", "none", "--out", folder / "model", "--library", folder / "library"
    assert run("train", folder / "clips", *options).exit_code == 0
    return folder


def test_a_model_is_scored_alone_and_its_report_plays_its_mistakes(trained, tmp_path):
    for seed in (10, 11):
        write(tmp_path / "data/Gate Buzzer" / f"{seed}.wav", buzzer(seed))
        write(tmp_path / "data" / MARKUP / f"{seed}.wav", hiss(1, seed=seed))
    write(tmp_path / "data" / MARKUP / "<b>mislabelled.wav", buzzer(12))
    (tmp_path / "data/Gate Buzzer/broken.wav").write_bytes(b"no audio")
    page = tmp_path / "report.html"
    done = run("evaluate", tmp_path / "data", "--classifier", trained / "model", "--json", "--out", page)
    found = json.loads(done.stdout)
    assert (found["accuracy"], found["trained_on"], found["warnings"]) == (0.8, 0, [])
    assert found["confusion"] == {"labels": [MARKUP, "Gate Buzzer"], "counts": [[2, 1], [0, 2]]}
    assert "broken.wav" in found["problems"][0] and "broken.wav" in done.stderr
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(page.as_uri())
        assert tab.locator(".card h3").inner_text().startswith(f"{MARKUP}: taken for Gate Buzzer")
        assert "<b>mislabelled.wav" in tab.locator(".card").inner_text()
        assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
        playing = "audio => audio.play().then(() => audio.duration)"
        assert tab.locator("audio").evaluate(playing) == pytest.approx(2, abs=0.3)


def test_scoring_what_was_trained_on_is_warned_of(trained, tmp_path):
    shutil.copytree(trained / "clips", tmp_path / "moved")
    write(tmp_path / "moved/gate_buzzer/new.wav", buzzer(20))
    done = run("evaluate", tmp_path / "moved", "--classifier", trained / "model", "--no-report")
    assert "trained on 12 of these 13 recordings" in done.stderr and "unseen clips" in done.stdout


def test_a_fold_is_chosen_and_a_label_is_told_what_it_means(trained, tmp_path):
    for seed in range(3):
        write(tmp_path / f"{seed}.wav", buzzer(30 + seed))
    (table := tmp_path / "labels.csv").write_text("file,label,fold\n0.wav,Tor,1\n1.wav,Tor,2\n2.wav,Tor,2\n")
    result = evaluate(table, classifier=trained / "model", fold=2, means={"tor": "gate_buzzer"})
    assert (result.recordings, result.accuracy, result.meanings) == (2, 1, {"Tor": ["gate_buzzer"]})
    for told, options in {
        "no fold '7'. It has: 1, 2": {"fold": 7},
        "no label 'Tür'": {"means": {"Tür": "Door"}},
        "no concept is called 'xyzzy'": {"means": {"Tor": "xyzzy"}},
        "would overwrite": {"report": table},
        "holds no scene files": {"scenes": tmp_path},
    }.items():
        with pytest.raises(EarwitnessError, match=told):
            evaluate(table, **options)


def test_the_pipeline_is_scored_on_events_turns_and_stems_and_keeps_nothing(tmp_path):
    speech, other = read_whole(GARAGE)[: int(9.6 * RATE)], np.pad(buzzer(0), (7 * RATE, int(0.6 * RATE))) / 4
    write(tmp_path / "data/take.wav", speech + other)
    write(tmp_path / "data/take/garage.wav", speech)
    write(tmp_path / "data/take/buzzer.wav", other)
    rows = [f"take.wav\t{start}\t{end}\ttalking\n" for start, end, _ in TURNS[:2]]
    rows += ["take.wav\t0\t9.6\tMUSIC\n", "take.wav\t2\t3\tzipper\n"]
    (tmp_path / "data/events.tsv").write_text("filename\tonset\toffset\tevent_label\n" + "".join(rows))
    turns = (
        f"SPEAKER take 1 {start} {end - start} <NA> <NA> {who} <NA> <NA>\n" for start, end, who in TURNS[:2]
    )
    (tmp_path / "data/take.rttm").write_text("".join(turns))
    result = evaluate(tmp_path / "data", library=tmp_path / "library", report=tmp_path / "report.html")
    assert {one.label: one.f1 > 0.7 for one in result.classes} == {
        "MUSIC": True,
        "talking": True,
        "zipper": False,
    }
    assert result.unmatched == ["zipper"] and "cannot tell 'zipper'" in result.warnings[0]
    assert result.der < 0.6 and len(result.separated) == 2 and result.si_sdr_gain is not None
    assert {"label", "stem"} <= {one.kind for one in result.mistakes}
    assert result.report.is_file() and not (tmp_path / "library").exists()


def test_scene_files_are_scored_without_an_analysis(garage, garage_folder, tmp_path):
    shutil.copy(GARAGE, tmp_path / "1-234-A-5.flac")  # as ESC-50 names a clip that the weights learnt from
    write(tmp_path / "other.wav", hiss(1))
    (table := tmp_path / "labels.csv").write_text("file,label\n1-234-A-5.flac,speech\nother.wav,dog\n")
    result = evaluate(table, scenes=garage_folder)
    assert (result.accuracy, result.recordings, result.trained_on) == (1, 1, 1)
    assert "holds no scene of it" in result.problems[0]


def test_a_persons_label_is_the_reference_and_never_the_answer(tmp_path):
    write(path := tmp_path / "take.wav", read_whole(GARAGE)[: 6 * RATE])
    earwitness.analyze(path, depth="events", library=tmp_path / "library")
    for span, label in (("1-3", "Dog"), ("3.5-5", "Speech")):
        assert run("label", f"{path}@{span}", label, "--library", tmp_path / "library").exit_code == 0
    result = evaluate("library", depth="events", library=tmp_path / "library")
    assert {one.label: one.recall for one in result.classes} == {"Dog": 0, "Speech": 1}


def test_labels_meet_the_concepts_by_their_names(ontology):
    labels = ["dog_bark", "Sirens", "Katze", "street_music", "/m/06mb1", "background"]
    known = {"Dog", "Siren", "Cat", "Music", "Rain"}
    assert Meanings(labels, {}, None, ontology).matcher(known).meanings == {
        "dog_bark": ["Dog"],
        "Sirens": ["Siren"],
        "Katze": ["Cat"],
        "street_music": ["Music"],
        "/m/06mb1": ["Rain"],
    }


def test_a_preview_writes_variants_and_replaces_only_its_own_files(tmp_path):
    write(tmp_path / "<i>.wav", buzzer(0))
    out = tmp_path / "preview"
    for count in (3, 2):
        assert run("augment", f"{tmp_path}/<i>.wav@0.5-1.5", "--out", out, "--count", count).exit_code == 0
    waves = [read_whole(path) for path in sorted(out.glob("*.wav"))]
    assert [len(wave) for wave in waves] == [RATE] * 3 and not np.array_equal(waves[0], waves[1])
    page = (out / "index.html").read_text("utf-8")
    assert page.count("data:image/webp") == 3 and "&lt;i&gt;.wav" in page and "shift " in page
    (out / "index.html").write_text("the user's own")
    assert "would overwrite" in run("augment", tmp_path / "<i>.wav", "--out", out).stderr
    assert run("augment", tmp_path / "<i>.wav", "--preset", "flip").exit_code == 2
