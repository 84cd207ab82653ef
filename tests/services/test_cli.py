import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from earwitness import Scene
from earwitness.services.cli import app
from tests.builders import GARAGE, ROOT


def analyze(*arguments):
    return CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)


def in_new_process(*arguments, **environment):
    command = [Path(sys.executable).with_name("earwitness"), "analyze", "--again", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def test_the_terminal_shows_what_the_readme_says(garage):
    result = analyze(GARAGE)
    assert result.exit_code == 0
    assert garage.description in " ".join(result.stdout.split())
    assert garage.description in (ROOT / "README.md").read_text(encoding="utf-8")
    assert [line.split("  ")[0] for line in result.stdout.splitlines() if "█" in line] == list(
        garage.names().values()
    )


def test_bad_files_get_a_line_each_and_the_batch_goes_on(tmp_path):
    folder = tmp_path / "in"
    (folder / "sub").mkdir(parents=True)
    (folder / "a-empty.wav").touch()
    (folder / "b-text.mp3").write_text("words " * 99)
    (folder / "c-cut.flac").write_bytes(GARAGE.read_bytes()[:200_000])
    shutil.copy(GARAGE, folder / "sub/[red]naïve 録音.flac")
    (tmp_path / "bare").mkdir()
    result = analyze(
        tmp_path / "gone.wav", tmp_path / "bare", folder, "--out", tmp_path / "out", "--no-transcript"
    )
    assert result.exit_code == 1
    causes = [
        "gone.wav: no such",
        "bare: the folder holds no",
        "a-empty.wav: the file is empty",
        "b-text.mp3: not audio",
        "c-cut.flac: truncated",
    ]
    for line, cause in zip(result.stderr.splitlines(), causes, strict=True):
        assert cause in line
    assert "[red]naïve" in result.stdout.replace("\n", "")
    [written] = (tmp_path / "out").rglob("*.*")
    assert written == tmp_path / "out/sub/[red]naïve 録音.json"
    assert all(event.text is None for _, event in Scene.load(written).timeline())


def test_a_second_run_does_not_analyse_the_first_ones_stems(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 16000)
    for _ in range(2):
        result = analyze(tmp_path, "--out", tmp_path / "out", "--stems", "--format", "RTTM, webvtt")
        assert "Wrote 1 scene " in result.stdout
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["a", "a.json", "a.rttm", "a.vtt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "midi"], "unknown format 'midi'"),
        (["--depth", "events", "--stems"], "stems need"),
        (["--listen-for", " , "], "listen for 1 to"),
        (["--listen-for", "=SUM(A1)"], "starts with a letter"),
        (["--models", "huge"], "no model set called 'huge'"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(arguments, message):
    result = analyze(GARAGE, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_no_hub_and_no_cache_says_what_to_download_and_where_it_goes(tmp_path):
    result = in_new_process(GARAGE, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), EARWITNESS_WHISPER="")
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert all(part in line for part in ("openai/whisper-base", "model.safetensors", "EARWITNESS_WHISPER"))


def test_following_that_message_works_offline(tmp_path):
    from earwitness.models.checkpoints import WHISPER_FILES, whisper_folder

    for name in WHISPER_FILES:
        (tmp_path / name).symlink_to(whisper_folder() / name)
    empty = {"HF_HUB_CACHE": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    result = in_new_process(GARAGE, HF_HUB_OFFLINE="1", EARWITNESS_WHISPER=str(tmp_path), **empty)
    assert (result.returncode, result.stderr) == (0, "")
    assert "battery" in result.stdout


def test_a_cache_with_whisper_base_alone_still_transcribes_offline(tmp_path):
    from earwitness.models.checkpoints import whisper_folder

    repository = whisper_folder().parent.parent
    (tmp_path / repository.name).symlink_to(repository)
    result = in_new_process(GARAGE, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert (result.returncode, "battery" in result.stdout) == (0, True)
    assert "whisper-base.en cannot be downloaded" in result.stderr
