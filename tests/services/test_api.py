"""The whole analysis, with the real models."""

import hashlib
import shutil
import subprocess
import sys

import jiwer
import numpy as np
import pytest
import rdflib
import soundfile

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.spans import shared, total
from earwitness.audio.units import RATE
from earwitness.services.destination import SUFFIXES
from earwitness.training.augmentation import noise
from tests.builders import GARAGE, ROOT, tone

TRUTH = [line.split("\t") for line in GARAGE.with_suffix(".truth.txt").read_text().splitlines()]
CAST = ["Speaker 1", "Speaker 2", "Music", "Engine"]


def true_spans(name):
    return [(round(float(a) * 10), round(float(b) * 10)) for a, b, label in TRUTH if label.startswith(name)]


def letters(text):
    return "".join(c for c in text.lower() if c.isalpha() or c == " ")


def test_the_example_is_described_truly(garage):
    assert list(garage.names().values()) == CAST
    assert garage.description.startswith("Two people talk in turn.")
    assert "Music plays in the first half" in garage.description
    assert "engine runs" in garage.description


def test_each_source_sounds_when_it_really_does(garage):
    for source in garage.sources:
        truth = true_spans(garage.names()[source.id])
        assert 2 * shared(source.spans, truth) / (total(source.spans) + total(truth)) > 0.75, source.concept


def test_each_speaker_gets_their_own_words(garage):
    for source in garage.sources[:2]:
        said = " ".join(
            label.split(": ")[1] for _, _, label in TRUTH if label.startswith(garage.names()[source.id])
        )
        assert jiwer.wer(letters(said), letters(" ".join(event.text for event in source.events))) < 0.2


def test_the_scene_file_keeps_the_contract(garage, garage_folder):
    assert earwitness.Scene.load(garage_folder / "garage.json") == garage
    assert garage.recording.id == hashlib.sha256(GARAGE.read_bytes()).hexdigest()
    assert (garage_folder / garage.recording.path).samefile(GARAGE)
    assert garage.layers == {kind: f"garage/{kind}.wav" for kind in ("speech", "music", "sound")}
    assert {"detector", "separator", "voices", "transcript"} < set(garage.models)
    assert {entry.agent for entry in garage.trace} == {
        "interpretation",
        "decomposition",
        "understanding",
        "ontology",
    }
    assert all((garage_folder / f"garage{suffix}").stat().st_size for suffix in SUFFIXES.values())


def test_layers_add_up_and_each_holds_its_own(garage, garage_folder):
    layers = {kind: soundfile.read(garage_folder / path)[0] for kind, path in garage.layers.items()}
    np.testing.assert_allclose(sum(layers.values()), read_whole(GARAGE), atol=1e-5)
    assert all(soundfile.info(garage_folder / source.stem).frames == 24 * RATE for source in garage.sources)
    talk, engine = slice(RATE, 9 * RATE), slice(int(21.6 * RATE), int(23.4 * RATE))
    assert layers["speech"][talk].std() > 10 * layers["speech"][engine].std()
    assert layers["sound"][engine].std() > 2 * layers["sound"][talk].std()


def test_the_query_in_the_docs_finds_the_engine_and_its_level(garage, garage_folder):
    query = (ROOT / "docs/attributes.md").read_text(encoding="utf-8").split("```sparql")[1].split("```")[0]
    rows = rdflib.Graph().parse(garage_folder / "garage.ttl").query(query)
    assert {row.source.split(":")[-1]: float(row.level) for row in rows}["s4"] == garage.sources[
        3
    ].levels.LAeq


def test_each_source_is_measured(garage):
    first, _, music, engine = garage.sources
    assert 80 < first.attributes["pitch_hz"] < 300
    assert [source.attributes["continuity"] for source in (first, engine)] == ["intermittent", "continuous"]
    assert first.levels.LAeq > music.levels.LAeq + 3
    assert first.saliency > engine.saliency > 0
    assert sum(source.saliency for source in garage.sources) <= 1.005


@pytest.mark.parametrize("depth", ["events", "scene"])
def test_a_calibrator_reads_its_own_level(tmp_path, depth):
    soundfile.write(tmp_path / "a.wav", tone(3, 48000, 1000) / 0.3 * np.sqrt(2) * 10 ** (-26 / 20), 48000)
    levels = earwitness.analyze(tmp_path / "a.wav", depth=depth, calibration=120).recording.levels
    assert (levels.unit, levels.LAeq, levels.third_octaves["1000"]) == ("dB SPL", 94, 94)


@pytest.mark.parametrize("speakers", [1, 3])
def test_a_given_number_of_speakers_is_kept(speakers):
    scene = earwitness.analyze(GARAGE, speakers=speakers, transcript=False, rounds=1)
    assert sum(source.kind == "speech" for source in scene.sources) == speakers
    assert "review" not in {entry.edit for entry in scene.trace}
    assert "Music plays" in scene.description


def test_a_scene_file_without_the_optional_fields_opens():
    scene = earwitness.Scene.load(ROOT / "tests/data/garage-0.1.json")
    assert list(scene.names().values()) == CAST
    assert (scene.residue, scene.recording.levels, scene.sources[0].saliency) == (None, None, None)


def test_the_quick_pass_has_one_source_for_all_speech_and_no_words():
    scene = earwitness.analyze(GARAGE, depth="events")
    assert list(scene.names().values()) == ["Speech", "Music", "Engine"]
    assert all(event.text is None for _, event in scene.timeline())


@pytest.mark.parametrize(("seconds", "level"), [(60, 0), (0.05, 0), (20.03, 0.001), (60, 0.004)])
def test_silence_and_faint_noise_hold_nothing(tmp_path, seconds, level):
    soundfile.write(tmp_path / "a.wav", level * noise(int(seconds * RATE), np.random.default_rng(1)), RATE)
    scene = earwitness.analyze(tmp_path / "a.wav", out=tmp_path / "out", stems=True, formats="all")
    assert scene.sources == []
    assert soundfile.info(tmp_path / "out/a/sound.wav").frames == int(seconds * RATE)


@pytest.mark.parametrize("samples", [1, 800, 24001])
def test_events_stay_inside_a_short_recording(tmp_path, samples):
    soundfile.write(tmp_path / "a.wav", read_whole(GARAGE)[RATE:][:samples], RATE)
    scene = earwitness.analyze(tmp_path / "a.wav", out=tmp_path / "out", stems=True)
    assert scene.recording.duration == samples / RATE
    assert all(event.end <= scene.recording.duration for _, event in scene.timeline())


@pytest.mark.parametrize("name", ["garage.json", "garage.vtt", "garage/speech.wav"])
def test_a_file_that_is_not_ours_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(earwitness.EarwitnessError, match="would overwrite"):
        earwitness.analyze(GARAGE, out=tmp_path, stems=True, formats=["vtt"])
    assert (tmp_path / name).read_text() == "{}"


def test_a_new_analysis_replaces_the_old_one_and_its_stems(garage, garage_folder, tmp_path):
    out = shutil.copytree(garage_folder, tmp_path / "out")
    (out / "garage/notes.wav").write_text("mine")
    soundfile.write(tmp_path / "garage.wav", np.zeros(RATE), RATE)
    earwitness.analyze(tmp_path / "garage.wav", out=out, stems=True)
    assert earwitness.Scene.load(out / "garage.json").sources == []
    assert sorted(file.stem for file in (out / "garage").iterdir()) == [
        "music",
        "notes",
        "residue",
        "sound",
        "speech",
    ]


def test_importing_loads_no_model_library():
    code = "import sys, earwitness.services.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0


@pytest.mark.parametrize("kind", ["music", "50 Hz", "60 Hz"])
def test_music_and_mains_hum_have_no_words(tmp_path, kind):
    if kind == "music":
        wave = np.tile(read_whole(GARAGE)[: RATE // 2], 30)
    else:
        wave = sum(tone(30, hertz=int(kind[:2]) * n) / n for n in (1, 2, 3, 5, 7)) / 4
    soundfile.write(tmp_path / "a.wav", wave, RATE)
    assert not [
        source for source in earwitness.analyze(tmp_path / "a.wav").sources if source.kind == "speech"
    ]


def test_each_kind_has_its_traits_and_states(garage, garage_folder):
    first, second, music, engine = garage.sources
    assert [source.traits["voice_type"].value for source in (first, second)] == ["male", "female"]
    assert first.traits["language"].value == "en"
    assert 170 < first.states["words_per_minute"].value < 220  # 28 words in 8.3 s
    assert {"emotion", "arousal", "loudness"} <= set(first.events[0].states)
    assert (music.states["tempo"].value, music.traits["vocals"].value) == (120, "instrumental")
    assert not {"genre", "mood"} & {*music.traits, *music.states}
    assert engine.states["action"].value in ("idling", "running")
    query = 'SELECT ?v { ?s ew:hasTrait [ ew:name "voice_type" ; ew:value ?v ] }'
    assert {str(row.v) for row in rdflib.Graph().parse(garage_folder / "garage.ttl").query(query)} == {
        "male",
        "female",
    }
