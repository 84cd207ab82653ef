"""Read a span of a recording without decoding all that comes before it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from earwitness.audio.decoding import main_stream, reading, to_layout, to_mono
from earwitness.audio.units import RATE, Floats

RUN_UP = 0.25  # seconds decoded before a span, as MP3, AAC and Opus frames lean on those before them
Decode = Callable[[Iterable[av.AudioFrame]], Iterator[Floats]]


def read_mono(path: Path, start: float, end: float, channel: int | None = None) -> Floats:
    """At 16 kHz, as the models hear it. It is cut short where the recording ends."""
    with reading(path) as container:
        return _span(container, start, end, RATE, partial(to_mono, channel=channel))


def read_span(
    path: Path, start: float, end: float, rate: int, layout: str, channel: int | None = None
) -> Floats:
    """(sample, channel)."""
    decode = partial(to_layout, rate=rate, layout=layout, channel=channel)
    with reading(path) as container:
        return _span(container, start, end, rate, decode).reshape(-1, av.AudioLayout(layout).nb_channels)


def probe(path: Path, times: Iterable[float], channel: int | None = None) -> Iterator[tuple[Floats, int]]:
    """One channel of a frame or two near each time, with its rate. It is quick rather than exact."""
    with reading(path) as container:
        floats = av.AudioResampler("fltp")
        for time in times:
            wave, rate = np.zeros(0, np.float32), RATE
            for frame in _frames_from(container, time):
                frame.pts, rate = None, frame.sample_rate
                with suppress(ValueError):  # the stream has changed its format
                    wave = np.append(
                        wave, [one.to_ndarray()[: channel or 1][-1] for one in floats.resample(frame)]
                    )
                if not len(wave) or len(wave) > rate / 12:
                    break
            yield np.nan_to_num(wave, posinf=0, neginf=0), rate


def _frames_from(container: InputContainer, time: float) -> Iterator[av.AudioFrame]:
    """From at or before that time. Up to zero it does not seek, and so needs a container that is unread."""
    stream = main_stream(container)
    if time > 0 and stream.time_base:
        container.seek((stream.start_time or 0) + round(time / stream.time_base), stream=stream)
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):  # a seek may land amid a frame
            yield from packet.decode()


def _span(container: InputContainer, start: float, end: float, rate: int, decode: Decode) -> Floats:
    stream, frames = main_stream(container), _frames_from(container, start - RUN_UP)
    if not (first := next(frames, None)):
        return np.zeros(0, np.float32)
    origin = float((stream.start_time or 0) * (stream.time_base or 0))
    at = round(((first.time or 0) - origin) * rate) if start > RUN_UP else 0
    begin, stop, kept = round(start * rate), round(end * rate), list[Floats]()
    for block in decode(chain([first], frames)):
        if not kept and at > begin:  # the seek fell late
            kept.append(np.zeros((min(at, stop) - begin, *block.shape[1:]), np.float32))
        kept.append(block[max(0, begin - at) : max(0, stop - at)])
        if (at := at + len(block)) >= stop:
            break
    return np.concatenate(kept) if kept else np.zeros(0, np.float32)
