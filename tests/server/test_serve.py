import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from earwitness import Client
from earwitness.services.cli import serving
from tests.builders import ROOT
from tests.server.hosts import TOKEN, Host, clip, held
from tests.shelves import run

# The command itself, with no Ray, and with analyses that never end.
SERVE = """
import contextlib, time
from earwitness.services import cli, intake
from earwitness.services.cluster import session

def held(self, path, destination, told, progress):
    while True:
        progress("Held", 0)
        time.sleep(0.02)

session.connect, intake.Intake.analyze = lambda address: contextlib.nullcontext(), held
cli.app()
"""


@contextmanager
def served(folder, token):
    command = [sys.executable, "-c", SERVE, "serve", "--port", "0", "--library", folder]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        command, cwd=ROOT, env=os.environ | {"EARWITNESS_TOKEN": token}, **pipes
    ) as process:
        try:
            said = ""
            while "Sign in" not in said:
                line = process.stdout.readline()
                assert line, said
                said += line
            yield process, re.search(r"at (http\S+)", said)[1], said
        finally:
            process.kill()


def test_after_a_kill_every_job_finishes_once_and_waiting_clients_carry_on(tmp_path):
    with (
        served(tmp_path, TOKEN) as (process, url, said),
        Client(url, TOKEN) as client,
        ThreadPoolExecutor() as pool,
    ):
        assert TOKEN not in said
        jobs = [client.submit(clip(seed), depth="events") for seed in range(3)]
        held(jobs[0])
        results = [pool.submit(job.result) for job in jobs]
        process.kill()
        process.wait()
        late = pool.submit(lambda: client.submit(clip(3), depth="events").result())
        with Host(tmp_path, int(url.rpartition(":")[2])):
            assert len({one.result().recording.id for one in [*results, late]}) == client.scenes().total == 4
            assert [job.attempts for job in client.jobs("done").items] == [1, 1, 1, 2]


def test_it_starts_on_loopback_with_a_private_token_and_ends_with_its_jobs_queued(tmp_path):
    with served(tmp_path, "") as (process, url, said):
        token = (tmp_path / "token").read_text().strip()
        assert token in said and (tmp_path / "token").stat().st_mode & 0o777 == 0o600
        sockets = psutil.Process(process.pid).net_connections()
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
        with Client(url, token) as client:
            job = held(client.submit(clip(), depth="events"))
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stdout.read()) == (0, "")
    kept = Host(tmp_path).service.queue.get(job.id)
    assert (kept.state, kept.deaths) == ("queued", 0)


@pytest.mark.parametrize("same", ["library", "port"])
def test_a_second_server_says_what_is_taken(host, tmp_path, monkeypatch, same):
    monkeypatch.setattr(serving.signal, "signal", lambda *_: None)
    result = run(host.folder if same == "library" else tmp_path / "other", "serve", "--port", host.port)
    expected = {
        "library": f"another server has the library {host.folder}, at {host.url}",
        "port": "cannot listen",
    }
    assert result.exit_code == 1 and expected[same] in result.output
