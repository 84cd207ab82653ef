import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import (
    Client,
    EarwitnessError,
    LibraryError,
    NotHeardError,
    RecordingError,
    Scene,
    ServerError,
)
from earwitness.scene.nodes import Relation
from earwitness.services.destination import SUFFIXES
from earwitness.services.server import refusals
from tests.builders import RATE, amid, buzzer, tone
from tests.server.hosts import TOKEN, Host, clip, held, until, wav
from tests.shelves import cast, id_of, record

QUICK = {"depth": "events"}


def test_a_sound_is_taught_heard_found_and_downloaded(host, tmp_path):
    client, path = host.client, tmp_path / "yard.wav"
    path.write_bytes(wav(amid(buzzer(9), 5, 2)))
    lesson = client.teach("our buzzer", [buzzer(1), buzzer(2), wav(buzzer(3))], RATE, parent="alarm")
    assert (len(lesson.examples), client.taught()) == (3, [lesson])
    scene = client.submit(path, stems=True).result()
    local = earwitness.analyze(path, library=host.folder, store=False)
    assert scene.sources == local.sources and scene.labels == ["our buzzer"]
    for found in (client.search("alarm"), client.search(like=buzzer(4), rate=RATE)):
        assert (found[0].recording, found[0].name) == (scene.recording.id, "our buzzer")

    saved = client.download_stems(scene, out := tmp_path / "out")
    assert client.jobs().items[0].recalled  # the first analysis has rendered them
    assert Scene.load(out / "yard.json") == saved
    layers = sum(soundfile.read(out / layer)[0] for layer in saved.layers.values())
    assert np.allclose(layers, soundfile.read(path)[0], atol=1e-3)
    for tail, file in (("audio", path), (f"stems/{saved.sources[0].id}", out / saved.sources[0].stem)):
        part = host.http.get(f"/api/scenes/{scene.recording.id}/{tail}", headers={"Range": "bytes=100-199"})
        assert (part.status_code, part.content) == (206, file.read_bytes()[100:200])

    narrow = client.submit(path, listen_for="a dog").result()
    assert (narrow.labels, client.scene(scene).labels) == ([], ["our buzzer"])
    client.forget("our buzzer")
    assert client.taught() == []


def test_a_stem_is_rendered_once_when_it_is_first_asked_for(host):
    id = host.client.submit(clip(), name="page.html").result().recording.id
    with ThreadPoolExecutor(3) as threads:
        stems = list(threads.map(host.http.get, [f"/api/scenes/{id}/stems/sound"] * 3))
    assert {len(soundfile.read(io.BytesIO(stem.content))[0]) for stem in stems} == {RATE}
    assert host.client.jobs().total == 2
    assert host.http.get(f"/api/scenes/{id}/stems/s99").status_code == 404
    assert host.http.get(f"/api/scenes/{id}/audio").headers["content-type"] == "application/octet-stream"
    assert "earwitness_audio_seconds_total 2.0" in host.http.get("/metrics").text


def test_map_gives_each_file_its_scene_or_its_error(host, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, content in {"a.wav": clip(1), "b.wav": b"broken", "c.wav": clip(2), "notes.txt": b"x"}.items():
        (folder / name).write_bytes(content)
    results = host.client.map(folder, **QUICK)
    kinds = {path.name: type(result) for path, result in results.items()}
    assert kinds == {"a.wav": Scene, "b.wav": RecordingError, "c.wav": Scene}
    assert results[folder / "b.wav"].path == folder / "b.wav"
    with pytest.raises(EarwitnessError, match="'rounds'"):
        host.client.map(folder, rounds=0)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_an_array_arrives_as_it_is(host, channels):
    samples = (np.stack([tone(1, 44100)] * channels, axis=1) * 32767).astype(np.int16)
    id = host.client.submit(samples, 44100, **QUICK).result().recording.id
    arrived, rate = soundfile.read(
        io.BytesIO(host.http.get(f"/api/scenes/{id}/audio").content), always_2d=True
    )
    assert rate == 44100 and np.array_equal(arrived * 32768, samples)


def test_what_cannot_be_done_is_refused_before_it_is_queued(village_host):
    for message, audio, choices in [
        ("sample rate", tone(), {}),
        ("sample, channel", np.zeros((2, 999)), {"rate": RATE}),
        ("no such file", "nowhere.wav", {}),
        ("stems need depth 'scene'", clip(), {"stems": True, **QUICK}),
        ("'speakers'", clip(), {"speakers": 0}),
        ("'colour'", clip(), {"colour": "red"}),
        ("the year", clip(), {"started_at": "0001-01-01T00:00+05:00"}),
        ("Nowhere", clip(), {"zone": "Nowhere"}),
        ("knitting", clip(), {"use_case": "knitting"}),
    ]:
        with pytest.raises(EarwitnessError, match=message):
            village_host.client.submit(audio, **choices)
    assert village_host.client.jobs().total == 0


def test_scenes_are_listed_exported_and_labelled(village_host):
    client, wet = village_host.client, id_of("wet")
    page = client.scenes(place="site b", offset=1)
    assert (page.total, [one.name for one in page.items]) == (2, ["night.wav"])
    assert client.search("dog while it rains") == earwitness.search(
        "dog while it rains", library=village_host.folder
    )
    exports = {format: client.export(id_of("talk")[:8], format) for format in SUFFIXES}
    assert len(set(exports.values())) == len(SUFFIXES) and "Who let the dogs out?" in exports["vtt"]
    assert "Cat" in client.label(wet, "cat", start=4, end=7, instead_of="dog", by="Ada").labels
    with pytest.raises(NotHeardError):
        client.label(wet, instead_of="cow")
    village_host.http.delete(f"/api/scenes/{wet}/labels")
    assert "Cat" not in client.scene(wet).labels
    with pytest.raises(LibraryError, match="no recording"):
        client.scene("0" * 8)
    assert village_host.http.get(f"/api/scenes/{wet}/audio").status_code == 410


def test_a_lost_answer_is_asked_for_again_and_doubles_no_job(host, monkeypatch):
    send, mishaps = httpx.AsyncHTTPTransport.handle_async_request, ["lost", 503]

    async def unreliable(self, request):
        response = await send(self, request)
        if not mishaps:
            return response
        await response.aclose()
        if mishaps.pop() == "lost":
            raise httpx.ReadError("reset")
        return httpx.Response(503)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", unreliable)
    with Client(host.url, TOKEN) as client:
        job = client.submit(clip(), **QUICK)
        assert not mishaps and [one.id for one in client.jobs().items] == [job.id]


def test_a_full_queue_is_waited_for_and_a_server_that_is_gone_is_not(gate, tmp_path, monkeypatch):
    monkeypatch.setitem(refusals.RETRY, "Retry-After", "0")
    with Host(tmp_path, queue=1) as host, ThreadPoolExecutor() as threads:
        held((client := Client(host.url, TOKEN, patience=0.2)).submit(clip(), **QUICK))
        second = threads.submit(client.submit, clip(1), **QUICK)
        until(lambda: 'status="429"' in host.http.get("/metrics").text)
        gate.set()
        assert second.result().wait().state == "done"
    with client, pytest.raises(ServerError, match="cannot reach"):
        client.jobs()


def test_importing_loads_nothing_heavy():
    code = """
import sys, earwitness
heavy = {"torch", "ray", "sqlalchemy", "fastapi"}
assert not (heavy | {"httpx", "pandas"}) & set(sys.modules)
earwitness.Client(token="t").close()
assert not heavy & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_scene_converts_and_shows_its_texts_as_text():
    hostile = "<img src=x>"
    talk = (
        record(hostile, cast("Speech", (3, 4), text=hostile), cast("Dog", (1, 2), (5, 6))).analyses[0].scene
    )
    about = talk.recording.model_copy(update=dict.fromkeys(("path", "place", "device"), hostile))
    relations = [Relation(subject="s1", predicate="after", object="s2")]
    talk = talk.model_copy(update={"recording": about, "description": hostile, "relations": relations})
    assert talk._repr_html_().count("&lt;img src=x&gt;") == 5 and "<img" not in talk._repr_html_()
    frame = talk.to_pandas()
    assert frame[["name", "start"]].values.tolist() == [["Dog", 1], ["Speaker 1", 3], ["Dog", 5]]
    assert list(talk.model_copy(update={"sources": []}).to_pandas()) == list(frame)
    graph = talk.to_networkx()
    assert (len(graph), list(graph["s1"]["s2"]), graph.nodes["s2"]["name"]) == (5, ["after"], "Dog")
