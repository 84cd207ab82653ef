"""Files as users really save them give the scene of the clean one."""

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from tests.builders import GARAGE, tone
from tests.saved import KEEPING, LOSING
from tests.services.test_cli import analyze


@pytest.fixture(scope="module")
def wave():
    return read_whole(GARAGE)


def times(scene):
    return np.array([(event.start, event.end) for source in scene.sources for event in source.events])


@pytest.mark.parametrize("name", KEEPING | LOSING)
def test_each_format_gives_the_same_sources(tmp_path, garage, wave, name):
    (KEEPING | LOSING)[name](tmp_path / name, wave)
    scene = earwitness.analyze(tmp_path / name, transcript=False, store=False)
    assert scene.names() == garage.names()
    if name in KEEPING:
        np.testing.assert_allclose(times(scene), times(garage), atol=0.201)


def test_a_channel_is_heard_measured_and_written_alone(tmp_path, garage, wave):
    soundfile.write(path := tmp_path / "a.wav", np.stack([tone(24), wave, 0 * wave], axis=1), RATE, "FLOAT")
    scene = earwitness.analyze(path, channel=2, transcript=False, out=tmp_path / "out", stems=True)
    assert (scene.names(), scene.recording.channel) == (garage.names(), 2)
    assert scene.recording.levels == garage.recording.levels
    layers = [soundfile.read(tmp_path / "out" / layer)[0] for layer in scene.layers.values()]
    np.testing.assert_allclose(np.sum(layers, axis=0), wave, atol=1e-5)
    assert earwitness.analyze(path, channel=3, transcript=False).sources == []
    result = analyze(path, "--channel", 4)
    assert (result.exit_code, result.stderr) == (1, f"error: {path}: has no channel 4, but only 3\n")


def test_a_folder_with_pictures_and_hidden_files_gives_a_scene_for_each_recording(tmp_path):
    (folder := tmp_path / "card/.Trashes").mkdir(parents=True)
    for name in ("../50 ms, 'one'.WAV", "../=2+2.flac", "gone.wav"):
        soundfile.write(folder / name, tone(0.05), RATE)
    (folder.parent / "._50 ms, 'one'.WAV").write_bytes(b"\0\5\x16\7" + bytes(4092))
    (folder.parent / "Thumbs.db").write_bytes(bytes(999))
    (folder.parent / "site.png").write_bytes((GARAGE.parent.parent / "docs/scene.png").read_bytes())
    result = analyze(folder.parent, "--out", tmp_path / "out")
    assert (result.exit_code, result.stderr) == (0, "")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"50 ms, 'one'.json", "=2+2.json"}
