"""Teaching a library new sounds."""

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.spans import shared, total
from earwitness.audio.units import RATE
from earwitness.services.cli import app
from tests.builders import GARAGE, amid, buzzer

LABEL = "Gate <buzzer> Nº 2"


def teach(*arguments):
    return CliRunner().invoke(app, ["teach", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    (folder / "examples").mkdir()
    for seed in range(3):
        soundfile.write(folder / f"examples/{seed}.wav", buzzer(seed), RATE)
    soundfile.write(folder / "long@home.wav", amid(buzzer(3)), RATE)
    soundfile.write(folder / "silent.wav", np.zeros(RATE), RATE)
    wave = read_whole(GARAGE)[: int(9.5 * RATE)]
    wave[4 * RATE : 6 * RATE] += buzzer(9) / 2
    soundfile.write(folder / "scene.wav", wave, RATE, "FLOAT")
    return folder


@pytest.fixture(scope="module")
def library(clips):
    result = teach(
        LABEL,
        clips / "examples",
        f"{clips}/long@home.wav@0:03-5,0",
        "--parent",
        "alarms",
        "--library",
        clips / "lib",
    )
    assert result.stdout.strip() == f"Taught {LABEL}, from 4 examples (8.0 s)"
    return clips / "lib"


@pytest.mark.parametrize("depth", ["scene", "events"])
def test_a_taught_sound_is_found_and_timed_under_talk_and_music(clips, library, depth):
    scene = earwitness.analyze(clips / "scene.wav", library=library, transcript=False, depth=depth)
    [found] = [source for source in scene.sources if source.name == LABEL]
    assert 2 * shared(found.spans, [(40, 60)]) / (total(found.spans) + 20) > 0.75
    assert f"{LABEL} is heard" in scene.description


def test_it_is_separated_and_answers_to_its_parent(clips, library, tmp_path):
    path = earwitness.extract(clips / "scene.wav", "alarm", out=tmp_path, library=library)
    stem, mixture = (read_whole(file)[4 * RATE : 6 * RATE] for file in (path, clips / "scene.wav"))
    assert (stem - buzzer(9) / 2).std() < 0.7 * (mixture - buzzer(9) / 2).std()


def test_it_does_not_fire_on_other_audio(library, garage):
    assert earwitness.analyze(GARAGE, library=library, transcript=False).names() == garage.names()


def test_examples_add_up_and_a_forgotten_sound_is_gone(clips, tmp_path):
    for name, label in (("0", "Zorp"), ("1", "zorp"), ("0", " ZORP ")):
        earwitness.teach(label, clips / f"examples/{name}.wav", library=tmp_path)
    assert teach("--list", "--library", tmp_path).stdout.split() == ["Zorp", "2", "examples", "(4.0", "s)"]
    assert "Zorp" in earwitness.analyze(clips / "long@home.wav", library=tmp_path).names().values()
    assert teach("--forget", "zorp", "--library", tmp_path).exit_code == 0
    assert "Zorp" not in earwitness.analyze(clips / "long@home.wav", library=tmp_path).names().values()
    assert (earwitness.taught(library=tmp_path), list(tmp_path.rglob("*.flac"))) == ((), [])


def test_a_label_that_audioset_has_takes_its_id(clips, tmp_path):
    assert earwitness.teach("buzzer", clips / "examples", library=tmp_path).label == "Buzzer"
    for cached in tmp_path.rglob("*.npy"):  # as after new weights
        cached.unlink()
    [found] = earwitness.analyze(clips / "long@home.wav", library=tmp_path).sources
    assert found.concept.id == "/m/030rvx"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["zorp"], "give a label and its examples"),
        (["zorp", "examples", "gone.wav"], "gone.wav: no such"),
        (["zorp", "examples", "silent.wav"], "nothing is heard"),
        (["zorp", "scene.wav@5-2"], "must end after it starts"),
        (["zorp", "scene.wav@1:00-1:05"], "starts after its end"),
        (["zorp", "examples", "--parent", "blorp"], "no concept is called 'blorp'"),
        (["dog", "examples", "--parent", "tools"], "has its place in the ontology"),
        (["speech", "examples"], "cannot be taught"),
        (["=1+1", "examples"], "starts with a letter"),
        (["a, b", "examples"], "commas part"),
        (["--forget", "zorp"], "has not been taught"),
    ],
)
def test_a_lesson_that_cannot_be_learnt_says_why_and_keeps_nothing(
    clips, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(clips)
    result = teach(*arguments, "--library", tmp_path)
    assert (result.exit_code != 0, message in result.stderr, list(tmp_path.iterdir())) == (True, True, [])
