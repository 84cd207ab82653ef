import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from earwitness import AsyncClient, EarwitnessError, LibraryError, ModelError, RecordingError
from earwitness.library.folder import Library
from earwitness.services.archive import Archive
from earwitness.services.intake import Intake
from earwitness.services.server import runner
from earwitness.services.server.messages import Limits
from earwitness.services.server.queue import Queue
from earwitness.services.server.runner import Runner
from tests.server.hosts import TOKEN, Host, clip, held, until
from tests.shelves import run

QUICK = {"depth": "events"}


def test_a_recorders_name_and_the_senders_word_give_the_origin(host):
    job = host.client.submit(clip(), name="S4A01_20260501_053000.wav", place="Site B", zone="UTC", **QUICK)
    about = job.result().recording
    assert (about.started_at.isoformat(), about.device, about.place) == (
        "2026-05-01T05:30:00+00:00",
        "S4A01",
        "Site B",
    )
    assert about.path == str(host.folder / "uploads" / about.id / "S4A01_20260501_053000.wav")
    again = host.client.submit(clip(), name="copy.wav", **QUICK).wait()
    assert (again.recalled, again.name, len(host.uploads())) == (True, "copy.wav", 1)


def test_a_key_gives_one_job_however_often_it_is_sent(host):
    with ThreadPoolExecutor(6) as threads:
        ids = set(threads.map(lambda _: host.client.submit(clip(), key="k", **QUICK).id, range(6)))
    assert len(ids) == host.client.jobs().total == 1
    for audio, choices in ((clip(1), QUICK), (clip(), {})):
        with pytest.raises(EarwitnessError, match="another file, or other options"):
            host.client.submit(audio, key="k", **choices)


def test_cancelling_ends_a_job_and_takes_its_upload_unless_another_needs_it(gate, host):
    running = held(host.client.submit(clip(0), name="a.wav", **QUICK))
    twin, other, stays = (host.client.submit(clip(n), name=f"{n}.wav", **QUICK) for n in (0, 1, 2))
    assert [job.cancel().state for job in (twin, other)] == ["cancelled"] * 2
    assert host.uploads() == ["2.wav", "a.wav"]
    with pytest.raises(TimeoutError, match="still running"):
        running.result(timeout=0)
    running.cancel()
    with pytest.raises(EarwitnessError, match=r"a\.wav: the job was cancelled"):
        running.result()
    gate.set()
    assert stays.wait().state == stays.cancel().state == "done"
    assert host.uploads() == ["2.wav"]
    assert [job.name for job in host.client.jobs("cancelled", offset=1).items] == ["0.wav", "a.wav"]


def test_a_bad_file_fails_at_once_and_leaves_nothing(host):
    with pytest.raises(RecordingError, match=r"^notes\.wav: not audio"):
        host.client.submit(b"no audio " * 99, name="notes.wav")
    job = host.client.submit(clip(seconds=3)[:-30_001], name="cut.wav", **QUICK)
    with pytest.raises(RecordingError, match=r"^cut\.wav: truncated"):
        job.result()
    assert (job.status().attempts, host.uploads()) == (1, [])
    assert host.http.delete(f"/api/jobs/{job.id}").status_code == 204
    assert host.client.jobs().total == 0


@pytest.mark.parametrize(("failures", "state"), [(2, "done"), (3, "failed")])
def test_an_error_that_may_pass_is_tried_three_times(host, monkeypatch, failures, state):
    analyze, errors = Intake.analyze, [ModelError("no hub"), LibraryError("full"), KeyError()][:failures]

    def failing(*arguments):
        if errors:
            raise errors.pop()
        return analyze(*arguments)

    monkeypatch.setattr(Intake, "analyze", failing)
    monkeypatch.setattr(runner, "BACKOFF", 0)
    status = host.client.submit(clip(), **QUICK).wait()
    assert (status.state, status.attempts) == (state, 3)
    assert (status.error and status.error.kind) == {"done": None, "failed": "ModelError"}[state]


def test_a_job_that_kills_the_server_is_set_aside_and_its_neighbours_are_not(tmp_path):
    queue = Queue(Archive(Library(tmp_path)), Limits())
    with queue.changing() as jobs:
        ids = [jobs.add(name * 64, name, {}, None).id for name in "abc"]
    for _ in range(20):  # each is a server's life
        queue.recover()
        with queue.changing() as jobs:
            while True:
                started = []
                while job := jobs.next():
                    jobs.start(job.id)
                    started.append(job)
                if not started or "b" in [job.name for job in started]:
                    break
                for job in started:
                    queue.end(jobs, job, "done")
    first, killer, last = (queue.status(queue.get(id)) for id in ids)
    assert (first.state, killer.state, last.state, killer.attempts) == ("done", "failed", "done", 5)
    assert "the server died 3 times" in killer.error.message


def test_as_many_run_as_there_is_room_for_but_one_recording_once(gate, host, monkeypatch):
    monkeypatch.setattr(Runner, "capacity", 2)
    jobs = [host.client.submit(clip(seed), **QUICK) for seed in (0, 0, 1, 2)]
    held(jobs[2])
    assert [job.status().state for job in jobs] == ["running", "queued", "running", "queued"]


def test_events_tell_the_progress_and_end_with_the_job(gate, host):
    job, seen = host.client.submit(clip(), **QUICK), []
    with host.http.stream("GET", f"/api/jobs/{job.id}/events") as events:
        assert events.headers["content-type"].startswith("text/event-stream")
        for line in events.iter_lines():
            if line.startswith("data:"):
                seen.append(json.loads(line[5:]))
                if (seen[-1]["stage"], seen[-1]["progress"]) == ("Held", 0.5):
                    gate.set()
    assert [one["state"] for one in seen[-2:]] == ["running", "done"]


def test_more_clients_wait_than_there_are_threads_and_reads_still_answer(gate, host):
    id = held(host.client.submit(clip(), **QUICK)).id

    async def crowd():
        async with AsyncClient(host.url, TOKEN) as client:
            waiting = [asyncio.create_task(client.job(id).wait()) for _ in range(60)]
            await asyncio.to_thread(until, lambda: len(host.server.server_state.tasks) >= 60)
            assert (await client.scenes()).total == 0
            assert not any(task.done() for task in waiting)
            gate.set()
            return {status.state for status in await asyncio.gather(*waiting)}

    assert asyncio.run(crowd()) == {"done"}


def test_a_delete_beside_the_server_leaves_neither_audio_nor_name(host):
    name = "who-was-there.wav"
    job = host.client.submit(clip(), name=name, stems=True)
    scene = job.result()
    assert host.client.query("ASK { ?scene ew:path ?path }") is True
    assert run(host.folder, "library", "delete", scene.recording.id[:8]).exit_code == 0
    with pytest.raises(LibraryError, match="no job"):
        job.status()
    assert host.uploads() == []
    search = (
        f"import pathlib,sys; sys.exit(any({name.encode()} in p.read_bytes() for p in {{}} if p.is_file()))"
    )
    files = (
        f"pathlib.Path({str(host.folder)!r}).rglob('*')"  # elsewhere, as closing a file drops SQLite's locks
    )
    assert subprocess.run([sys.executable, "-c", search.format(files)]).returncode == 0


def test_a_delete_ends_the_recordings_running_job(gate, host):
    gate.set()
    scene = host.client.submit(clip(), **QUICK).result()
    gate.clear()
    held(host.client.submit(clip()))
    host.client.delete(scene)
    held(host.client.submit(clip(1), **QUICK))
    assert (host.client.scenes().total, host.client.jobs().total) == (0, 1)


def test_what_a_crash_leaves_of_an_upload_is_cleared(tmp_path):
    for path in (".incoming/x/upload/half.wav", f".incoming/y/{'a' * 64}.id", f"{'a' * 64}/unaccepted.wav"):
        (file := tmp_path / "uploads" / path).parent.mkdir(parents=True)
        file.touch()
    with Host(tmp_path) as host:
        assert host.uploads() == []
