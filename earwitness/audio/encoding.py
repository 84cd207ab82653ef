"""Write audio, block by block."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from earwitness.audio.units import RATE, Floats
from earwitness.errors import EarwitnessError

FLOAT = "pcm_f32le"  # neither clips, nor loses a quiet stem in rounding
FLAC_CHANNELS = 8
LOSSLESS = {".wav": FLOAT, ".flac": "flac"}


@contextmanager
def audio_writer(
    path: Path,
    rate: int = RATE,
    layout: str = "mono",
    codec: str = FLOAT,
    options: dict[str, str] | None = None,
) -> Iterator[Callable[[Floats], None]]:
    """Yields a function that takes blocks (sample, channel). The suffix picks the container."""
    large = {"rf64": "auto"} if path.suffix.lower() == ".wav" else {}
    with av.open(str(path.absolute()), "w", container_options=large) as container:
        stream = container.add_stream(codec, rate, options, layout=layout)
        assert isinstance(stream, av.AudioStream)
        if codec == "flac":
            if stream.codec_context.layout.nb_channels > FLAC_CHANNELS:
                raise EarwitnessError(f"FLAC holds up to {FLAC_CHANNELS} channels: write a .wav file instead")
            stream.codec_context.format = "s32"  # which it stores as 24 bits

        def write(block: Floats) -> None:
            frame = av.AudioFrame.from_ndarray(
                np.ascontiguousarray(block, np.float32).reshape(1, -1), "flt", layout
            )
            frame.sample_rate = rate
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode(None))


def write_audio(
    path: Path, blocks: Iterable[Floats], codec: str = FLOAT, options: dict[str, str] | None = None
) -> None:
    """16 kHz mono."""
    with audio_writer(path, codec=codec, options=options) as write:
        for block in blocks:
            write(block)
