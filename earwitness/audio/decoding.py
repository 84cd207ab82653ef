"""Read the audio of any container in blocks: as 16 kHz mono, or as it is.

Where a function takes a `channel`, which counts from 1, it reads the file as if it held no other.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from earwitness.audio.truncation import is_cut_short, outlasts_its_header
from earwitness.audio.units import RATE, Floats
from earwitness.errors import RecordingError

LONGEST_HOURS = 48  # twice the longest file that field recorders write
LOUDEST = 2.0**16  # times full scale; leaves room for float files that hold 16-bit values unscaled
OPPOSED = -0.7  # the correlation below which a channel counts as wired the wrong way round
UNREADABLE_PACKETS = 3  # tags and stray bytes at a file's ends make a few; more is damage


def read_blocks(
    path: Path, progress: Callable[[float], None] | None = None, channel: int | None = None
) -> Iterator[Floats]:
    """Blocks of up to one second. A file that proves to be cut short raises after its last block."""
    samples = 0
    with reading(path, channel) as container:
        for block in to_mono(_frames(path, container), channel):
            samples += len(block)
            if samples > LONGEST_HOURS * 3600 * RATE:
                raise _too_long(path)
            if progress and container.duration:
                progress(min(1, samples / RATE * av.time_base / container.duration))
            yield block
    if not samples:
        raise RecordingError(path, "holds no audio samples")


def read_whole(path: Path) -> Floats:
    return np.concatenate(list(read_blocks(path)))


def stream_format(path: Path, channel: int | None = None) -> tuple[int, str]:
    """The sample rate and the channel layout with which the audio starts."""
    with reading(path) as container:
        for frame in _frames(path, container):
            return frame.sample_rate, "mono" if channel else frame.layout.name
    raise RecordingError(path, "holds no audio samples")


def read_channels(path: Path, rate: int, layout: str, channel: int | None = None) -> Iterator[Floats]:
    """Blocks (sample, channel) of up to one second."""
    with reading(path, channel) as container:
        yield from to_layout(_frames(path, container), rate, layout, channel)


def check_file(path: Path) -> None:
    """Raises what its header shows to be wrong."""
    with reading(path) as container:
        _check_length(path, container)


def has_audio(path: Path) -> bool:
    try:
        with reading(path):
            return True
    except RecordingError:
        return False


@contextmanager
def reading(path: Path, channel: int | None = None) -> Iterator[InputContainer]:
    try:
        with _open(path) as container:
            if channel and channel > (count := main_stream(container).codec_context.layout.nb_channels):
                raise RecordingError(path, f"has no channel {channel}, but only {count}")
            yield container
    except (av.InvalidDataError, av.EOFError) as error:
        raise RecordingError(path, "not audio or video, or damaged or truncated past reading") from error
    except (av.FFmpegError, OSError) as error:
        raise RecordingError(path, f"cannot be read: {error.strerror}") from error


def main_stream(container: InputContainer) -> av.AudioStream:
    stream = container.streams.best("audio") or container.streams.audio[0]
    assert isinstance(stream, av.AudioStream)
    return stream


def _open(path: Path) -> InputContainer:
    if not path.is_file():
        raise RecordingError(path, "not a regular file" if path.exists() else "no such file")
    if not path.stat().st_size:
        raise RecordingError(path, "the file is empty")
    # An absolute path cannot be taken for a URL, and the whitelist keeps playlists off the network.
    options = {"protocol_whitelist": "file", "ignore_length": str(int(outlasts_its_header(path)))}
    container = av.open(str(path.absolute()), options=options)
    if not container.streams.audio:
        container.close()
        raise RecordingError(path, "holds no audio stream")
    return container


def _too_long(path: Path) -> RecordingError:
    return RecordingError(path, f"longer than the limit of {LONGEST_HOURS} hours; split it first")


def _check_length(path: Path, container: InputContainer) -> None:
    if (container.duration or 0) > LONGEST_HOURS * 3600 * av.time_base:
        raise _too_long(path)


def _frames(path: Path, container: InputContainer) -> Iterator[av.AudioFrame]:
    stream = main_stream(container)
    _check_length(path, container)
    reached, unreadable, last_is_partial = 0.0, 0, False
    for packet in container.demux():  # every stream, as the declared duration is that of the longest
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream:
            continue
        last_is_partial = packet.is_corrupt if packet.size else last_is_partial
        try:
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))
        except av.InvalidDataError:
            unreadable += 1
            if unreadable > UNREADABLE_PACKETS:
                raise RecordingError(
                    path, f"damaged: the audio at {reached:.1f} s cannot be decoded"
                ) from None
    if is_cut_short(path, container, reached, last_is_partial):
        raise RecordingError(path, f"truncated: the audio breaks off after {reached:.1f} s")


def _runs(frames: Iterable[av.AudioFrame]) -> Iterator[Iterator[av.AudioFrame]]:
    """Broadcast captures and joined files change their rate or channels midway."""
    return (run for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)))


def to_layout(
    frames: Iterable[av.AudioFrame], rate: int, layout: str, channel: int | None = None
) -> Iterator[Floats]:
    return (block for run in _runs(frames) for block in _resample(run, rate, layout, channel))


def to_mono(frames: Iterable[av.AudioFrame], channel: int | None = None) -> Iterator[Floats]:
    for run in _runs(frames):
        products = np.zeros(())  # (channel, channel), over all blocks so far
        for block in _resample(run, RATE, None, channel):
            centred = block - block.mean(axis=0, dtype=np.float64)
            products = products + centred.T @ centred
            powers = products.diagonal()
            signs = np.where(products[0] < OPPOSED * np.sqrt(powers[0] * powers), -1, 1)
            yield block @ (signs / len(signs)).astype(np.float32)


def _resample(
    frames: Iterable[av.AudioFrame], rate: int, layout: str | None, channel: int | None
) -> Iterator[Floats]:
    resampler = av.AudioResampler("flt", None if channel else layout, rate, frame_size=rate)
    for frame in chain(frames, [None]):
        for block in resampler.resample(frame):
            samples = np.nan_to_num(block.to_ndarray(), posinf=0, neginf=0).clip(-LOUDEST, LOUDEST)
            samples = samples.reshape(block.samples, -1)
            # A stretch of a broadcast that has fewer channels gives its last.
            yield samples[:, [min(channel, samples.shape[1]) - 1]] if channel else samples
