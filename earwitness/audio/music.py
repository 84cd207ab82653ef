"""The tempo and the key of a stretch of music, each with a confidence."""

import numpy as np
import torch
from scipy import signal
from scipy.ndimage import gaussian_filter1d, median_filter, uniform_filter1d
from scipy.special import expit, softmax
from torchaudio.functional import melscale_fbanks

from earwitness.audio.spectra import power_of, spectrum_of
from earwitness.audio.units import RATE, Floats

SHORTEST = 4 * RATE  # samples
ONSET_FFT, ONSET_HOP = 512, 160
ONSET_RATE = RATE // ONSET_HOP
BANDS = melscale_fbanks(ONSET_FFT // 2 + 1, 30, 8000, 40, RATE).T
TEMPOS = np.geomspace(50, 210, 720)  # beats a minute
# The next two were chosen on rendered validation pieces. The confidences are by judgement.
USUAL_TEMPO, SPREAD = 112, 0.8  # the spread is in octaves
PULSES = {0.5: 0.3, 1: 0.7, 2: 1, 4: 1, 8: 1}  # the weight of the onsets' repetition after so many beats
KEY_FFT = 4096
TONICS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# Each semitone's fit above the tonic: Krumhansl and Kessler's profiles (1982) plus Temperley's (1999).
PROFILES = {
    "major": (11.35, 4.23, 6.98, 4.33, 8.88, 8.09, 4.52, 9.69, 4.39, 7.16, 3.79, 6.88),
    "minor": (11.33, 4.68, 7.02, 9.88, 4.60, 7.53, 4.54, 9.25, 7.48, 4.69, 4.84, 7.17),
}
KEYS = [f"{tonic} {mode}" for mode in PROFILES for tonic in TONICS]
# These two were also chosen on rendered validation pieces.
OVERTONES = {0: 1.0, 7: 0.4, 4: 0.1}  # where a note's partials fall, in semitones
OPENING = 12  # frames, or 1.5 s, that count twice, as a piece tends to open in its key


def tempo(wave: Floats) -> tuple[float, float]:
    """Beats a minute. The confidence is in the pulse, which some would count twice as fast or slow."""
    power = BANDS @ power_of(spectrum_of(torch.from_numpy(wave), ONSET_FFT, ONSET_HOP))
    levels = (power / (power.mean() + 1e-20) + 0.01).log().numpy()
    onsets = (levels[:, 2:] - levels[:, :-2]).clip(0).sum(axis=0)
    onsets = gaussian_filter1d(onsets - uniform_filter1d(onsets, ONSET_RATE), 1.5)
    repeats = signal.correlate(onsets, onsets)[len(onsets) - 1 :]
    repeats /= repeats[0] + 1e-12
    beats = 60 * ONSET_RATE / TEMPOS
    fits = sum(w * np.interp(n * beats, np.arange(len(repeats)), repeats, right=0) for n, w in PULSES.items())
    fits = np.asarray(fits) / sum(PULSES.values())
    best = (fits * np.exp(-0.5 * (np.log2(TEMPOS / USUAL_TEMPO) / SPREAD) ** 2)).argmax()
    noise = len(onsets) ** -0.5  # of a correlation
    return float(TEMPOS[best]), float(0.95 * expit(25 * (fits[best] - 0.07 - 3 * noise)))


def key(wave: Floats) -> tuple[str, float]:
    chroma = _chroma(wave)
    profiles = np.array([np.roll(profile, tonic) for profile in PROFILES.values() for tonic in range(12)])
    heard = np.sum([weight * np.roll(profiles, step, axis=1) for step, weight in OVERTONES.items()], axis=0)
    fits = np.corrcoef(chroma + 1e-9 * np.arange(12), heard)[0, 1:]
    tonal = expit(20 * (chroma.std() / (chroma.mean() + 1e-12) - 0.3))  # noise has all twelve alike
    return KEYS[fits.argmax()], float(softmax(30 * np.append(fits, 0.6))[:-1].max() * tonal)


def _chroma(wave: Floats) -> Floats:
    """How much of each of the twelve notes there is, from spectral peaks and in the music's own tuning."""
    magnitudes = spectrum_of(torch.from_numpy(wave), KEY_FFT, KEY_FFT // 2).abs().numpy()[: KEY_FFT // 8]
    magnitudes = np.log(magnitudes + 1e-4 * magnitudes.max() + 1e-20)
    below, peak, above = magnitudes[:-2], magnitudes[1:-1], magnitudes[2:]
    standing = peak > median_filter(peak, (21, 1)) + 1
    bins, frames = np.nonzero((peak > below) & (peak >= above) & standing)
    below, peak, above = (rows[bins, frames] for rows in (below, peak, above))
    hertz = (bins + 1 + 0.5 * (below - above) / (below - 2 * peak + above)) * RATE / KEY_FFT
    notes = 12 * np.log2(hertz / 440) + 9
    weights = np.exp(0.6 * peak) * (hertz > 50) / np.sqrt(1 + hertz / 300)
    weights /= np.sqrt(np.bincount(frames, weights)[frames] + 1e-20)  # a soft passage counts too
    weights *= 1 + (frames < OPENING)
    tuning = np.angle(weights @ np.exp(2j * np.pi * notes)) / (2 * np.pi)
    return np.bincount((notes - tuning).round().astype(int) % 12, weights, 12).astype(np.float32)
