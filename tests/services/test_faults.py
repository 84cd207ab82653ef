"""When the machine fails under a command, it says so in one line, and nothing is lost."""

import os
import resource
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import soundfile

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.models.checkpoints import WHISPER_REVISION
from earwitness.services.archive import Archive
from tests.builders import GARAGE, hiss
from tests.services.test_cli import analyze, in_new_process
from tests.shelves import run


@contextmanager
def no_room_past(size):
    """A write fails as it does on a full disk, which only root could mount."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_stems_that_do_not_fit_leave_the_earlier_ones(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", hiss(20, -90, 96000), 96000, "PCM_24")
    arguments = (
        path,
        "--stems",
        "--again",
        "--out",
        (out := tmp_path / "out"),
        "--library",
        tmp_path / "library",
    )
    assert analyze(*arguments).exit_code == 0
    path.write_bytes(path.read_bytes() + b"\0")
    earlier = {file: file.is_file() and file.read_bytes() for file in out.rglob("*")}
    with no_room_past(5 * 2**20):
        result = analyze(*arguments)
    assert (result.exit_code, result.stderr) == (1, f"error: {path}: File too large ({out})\n")
    assert {file: file.is_file() and file.read_bytes() for file in out.rglob("*")} == earlier


def test_a_library_without_room_keeps_what_it_has(tmp_path):
    for seed in range(2):
        soundfile.write(tmp_path / f"{seed}.wav", hiss(1, seed=seed), RATE)
    library = tmp_path / "library"
    assert run(library, "analyze", tmp_path / "0.wav").exit_code == 0
    with no_room_past(1024):
        result = run(library, "analyze", tmp_path / "1.wav")
    assert result.exit_code == 1
    assert result.stderr.startswith(f"error: cannot use {library}") and result.stderr.count("\n") == 1
    assert [known.path.name for known in Archive.at(library).everything()] == ["0.wav"]


def test_ctrl_c_ends_a_batch_and_keeps_what_it_has_shown(tmp_path):
    (folder := tmp_path / "in").mkdir()
    soundfile.write(folder / "a.wav", hiss(1), RATE)
    soundfile.write(folder / "b.wav", np.tile(read_whole(GARAGE), 50), RATE)
    command = [
        Path(sys.executable).with_name("earwitness"),
        "analyze",
        folder,
        "--stems",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(
        [*command, "--library", tmp_path / "library"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"COLUMNS": "999"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"a.wav" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (
        130,
        b"Stopped after 1 of 2 recordings. The same command does the rest.\n",
    )
    assert [known.path.name for known in Archive.at(tmp_path / "library").everything()] == ["a.wav"]
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["a", "a.json"]


class BreakingHub(BaseHTTPRequestHandler):
    """Hangs up before the content of each file."""

    def do_HEAD(self):
        self.send_response(200)
        for name, value in (
            ("X-Repo-Commit", WHISPER_REVISION),
            ("ETag", '"abc"'),
            ("Content-Length", "1000"),
        ):
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass


def test_a_download_that_breaks_off_is_not_kept(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), BreakingHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        result = in_new_process(GARAGE, HF_ENDPOINT=address, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="0")
        hub.shutdown()
    [line] = result.stderr.splitlines()
    assert (result.returncode, "whisper-base is not cached and cannot be downloaded" in line) == (1, True)
    assert not list(tmp_path.glob("*/snapshots/*/*"))
