"""What draws the ear: a centre-surround map (Kayser 2005) and Bayesian surprise (Schauerte 2013).

Both work on level differences in bands, so the recording's gain does not matter.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter1d, uniform_filter1d

from earwitness.audio.levels import step_power
from earwitness.audio.spectra import power_in
from earwitness.audio.tracks import Track
from earwitness.audio.units import BINS, FFT, FRAME_RATE, FRAMES_PER_STEP, Floats

BAND_STARTS = np.unique(np.geomspace(12, BINS + 10, 33).astype(int) - 10)[:-1]  # bins, near the mel scale
BANDS = len(BAND_STARTS)
RANGE = 1e-6  # of the loudest step's power; what is fainter draws no attention, however sudden
SCALES = (1, 2, 4)  # frames and half bands; the centres' widths, with surrounds four times as wide
RIPPLE_DB = 1.5  # the contrast that steady noise has by chance
RIVALRY = 15  # frames over which peaks compete
MEMORY = FRAME_RATE  # frames that the listener's expectation rests on
LEAST_VARIANCE = 4  # dB squared; no level is expected more exactly than this
CONTEXT = 15  # steps read beyond each block


def in_bands(power: Floats) -> Floats:
    """(..., bin) to (..., band)."""
    return np.add.reduceat(power, BAND_STARTS, axis=-1)


def saliency_of(audio: Track) -> Track:
    """For each step, the two maps (2, band): conspicuity, then surprise."""
    loudest = max(step_power(audio.values(*span)).max() for span in audio.blocks())
    maps = Track(2, BANDS)
    for start, end in audio.blocks():
        first, last = max(0, start - CONTEXT), min(audio.steps, end + CONTEXT)
        power = in_bands(power_in(audio, (first, last)))
        # The windows at a recording's ends are half empty, which is no onset.
        whole = power[2 : max(3, len(power) - FRAMES_PER_STEP - 1)]
        power = np.pad(whole, ((2, len(power) - 2 - len(whole)), (0, 0)), "symmetric")
        levels = 10 * np.log10(power + RANGE * loudest * FFT**2 / BANDS + 1e-20)
        both = np.stack([conspicuity(levels), surprise(levels)], axis=1)
        maps.append(both.reshape(-1, FRAMES_PER_STEP, 2, BANDS).mean(axis=1)[start - first : end - first])
    return maps


def conspicuity(levels: Floats) -> Floats:
    """Intensity, frequency contrast and temporal contrast, each against its surround and at three scales."""
    blurred = {
        s: gaussian_filter(levels, (s, s / 2), truncate=3) for s in {*SCALES, *(4 * s for s in SCALES)}
    }
    total = np.zeros_like(levels)
    for scale in SCALES:
        intensity = blurred[scale] - blurred[4 * scale]
        beside = np.pad(intensity, ((0, 0), (scale + 1, scale + 1)), "edge")
        ridges = intensity - (beside[:, :BANDS] + beside[:, -BANDS:]) / 2
        onsets = intensity - np.pad(intensity, ((3 * scale, 0), (0, 0)), "edge")[: len(levels)]
        total += sum(_lone_peaks(np.maximum(map - RIPPLE_DB, 0)) for map in (intensity, ridges, onsets))
    return np.asarray(total / (3 * len(SCALES)), np.float32)


def _lone_peaks(map: Floats) -> Floats:
    """A map with few peaks is kept, and one that is high all over is turned down."""
    peak, mean = maximum_filter1d(map.max(axis=1), RIVALRY), uniform_filter1d(map.mean(axis=1), RIVALRY)
    return np.asarray(map * np.square(1 - mean / (peak + 1e-6))[:, None])


def surprise(levels: Floats) -> Floats:
    """In nats, how far each frame moves a Gaussian belief about its band's level."""
    history = np.pad(levels.astype(np.float64), ((MEMORY, 0), (0, 0)), "symmetric")
    sums = (np.cumsum(np.pad(history**power, ((1, 0), (0, 0))), axis=0) for power in (1, 2))
    mean, square = ((total[MEMORY:-1] - total[: -MEMORY - 1]) / MEMORY for total in sums)
    prior = square - mean**2 + LEAST_VARIANCE
    shift = (levels - mean) / (MEMORY + 1)
    posterior = MEMORY * (prior / (MEMORY + 1) + shift**2)
    return np.asarray((np.log(prior / posterior) + (posterior + shift**2) / prior - 1) / 2, np.float32)
