"""`earwitness train`, and the analyses that use its models."""

import json
import pickle

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.spans import shared, total
from earwitness.audio.units import RATE
from earwitness.library.folder import Library
from earwitness.scene.options import Options
from earwitness.services.archive import Archive
from earwitness.services.classifiers import classifier_of, place_classes
from earwitness.services.cli import app
from earwitness.services.local import runtime
from tests.builders import GARAGE, amid, buzzer, hiss


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def warble(seed):
    rng, time = np.random.default_rng(seed), np.arange(2 * RATE) / RATE
    pitch = rng.uniform(2400, 2600) + 700 * np.sin(2 * np.pi * rng.uniform(17, 19) * time)
    return (0.2 * np.sin(2 * np.pi * pitch.cumsum() / RATE)).astype(np.float32)


def write(path, wave):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, wave, RATE, "FLOAT")
    return path


def heard(path, **options):
    return {one.name: one for one in earwitness.analyze(path, transcript=False, **options).sources}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    for seed in range(7):
        write(folder / f"data/gate_buzzer/{seed}.wav", buzzer(seed))
        write(folder / f"data/zorblat/{seed}.wav", warble(seed))
    write(folder / "data/zorblat/silent.wav", np.zeros(RATE))
    wave = read_whole(GARAGE)[: int(7.5 * RATE)]
    write(folder / "without.wav", wave)
    wave[4 * RATE : 6 * RATE] += buzzer(9) / 2
    write(folder / "with.wav", wave)
    write(folder / "alone.wav", amid(buzzer(9), at=4))
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return run("train", folder / "data", "--json", "--library", folder / "library")


def test_the_defaults_give_an_accuracy_and_a_folder_without_pickles(folder, result):
    found = json.loads(result.stdout)
    assert (found["accuracy"], found["architecture"], found["in_use"]) == (1, "head", True)
    assert found["classes"]["gate_buzzer"] == {
        "concept": "gate buzzer",
        "parent": "Buzzer",
        "trained_on": 6,
        "held_out": 1,
        "right": 1,
    }
    assert result.stderr.index("silent.wav: it is silent") < result.stderr.index("Hearing the clips")
    files = [path.name for path in sorted((folder / found["folder"]).rglob("*"))]
    assert files == ["classifier.json", "weights.safetensors"]


@pytest.mark.parametrize(("depth", "name"), [("scene", "with.wav"), ("events", "alone.wav")])
def test_analyses_find_a_class_and_not_elsewhere(folder, result, depth, name):
    """Under talk and music it takes a stem, which the quick pass lacks."""
    sources = heard(folder / name, library=folder / "library", depth=depth)
    spans = sources["gate buzzer"].spans
    assert 2 * shared(spans, [(40, 60)]) / (total(spans) + 20) > 0.7
    assert "zorblat" not in sources
    others = heard(folder / "without.wav", library=folder / "library", depth=depth)
    assert {"gate buzzer", "zorblat"}.isdisjoint(others)


def test_the_classes_join_the_librarys_ontology(folder, result):
    assert "Alarm" in Archive.at(folder / "library").ontology.lineage("gate buzzer")


def test_the_model_is_part_of_the_key_and_survives_the_way_to_an_actor(folder, result):
    own, without = (Library.at(folder / "library", choice) for choice in (None, "none"))
    assert runtime(Options(), "compact", own).key != runtime(Options(), "compact", without).key
    model = classifier_of(own)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.probabilities([warble(9)]), model.probabilities([warble(9)]))


def test_a_folder_elsewhere_is_used_once_or_from_then_on(folder, tmp_path):
    library, out = ("--library", tmp_path / "library"), tmp_path / "gate"
    trained = run("train", folder / "data", "--arch", "svm", "--out", out, *library)
    assert "Accuracy: 100.0% on 2 clips of some source recordings." in trained.stdout
    assert "uses no model of its own" in run("models", "classifier", *library).stdout
    path = write(tmp_path / "yard.wav", amid(warble(9), 5, 1))
    run("analyze", path, "--no-transcript", "--classifier", out, "--out", tmp_path, *library)
    scene = json.loads((tmp_path / "yard.json").read_bytes())
    assert "zorblat" in [source["concept"]["label"] for source in scene["sources"]]
    assert scene["models"]["classifier"].startswith("own/svm@")
    refused = run("train", folder / "data", "--arch", "forest", "--out", out, *library)
    assert (refused.exit_code, "holds another model" in refused.stderr) == (1, True)
    assert "uses gate-" in run("models", "classifier", out, *library).stdout
    out.rename(tmp_path / "moved")
    assert classifier_of(Library.at(library[1])).name == scene["models"]["classifier"]
    run("models", "classifier", "none", *library)
    assert classifier_of(Library.at(library[1])) is None


def test_one_timed_class_is_trained_against_what_lies_between(tmp_path):
    for seed in range(3):
        write(tmp_path / f"data/{seed}.wav", amid(warble(seed), 7, 4) + hiss(7, -50, seed=seed))
        (tmp_path / f"data/{seed}.txt").write_text("4.0\t6.0\tfrog\n")
    found = json.loads(run("train", tmp_path / "data", "--json", "--library", tmp_path / "library").stdout)
    assert {label: own["concept"] for label, own in found["classes"].items()} == {
        "background": None,
        "frog": "Frog",
    }
    assert found["accuracy"] == 1
    assert found["notes"] == ["Too few clips to train on, under 5: background (4), frog (2)."]


def test_a_librarys_confirmed_labels_are_data(tmp_path):
    library = ("--library", tmp_path / "library")
    assert "has no confirmed labels" in run("train", "library", *library).stderr
    path = write(tmp_path / "yard.wav", np.concatenate([buzzer(1), warble(1)]))
    run("analyze", path, "--depth", "events", *library)
    run("label", f"{path}@0-2", "buzzer", *library)
    run("label", f"{path}@2-4", "frog", *library)
    found = json.loads(run("train", "library", "--arch", "svm", "--json", *library).stdout)
    assert (list(found["classes"]), found["accuracy"]) == (["Buzzer", "Frog"], None)
    assert "No source recording can be spared" in found["notes"][-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such file or folder"),
        (["data/zorblat"], "lies in no class's folder"),
        (["data", "--out", "."], "is not empty"),
        (["data", "--fold", "3"], "no fold 3"),
        (["data", "--epochs", "3"], "has no epochs"),
        (["data", "--checkpoint", "x"], "only 'ast'"),
    ],
)
def test_what_cannot_be_trained_is_refused_in_one_line(folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    refused = run("train", *arguments)
    assert (refused.exit_code, cause in refused.stderr.splitlines()[-1]) == (1, True)


def test_classes_become_distinct_concepts_or_none(ontology):
    labels = ["dog_bark", "dog", "Speech", "background", "7", "=cmd", "wren"]
    concepts, parents = place_classes(labels, {"wren": "bird"}, ontology)
    assert list(concepts.values()) == ["dog bark", "Dog", None, None, "class 7", "class =cmd", "wren"]
    assert parents == {"class 7": None, "class =cmd": None, "dog bark": "Dog", "wren": "Bird"}
