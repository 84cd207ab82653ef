"""What a steady sound is like, glance by glance, whatever the recorder's gain."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earwitness.audio.spans import cut
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, Floats, Span

GLANCE, HOP = 20, 10  # steps
FINE, QUICK = (2048, 128), (256, 32)  # samples in a window, and bands: for tones, and for knocks
LOWEST, HIGHEST = 40, 7800  # hertz
FLOOR = 1e-3  # in a band's power, at unit level; about 60 dB below white noise in the fine bands
PEAK_WEIGHT = 0.25  # peaks vary more by chance; chosen on the machines in UrbanSound8K's training folds
BEND = 700  # hertz, of the mel scale


def glances(audio: Track) -> Iterator[tuple[Span, Floats]]:
    """They overlap by half or more, and cover all of it."""
    spare = max(0, audio.steps - GLANCE)
    for start in sorted({at for span in cut((0, spare), -(-spare // HOP)) for at in span}):
        end = min(start + GLANCE, audio.steps)
        yield (start, end), texture(audio.values(start, end))


def texture(wave: Floats) -> Floats:
    """In dB: each fine band against the median one, then each quick band's peak against its median."""
    wave = np.resize(wave - wave.mean(), max(len(wave), FINE[0])) / (wave.std() + 1e-9)
    fine, quick = (_bands(wave, *resolution) for resolution in (FINE, QUICK))
    levels, (usual, peaks) = (
        10 * np.log10(fine.mean(axis=0)),
        10 * np.log10([np.median(quick, 0), quick.max(0)]),
    )
    return np.concatenate([levels - np.median(levels), PEAK_WEIGHT * (peaks - usual)], dtype=np.float32)


def describe(part: int, change: float) -> str:
    """A change in one part of a texture."""
    hertz = np.concatenate([_centres(bands) for _, bands in (FINE, QUICK)])[part]
    kind, change_db = ("level", change) if part < FINE[1] else ("peaks", change / PEAK_WEIGHT)
    return f"{kind} {change_db:+.0f} dB near {float(f'{hertz:.2g}'):.0f} Hz"


def _bands(wave: Floats, size: int, bands: int) -> Floats:
    frames = sliding_window_view(wave, size)[:: size // 2] * np.hanning(size).astype(np.float32)
    return np.asarray(np.abs(fft.rfft(frames)) ** 2 @ _filters(size, bands) + FLOOR)


def _centres(bands: int) -> Floats:
    return np.geomspace(LOWEST + BEND, HIGHEST + BEND, bands + 2, dtype=np.float32)[1:-1] - BEND


@cache
def _filters(size: int, bands: int) -> Floats:
    """Triangles (bin, band)."""
    bins, centres = (np.log(hertz + BEND) for hertz in (fft.rfftfreq(size, 1 / RATE), _centres(bands)))
    return np.asarray((1 - abs(bins[:, None] - centres) / (centres[1] - centres[0])).clip(0), np.float32)
