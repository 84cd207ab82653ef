"""Tell whether two clips are one recording, whatever their codec, rate, gain or trim."""

from collections.abc import Callable

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.ndimage import uniform_filter1d

from earwitness.audio.units import RATE, Floats

BAND = (100, 4000)  # Hz, in which lossy codecs keep the wave's shape
SMOOTHED = 20  # Hz over which the spectrum is levelled, so that a common hum makes no match
# Of ESC-50's training clips, copies at 16 to 32 kbit/s reach 0.64 or more, and other takes 0.27 at most.
SAME = 0.45
SUSPECTS, ALIKE = 4, 0.4  # the nearest clips, from this cosine on, have their waves compared


def correlation(first: Floats, second: Floats) -> float:
    """The highest at any delay, once whitened: 1 for a copy, and near 0 for another take."""
    size = next_fast_len(len(first) + len(second), real=True)
    hertz, spectra = rfftfreq(size, 1 / RATE), np.stack([rfft(wave, size) for wave in (first, second)])
    power = uniform_filter1d(np.abs(spectra).astype(float) ** 2, SMOOTHED * size // RATE + 1).clip(0)
    level = np.sqrt(power.prod(axis=0))
    spectra = (
        spectra * ((hertz >= BAND[0]) & (hertz <= BAND[1])) / np.sqrt(level + 1e-3 * level.max() + 1e-20)
    )
    energy = np.prod(np.linalg.norm(spectra, axis=1)) * 2 / size
    return float(np.abs(irfft(spectra[0] * spectra[1].conj(), size)).max() / (energy + 1e-20))


def is_copy(wave: Floats, cosines: Floats, wave_of: Callable[[int], Floats | None]) -> bool:
    """`cosines` are its embedding's with the other clips', whose waves are read only if they are near."""
    suspects = (wave_of(int(at)) for at in np.argsort(-cosines)[:SUSPECTS] if cosines[at] >= ALIKE)
    return any(other is not None and correlation(wave, other) >= SAME for other in suspects)
