"""Whatever a caller has of a recording, as a file to send."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness.errors import EarwitnessError, RecordingError

Audio = str | os.PathLike[str] | bytes | NDArray[Any]  # a file, its content, or samples (sample, channel)
BLOCK = 2**20  # bytes, or samples
MOST_CHANNELS = 64


@asynccontextmanager
async def as_file(audio: Audio, rate: int | None) -> AsyncIterator[Path]:
    if isinstance(audio, np.ndarray) != (rate is not None):
        raise EarwitnessError("an array needs its sample rate, as in rate=16000, and nothing else takes one")
    if isinstance(audio, str | os.PathLike):
        if not (path := Path(audio)).is_file():
            raise RecordingError(path, "not a regular file" if path.exists() else "no such file")
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="earwitness-") as scratch:
        if isinstance(audio, np.ndarray):
            await asyncio.to_thread(_encode, path := Path(scratch, "recording.wav"), audio, rate or 0)
        else:
            await asyncio.to_thread((path := Path(scratch, "recording")).write_bytes, audio)
        yield path


async def blocks_of(path: Path) -> AsyncIterator[bytes]:
    try:
        with path.open("rb") as file:
            while block := await asyncio.to_thread(file.read, BLOCK):
                yield block
    except OSError as error:
        raise RecordingError(path, f"cannot be read: {error.strerror}") from error


def _encode(path: Path, samples: NDArray[Any], rate: int) -> None:
    """Floats are at full scale at 1, and integers at the ends of their type."""
    from earwitness.audio.encoding import audio_writer

    channels = samples.shape[1] if samples.ndim == 2 else 1
    if samples.ndim not in (1, 2) or not samples.size or channels > min(MOST_CHANNELS, len(samples)):
        raise EarwitnessError(f"an array is (sample,) or (sample, channel), but this is {samples.shape}")
    if samples.dtype.kind != "f" and samples.dtype not in (np.int16, np.int32):
        raise EarwitnessError(f"an array holds floats, int16 or int32, but this holds {samples.dtype}")
    if rate <= 0:
        raise EarwitnessError("the sample rate must be more than 0")
    scale = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max + 1
    with audio_writer(
        path, int(rate), {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
    ) as write:
        for start in range(0, len(samples), BLOCK):
            write((samples[start : start + BLOCK] / scale).astype(np.float32))
