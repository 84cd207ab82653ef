"""Audio in forms that every browser plays, whatever the recording's container, rate and channels."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path

import av
import numpy as np
from scipy.io import wavfile

from earwitness.audio.decoding import read_channels, stream_format
from earwitness.audio.encoding import audio_writer
from earwitness.audio.seeking import read_span
from earwitness.audio.units import Floats

RATES = 8000, 48000  # the range that Web Audio must decode, as far as ears need it
OVERLAP = 0.05  # seconds that a piece shares with the next; the player cross-fades within them
OPUS = {"b": "48k", "compression_level": "3"}  # 22 MB an hour. More effort hardly sounds better


def clip(paths: Sequence[Path], start: float, end: float, channel: int | None = None) -> bytes:
    """The sum of these files in that span, as a WAV file of floats. They share one format and length."""
    rate, layout = _format(paths[0], channel)
    wave = reduce(np.add, (read_span(path, start, end, rate, layout, channel) for path in paths))
    at_least_one = np.pad(wave, ((0, int(not len(wave))), (0, 0)))  # browsers decode no empty file
    wavfile.write(content := io.BytesIO(), rate, at_least_one)
    return content.getvalue()


def pieces(path: Path, seconds: int, channel: int | None = None) -> Iterator[bytes | None]:
    """Ogg Opus files of that length and the OVERLAP, one after the other. None stands for silence."""
    rate, layout = RATES[1], _format(path, channel)[1]
    length, waiting = seconds * rate, list[Floats]()
    with tempfile.TemporaryDirectory() as scratch:
        for block in chain(read_channels(path, rate, layout, channel), [None]):
            waiting += [] if block is None else [block]
            while sum(map(len, waiting)) > (0 if block is None else length + rate * OVERLAP):
                wave = np.concatenate(waiting)
                piece, waiting = wave[: length + round(rate * OVERLAP)], [wave[length:]]
                yield _opus(piece, layout, Path(scratch, "piece.ogg")) if piece.any() else None


def _format(path: Path, channel: int | None) -> tuple[int, str]:
    rate, layout = stream_format(path, channel)
    return int(np.clip(rate, *RATES)), "stereo" if av.AudioLayout(layout).nb_channels > 1 else "mono"


def _opus(wave: Floats, layout: str, path: Path) -> bytes:
    with audio_writer(path, RATES[1], layout, "libopus", OPUS) as write:
        write(wave)
    return path.read_bytes()
