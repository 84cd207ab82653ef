"""Stems and extracts at the recording's own rate and channel count, with the real models."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.services.cli import app
from tests.builders import GARAGE, hiss


def extract(*arguments):
    return CliRunner().invoke(app, ["extract", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(("rate", "channels"), [(44100, 2), (11025, 1), (8000, 3), (96000, 6), (16000, 16)])
def test_stems_and_residue_add_up_at_the_recordings_own_rate(tmp_path, rate, channels):
    mono = resample_poly(read_whole(GARAGE)[2 * RATE : 15 * RATE + 77], rate, RATE)
    wave = (mono + hiss(14, -70, rate)[: len(mono)])[:, None] * np.linspace(1, 0.3, channels)
    soundfile.write(tmp_path / "a.wav", wave, rate, "FLOAT")
    scene = earwitness.analyze(tmp_path / "a.wav", out=tmp_path / "out", stems=True, transcript=False)
    for paths in ([source.stem for source in scene.sources] + [scene.residue], scene.layers.values()):
        stems, rates = zip(
            *(soundfile.read(tmp_path / "out" / path, always_2d=True) for path in paths), strict=True
        )
        assert set(rates) == {rate}
        np.testing.assert_allclose(sum(stems), wave, atol=1e-5)
    assert soundfile.read(tmp_path / "out" / scene.residue)[0].std() < 0.4 * wave.std()
    assert {source.attributes.get("direction") for source in scene.sources} == {
        "left" if channels == 2 else None
    }


def test_a_source_and_the_recording_without_it_add_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "with Engine" in extract(GARAGE, "the engine").stdout
    assert extract(GARAGE, "engine", "--remove").exit_code == 0
    engine, rest = (soundfile.read(f"garage-{name}-engine.wav")[0] for name in ("the", "without"))
    np.testing.assert_allclose(engine + rest, read_whole(GARAGE), atol=1e-5)
    alone = slice(int(21.6 * RATE), int(23.2 * RATE))
    assert engine[alone].std() > rest[alone].std()
    assert not engine[: 8 * RATE].any()


def test_one_speaker_can_be_had_as_flac(tmp_path):
    path = earwitness.extract(GARAGE, "speaker 2", out=tmp_path / "new/two.flac", speakers=2)
    wave = soundfile.read(path)[0]
    assert soundfile.info(path).subtype == "PCM_24"
    assert wave[6 * RATE : 9 * RATE].std() > 100 * wave[RATE : 5 * RATE].std()


def test_more_channels_than_flac_holds_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile(read_whole(GARAGE)[: 4 * RATE, None], 16), RATE)
    with pytest.raises(earwitness.EarwitnessError, match="up to 8 channels"):
        earwitness.extract(tmp_path / "a.wav", "speech", out=tmp_path / "b.flac")
    assert [file.name for file in tmp_path.iterdir()] == ["a.wav"]


@pytest.mark.parametrize(
    ("words", "name", "status", "message"),
    [
        ("giraffe", "new.wav", 1, "What is heard: Speaker 1, Speaker 2, Music"),
        ("engine", "mine.wav", 2, "would overwrite"),
        ("engine", "new.mp3", 2, ".wav or .flac"),
        (" ,", "new.wav", 2, "name a source"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, words, name, status, message):
    (tmp_path / "mine.wav").write_text("mine")
    result = extract(GARAGE, words, "--out", tmp_path / name)
    assert (result.exit_code, message in result.stderr) == (status, True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mine.wav", "mine")]
