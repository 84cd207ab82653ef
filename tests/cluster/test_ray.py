"""On a real embedded Ray with one logical GPU."""

import ipaddress
import json
import os
import signal
import threading
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise

import numpy as np
import psutil
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.comparison import difference
from earwitness import RecordingError
from earwitness.agents.interpretation.crawl.sources.feed import Feed
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.library.folder import Library
from earwitness.scene.options import Options
from earwitness.services.cluster.session import connect
from earwitness.services.destination import Destination
from earwitness.services.intake import Intake
from tests.archives import buzz, knocks, podcast, rush
from tests.builders import GARAGE, amid, buzzer, track
from tests.shelves import run


@pytest.fixture(scope="module")
def cluster():
    with connect(None, num_gpus=1) as cluster:
        yield cluster


@pytest.fixture
def intake(cluster, tmp_path):
    def made(cluster=cluster, models="compact", **options):
        return Intake(Options(**options), models, Library(tmp_path / "library"), again=True, cluster=cluster)

    return made


def actor_of(pool):
    from earwitness.services.cluster.pools import handle

    return handle(pool).whereabouts.remote().result()


def excerpts(folder, count, seconds=10):
    for number in range(count):
        soundfile.write(folder / f"{number}.wav", read_whole(GARAGE)[number * RATE :][: seconds * RATE], RATE)
    return [folder / f"{number}.wav" for number in range(count)]


def assert_alike(first, second):
    apart = difference(first, second)
    assert not apart.cast and apart.seconds <= 0.2 and apart.confidence <= 0.05 and apart.words <= 0.15, apart


def analyse_all(cluster, intake, paths, progress=lambda *_: None):
    def attempt(path, progress):
        try:
            return intake.analyze(path, progress=progress).scene
        except RecordingError as error:
            return error

    return dict(cluster.spread(attempt, paths, progress))


def test_the_scene_and_its_stems_are_those_of_one_process(cluster, intake, garage, garage_folder, tmp_path):
    stages = set()
    destination = Destination(tmp_path, "garage", stems=True)
    scene = intake().analyze(GARAGE, destination, progress=lambda stage, _: stages.add(stage)).scene
    assert_alike(scene, garage)
    assert (scene.description, scene.models, scene.trace) == (garage.description, garage.models, garage.trace)
    for source in scene.sources:
        ours, theirs = (read_whole(folder / source.stem) for folder in (tmp_path, garage_folder))
        assert np.square(ours - theirs).sum() < 0.01 * np.square(theirs).sum()
    assert "Transcribing" in stages
    assert all(pool.calls and pool.seconds for pool in cluster.pools())


def test_models_share_the_gpu_and_agents_take_none(cluster):
    from earwitness.services.cluster.pools import CORE

    assert {name: len(actor_of(name)["gpus"]) for name in CORE} == {
        name: int(need.role == "model") for name, need in CORE.items()
    }
    assert cluster.ready and 0 < sum(pool.gpus for pool in cluster.pools()) <= 1


def test_nothing_listens_beyond_loopback(cluster):
    actor_of("transcriber")
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [one for own in processes if own.status() != "zombie" for one in own.net_connections()]
    addresses = [
        ipaddress.ip_address(one.laddr.ip.removeprefix("::ffff:"))
        for one in sockets
        if one.status == "LISTEN"
    ]
    assert len(addresses) > 16 and all(address.is_loopback for address in addresses)


def test_a_long_recording_keeps_its_speakers(intake, tmp_path):
    soundfile.write(path := tmp_path / "long.wav", np.tile(read_whole(GARAGE), 6), RATE)
    scene = intake(transcript=False).analyze(path).scene
    assert (scene.sources[0].kind, len(scene.sources[0].events)) == ("speech", 12)
    assert_alike(scene, intake(None, transcript=False).analyze(path).scene)


def test_taught_sounds_and_open_words_reach_the_actors(intake, tmp_path):
    for number in range(3):
        soundfile.write(tmp_path / f"{number}.wav", amid(buzzer(number)), RATE)
    run(tmp_path / "library", "teach", "gate buzzer", tmp_path / "0.wav", tmp_path / "1.wav")
    words = {"listen_for": ("gate buzzer", "a zip", "tonal")}
    scene = intake(**words).analyze(tmp_path / "2.wav").scene
    assert "gate buzzer" in scene.labels
    assert_alike(scene, intake(None, **words).analyze(tmp_path / "2.wav").scene)


def test_crawler_actors_share_one_rate_limit_and_their_finds_become_scenes(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("earwitness.services.cluster.session.connect", lambda _: nullcontext(cluster))
    with podcast({"buzz": buzz(0), "knocks": knocks(0), "rush": rush(0), "text": b"<html>"}) as site:
        result = run(tmp_path, "crawl", f"{site.url}/feed", "--ray", "--crawlers", 2, "--json")
    told = json.loads(result.stdout)
    assert (sorted(one["title"] for one in told["kept"]), told["failed"]) == (["buzz", "knocks", "rush"], 1)
    assert len(site.requests) == 5
    assert min(later.at - earlier.at for earlier, later in pairwise(site.requests)) >= Feed.PAUSE


def test_a_bad_file_is_named_as_the_user_named_it(intake, tmp_path):
    (path := tmp_path / "cut.flac").write_bytes(GARAGE.read_bytes()[:200_000])
    with pytest.raises(RecordingError, match="truncated") as raised:
        intake().analyze(path)
    assert raised.value.path == path


def test_a_cancelled_analysis_keeps_nothing(intake):
    def impatient(stage, _):
        if stage == "Transcribing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        intake().analyze(GARAGE, progress=impatient)
    assert intake().archive.size() == (0, 0)


def test_a_batch_outlives_a_model_actor_and_an_agent_actor(cluster, intake, tmp_path):
    victims, turn = [actor_of(pool)["pid"] for pool in ("transcriber", "understanding")], threading.Lock()

    def kill(stage, _):
        with turn:
            while stage == "Transcribing" and victims:
                os.kill(victims.pop(), signal.SIGKILL)

    scenes = analyse_all(cluster, intake(), excerpts(tmp_path, 4), kill)
    assert (victims, intake().archive.size()) == ([], (4, 0)), scenes
    assert all(any(event.text for _, event in scene.timeline()) for scene in scenes.values())


def test_a_file_that_keeps_killing_its_actor_is_set_aside_alone(cluster, intake, tmp_path):
    class Allergic:
        name = "ontology"

        def step(self, scene):
            return os._exit(1) if scene.recording.duration == 3 else []

    taking = intake(depth="events")
    taking.runtime = replace(taking.runtime, agents=[Allergic(), *taking.runtime.agents])
    soundfile.write(poison := tmp_path / "poison.wav", read_whole(GARAGE)[: 3 * RATE], RATE)
    scenes = analyse_all(cluster, taking, [poison, *excerpts(tmp_path, 3)])
    assert "set aside" in str(scenes.pop(poison))
    assert all(scene.sources for scene in scenes.values())


def test_the_full_set_gets_pools_of_its_own(cluster, intake, small_checkpoints, fresh_models, monkeypatch):
    for slot, folder in small_checkpoints.items():
        monkeypatch.setenv(f"EARWITNESS_{slot.upper()}", str(folder))
    scene = intake(models="full", transcript=False).analyze(GARAGE).scene
    assert {"tagger", "voices"} <= scene.models.keys() & {pool.name for pool in cluster.pools()}
    assert_alike(scene, intake(None, "full", transcript=False).analyze(GARAGE).scene)


@given(st.integers(0, 40), st.integers(-5, 20), st.integers(0, 20))
def test_a_shared_track_reads_like_its_own(cluster, size, start, length):
    from earwitness.services.cluster import board, parcels, sharing

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "PIECE", 7)
        own = track(np.arange(1, size + 1), 3)
        shared = parcels.unpack(parcels.pack(own, board.Link(cluster._board, "none")))
        assert (shared.steps, shared.size) == (own.steps, own.size)
        assert np.array_equal(shared.read(start, start + length), own.read(start, start + length))
