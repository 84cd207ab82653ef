"""Listening for any words."""

import numpy as np
import pytest
import soundfile
from scipy import signal

import earwitness
from earwitness.agents.understanding.wishes import Wishes
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.models.classes import SOUNDS
from earwitness.services.local import models_of
from earwitness.services.words import parse_words
from tests.builders import GARAGE, amid


@pytest.fixture(scope="module")
def understand(ontology):
    wishes = Wishes(ontology, SOUNDS, models_of("compact"))
    return lambda text: wishes.understand(parse_words(text))


@pytest.mark.parametrize(
    ("words", "kind", "concept", "zero_shot"),
    [
        ("Dogs", "sound", "Dog", False),
        ("any animal", "sound", "Animal", False),
        ("a faulty engine", "sound", "Engine", False),
        ("a zip", "sound", "Zipper (clothing)", True),
        ("a doorbell", "sound", "Doorbell", True),
        ("a loom weaving", "sound", "a loom weaving", True),
        ("a woman talking", "speech", "Female speech, woman speaking", False),
        ("piano", "music", "Piano", False),
    ],
)
def test_words_find_their_place_in_the_ontology(understand, words, kind, concept, zero_shot):
    [wish] = understand(words)
    assert (wish.kind, wish.concepts[0], wish.profile is not None) == (kind, concept, zero_shot)


def test_attributes_in_a_row_describe_one_sound(understand):
    wishes = understand("noisy, mechanical, continuous, resonant, a dog, high pitched and tonal")
    assert [wish.qualities for wish in wishes] == [
        ("noisy", "mechanical", "continuous", "resonant"),
        (),
        ("high-pitched", "tonal"),
    ]


def test_only_what_is_listened_for_is_reported_and_only_its_models_run(tmp_path):
    scene = earwitness.analyze(
        GARAGE, listen_for="a faulty engine, a zip", out=tmp_path, stems=True, formats="all"
    )
    [engine] = scene.sources
    assert [(answer.words, list(answer.sources)) for answer in scene.answers] == [
        ("a faulty engine", [engine.id]),
        ("a zip", []),
    ]
    assert scene.description.endswith("Not heard: a zip.") or "Not heard: a zip. " in scene.description
    assert not {"transcript", "voices", "portrayer"} & set(scene.models)
    parts = [soundfile.read(tmp_path / path)[0] for path in (engine.stem, scene.residue)]
    np.testing.assert_allclose(sum(parts), read_whole(GARAGE), atol=1e-5)


def test_one_speaker_can_be_listened_for_without_naming_any_sound(tmp_path):
    scene = earwitness.analyze(GARAGE, listen_for="a woman talking", out=tmp_path, stems=True)
    [woman] = scene.sources
    assert "customer" in woman.events[0].text
    assert not {"namer", "sound_extractor", "text"} & set(scene.models)


def test_none_of_these_is_an_answer():
    scene = earwitness.analyze(GARAGE, listen_for=["a dog", "a zip", "watery, high-pitched"])
    assert (scene.sources, scene.description) == (
        [],
        "None of these is heard: a dog; a zip; watery, high-pitched.",
    )


def test_attributes_alone_find_a_sound_and_leave_its_name():
    assert list(earwitness.analyze(GARAGE, listen_for="noisy, mechanical, continuous").names().values()) == [
        "Engine"
    ]


def test_a_sound_that_no_network_was_trained_on_is_told_from_others(tmp_path):
    time = np.arange(3 * RATE) / RATE
    beeps = 0.2 * np.sin(2 * np.pi * 3100 * time) * (signal.square(2 * np.pi * 1.5 * time) > 0)
    soundfile.write(tmp_path / "a.wav", amid(beeps), RATE)
    scene = earwitness.analyze(tmp_path / "a.wav", listen_for="a smoke alarm, a zip, a lawn mower, boiling")
    assert [source.name for source in scene.sources] == ["Smoke detector, smoke alarm"]


def test_the_quick_pass_takes_only_sounds_that_it_knows():
    assert list(earwitness.analyze(GARAGE, listen_for="music", depth="events").names().values()) == ["Music"]
    with pytest.raises(earwitness.EarwitnessError, match="needs depth 'scene'"):
        earwitness.analyze(GARAGE, listen_for="a zip", depth="events")
