"""A sound level meter: A-weighted levels over time, and third-octave levels."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, signal

from earwitness.audio.levels import a_weighting, decibels
from earwitness.audio.original import Block
from earwitness.audio.units import FRAME_RATE, Floats

FAST = 0.125  # seconds; the time constant of a meter's "fast" setting
DECADE = (10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80)
NOMINAL = [f"{DECADE[band % 10] * 10 ** (band // 10 - 1):g}" for band in range(13, 44)]  # 20 Hz to 20 kHz
EDGES = 10 ** (np.arange(12.5, 44) / 10)  # hertz; base-ten bands, as in IEC 61260


@dataclass(frozen=True)
class Reading:
    """What a meter makes of one block. Readings of successive blocks join end to end."""

    power: Floats  # (frame, channel), A-weighted
    bands: Floats  # energy, in power times frames, of each third octave that the sample rate holds whole


def read_meter(block: Block, wave: Floats) -> Reading:
    """`wave` is (channel, sample), with the block's margins. Channels are averaged by power."""
    size = fft.next_fast_len(wave.shape[1], real=True)
    gains = a_weighting(fft.rfftfreq(size, 1 / block.rate))
    weighted = block.trim(fft.irfft(fft.rfft(wave, size) * gains, size))
    starts = np.arange(0, weighted.shape[1], block.rate / FRAME_RATE).astype(int)
    power = np.add.reduceat(weighted**2, starts, axis=1) / np.diff(starts, append=weighted.shape[1])
    inner = block.trim(wave)
    size = fft.next_fast_len(max(inner.shape[1], block.rate), real=True)
    lines = np.square(np.abs(fft.rfft(inner - inner.mean(axis=1, keepdims=True), size))).mean(axis=0)
    edges = np.ceil(EDGES[block.rate / 2 >= EDGES] * size / block.rate).astype(int)
    bands = np.add.reduceat(np.append(lines, 0), edges)[:-1] * 2 / size * FRAME_RATE / block.rate
    return Reading(power.T.astype(np.float32), bands.astype(np.float32))


def statistics(runs: list[Floats], offset: float) -> dict[str, float]:
    """From unbroken runs of A-weighted power. A meter's needle has to rise first, which L90 leaves out."""
    keep = np.exp(-1 / (FAST * FRAME_RATE))
    needles = [signal.lfilter([1 - keep], [1, -keep], run) for run in runs]
    settled = np.concatenate(
        [needle[min(round(2 * FAST * FRAME_RATE), len(needle) // 2) :] for needle in needles]
    )
    powers = {
        "LAeq": np.concatenate(runs).mean(dtype=np.float64),
        "Lmax": max(needle.max() for needle in needles),
        "L10": np.percentile(settled, 90),
        "L90": np.percentile(settled, 10),
    }
    return {name: round(float(decibels(power)) + offset, 1) for name, power in powers.items()}


def by_second(power: Floats, offset: float) -> list[float]:
    """From A-weighted power by frame. The last second may be a part of one."""
    starts = np.arange(0, len(power), FRAME_RATE)
    means = np.add.reduceat(power, starts) / np.diff(starts, append=len(power))
    return [round(level + offset, 1) for level in decibels(means.astype(np.float32)).tolist()]


def third_octaves(energy: Floats, frames: int, offset: float) -> dict[str, float]:
    levels = decibels(energy / np.float32(frames)).tolist()
    return {name: round(level + offset, 1) for name, level in zip(NOMINAL, levels, strict=False)}
