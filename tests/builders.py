"""What the tests build their inputs from."""

from pathlib import Path

import av
import numpy as np
from hypothesis import strategies as st

from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP
from earwitness.scene.bouts import Bout, Heard, Lead
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Concept, Event, Recording, Source
from earwitness.scene.options import Options
from earwitness.scene.scene import Scene

ROOT = Path(__file__).parent.parent
GARAGE = ROOT / "examples/garage.flac"


def tone(seconds=2.0, rate=RATE, hertz=440):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def hiss(seconds, level_db=-20, rate=RATE, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * rate), np.float32) * 10 ** (
        level_db / 20
    )


def encode(path, wave, codec, rate=48000, video_seconds=0, options=None):
    with av.open(str(path), "w", options=options) as container:
        audio = container.add_stream(codec, rate, layout="mono", bit_rate=64000) if codec else None
        if video_seconds:
            video = container.add_stream("mpeg4", 5, width=32, height=32)
            for _ in range(5 * video_seconds):
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            container.mux(video.encode(None))
        if audio:
            for start in range(0, len(wave), 4096):
                frame = av.AudioFrame.from_ndarray(wave[None, start : start + 4096], "flt", "mono")
                frame.sample_rate, frame.pts = rate, start
                container.mux(audio.encode(frame))
            container.mux(audio.encode(None))
    return path


def track(values, *row):
    result = Track(*(row or (STEP,)))
    result.append(np.asarray(values))
    return result


def source(id, kind, times, concept=None, confidence=0.9, text=None):
    events = [
        Event(id=f"{id}e{number}", start=start, end=end, confidence=confidence, text=text)
        for number, (start, end) in enumerate(times, 1)
    ]
    return Source(id=id, kind=kind, concept=concept, confidence=confidence, events=events)


def graph(seconds=30, audio=None):
    recording = Recording(id="abc", path="a.wav", duration=seconds)
    return SceneGraph(recording, Path("a.wav"), audio or track(np.zeros(seconds * RATE)), Options())


def scene(sources, path="take 1.wav"):
    recording = Recording(id="abc", path=path, duration=10000)
    return Scene(
        recording=recording, description="", sources=sources, relations=[], depth="scene", models={}, trace=[]
    )


def spans(limit):
    """Sorted spans that do not touch."""
    edges = st.lists(st.integers(0, limit), unique=True, min_size=2, max_size=8).map(sorted)
    return edges.map(lambda e: list(zip(e[::2], e[1::2], strict=False)))


@st.composite
def sources(draw, limit=90000):
    choices = [
        ("speech", Concept(id="/m/09x0r", label="Speech")),
        ("music", Concept(id="/m/04rlf", label="Music")),
        ("sound", Concept(id="/m/07pbtc8", label="Walk, footsteps")),
    ]
    words = st.one_of(st.none(), st.text(max_size=20), st.just("a --> b\n\n<i>&\tc"))
    return [
        source(
            f"s{n}",
            kind,
            [(a / 10, b / 10) for a, b in draw(spans(limit))],
            concept,
            text=draw(words) if kind == "speech" else None,
        )
        for n, (kind, concept) in enumerate(draw(st.lists(st.sampled_from(choices), max_size=4)), 1)
    ]


def heard(id, span, odds, former=(), embedding=(1, 0)):
    lead = Lead((span,), next(iter(odds)), former)
    return Heard(Bout(id, lead, [span], None), odds, np.array(embedding, np.float32))


def buzzer(seed, hertz=620):
    """A made-up signal of 2 s that no network knows, a little different for each seed."""
    rng, time = np.random.default_rng(seed), np.arange(2 * RATE) / RATE
    pitch = hertz * rng.uniform(0.94, 1.06) * (1 + 0.5 * (time * rng.uniform(6, 7) % 1))
    return (0.2 * np.sign(np.sin(2 * np.pi * pitch.cumsum() / RATE)) * (time * 13 % 1 < 0.6)).astype(
        np.float32
    )


def amid(wave, seconds=8, at=3):
    """In faint noise."""
    around = hiss(seconds, -60)
    around[at * RATE :][: len(wave)] += wave
    return around


def said(clues):
    """As JSON, which tells offsets apart."""
    assert type(clues).model_validate_json(clues.model_dump_json()) == clues
    return tuple(clues.model_dump(mode="json", exclude_none=True).values())
