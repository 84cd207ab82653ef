"""Choosing, listing and checking model sets."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.library.folder import Library
from earwitness.models.checkpoints import whisper_folder
from earwitness.services.cli import app
from tests.builders import GARAGE


def models(*arguments):
    return CliRunner().invoke(
        app, ["models", *map(str, arguments)], catch_exceptions=False, env={"COLUMNS": "200"}
    )


@pytest.fixture
def full_at_hand(monkeypatch, small_checkpoints, fresh_models):
    for slot, folder in (small_checkpoints | {"transcript": whisper_folder()}).items():
        monkeypatch.setenv(f"EARWITNESS_{slot.upper()}", str(folder))


@pytest.fixture
def refusing_hub():
    asked = []

    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_auto_takes_compact_once_says_why_and_then_asks_no_more(tmp_path, refusing_hub):
    address, asked = refusing_hub
    repository = whisper_folder().parent.parent
    (tmp_path / repository.name).symlink_to(repository)
    soundfile.write(tmp_path / "a.wav", np.zeros(RATE), RATE)
    command = [
        Path(sys.executable).with_name("earwitness"),
        "analyze",
        tmp_path / "a.wav",
        "--library",
        tmp_path / "lib",
    ]
    settings = os.environ | {
        "HF_ENDPOINT": address,
        "HF_HUB_CACHE": str(tmp_path),
        "EARWITNESS_MODELS": "auto",
    }
    first = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    [line] = first.stderr.splitlines()
    assert all(part in line for part in ("compact", "MIT/ast", "HTTP 403", "models use full"))
    assert any("/revision/f826b80" in path for path in asked)
    asked.clear()
    assert subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stderr == ""
    assert not [path for path in asked if "/models/" in path]


def test_auto_takes_full_when_it_can_and_every_slot_works(full_at_hand, small_checkpoints, tmp_path):
    wave = read_whole(GARAGE)
    wave[4 * RATE : 7 * RATE] += wave[6 * RATE : 9 * RATE].copy()  # the second speaker breaks in
    soundfile.write(tmp_path / "a.wav", wave, RATE, "FLOAT")
    scene = earwitness.analyze(tmp_path / "a.wav", models="auto", library=tmp_path, speakers=2)
    assert scene.models["set"] == Library(tmp_path).settings.models == "full"
    assert all(
        scene.models[slot] == str(small_checkpoints[slot]) for slot in ("tagger", "voices", "overlaps")
    )
    assert "battery" in " ".join(event.text or "" for _, event in scene.timeline())
    [music] = [source for source in scene.sources if source.kind == "music"]
    assert (music.traits["genre"].value, music.states["mood"].value) == ("Rock music", "Happy music")
    assert "zero_shot" not in scene.models
    assert "zero_shot" in earwitness.analyze(GARAGE, models="full", listen_for="a zip").models


def test_a_library_keeps_its_set_until_it_is_switched(full_at_hand, tmp_path):
    assert "has not chosen" in models("--library", tmp_path).stdout
    for name in ("full", "compact"):
        assert models("use", name, "--library", tmp_path).exit_code == 0
        assert f"uses {name}" in models("list", "--library", tmp_path).stdout
    assert (
        earwitness.analyze(GARAGE, models="auto", library=tmp_path, transcript=False).models["set"]
        == "compact"
    )


def test_a_switch_to_a_set_that_cannot_be_had_changes_nothing(full_at_hand, monkeypatch, tmp_path):
    monkeypatch.setenv("EARWITNESS_VOICES", str(tmp_path))
    result = models("use", "full", "--library", tmp_path)
    assert (result.exit_code, "lacks *.onnx" in result.stderr) == (1, True)
    assert Library(tmp_path).settings.models is None
    with pytest.raises(earwitness.ModelError, match="lacks"):
        earwitness.analyze(GARAGE, models="full", listen_for="music")


def test_the_compact_set_downloads_and_passes_its_check():
    assert "ready for offline use" in models("download", "compact").stdout
    result = models("check", "compact")
    assert (result.exit_code, "MiniLM" in result.stdout, "hears the example" in result.stdout) == (
        0,
        True,
        True,
    )
