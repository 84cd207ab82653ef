"""The waveform transforms that a preset can name: the recipes' own steps, and the rest from audiomentations.

As it draws from the global generators, each amount is drawn here and given to it as both ends of its range.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import audiomentations
import numpy as np
from numpy.random import Generator

from earwitness.audio.units import RATE, Floats
from earwitness.training import augmentation

ROLLOFF = {"min_rolloff": 18, "max_rolloff": 18}  # dB an octave
BANDWIDTH = {"min_bandwidth_fraction": 1.0, "max_bandwidth_fraction": 1.0, **ROLLOFF}  # of the centre
AGC_SECONDS = 0.1


class Draw(NamedTuple):
    amount: float
    rng: Generator
    recordings: Sequence[Floats]  # from the user's folder

    def recording(self) -> Floats:
        return self.recordings[int(self.rng.integers(len(self.recordings)))]


class Effect(NamedTuple):
    apply: Callable[[Floats, Draw], Floats]
    unit: str = ""  # the key of its range in a preset
    usual: tuple[float, float] = (0, 0)
    limits: tuple[float, float] = (0, 0)
    takes_folder: bool = False


def _stock(name: str, amount: str, **fixed: Any) -> Callable[[Floats, Draw], Floats]:
    def apply(wave: Floats, draw: Draw) -> Floats:
        ends = {f"min_{amount}": draw.amount, f"max_{amount}": draw.amount}
        return np.asarray(getattr(audiomentations, name)(p=1, **ends, **fixed)(wave, RATE))

    return apply


def _as_loud(changed: Floats, wave: Floats) -> Floats:
    return np.asarray(changed * (wave.std() / (changed.std() + 1e-20)))


def _levelled(apply: Callable[[Floats, Draw], Floats]) -> Callable[[Floats, Draw], Floats]:
    return lambda wave, draw: _as_loud(apply(wave, draw), wave)


def _added(make: Callable[[int, Generator], Floats]) -> Callable[[Floats, Draw], Floats]:
    def apply(wave: Floats, draw: Draw) -> Floats:
        if draw.recordings:
            whole = draw.recording()
            other = whole.take(draw.rng.integers(len(whole)) + np.arange(len(wave)), mode="wrap")
        else:
            other = make(len(wave), draw.rng)
        return np.asarray(wave + _as_loud(other, wave) * 10 ** (-draw.amount / 20))

    return apply


def _room(wave: Floats, draw: Draw) -> Floats:
    if not draw.recordings:
        return augmentation.convolve(wave, augmentation.room_response(draw.amount, draw.rng))
    response = draw.recording()
    direct = int(np.abs(response).argmax())  # the silence before it would only delay the clip
    return augmentation.convolve(wave, response[max(0, direct - RATE // 1000) :][: len(wave)])


def _clip(wave: Floats, draw: Draw) -> Floats:
    ceiling = float(np.abs(wave).max()) * 10 ** (-draw.amount / 20) + 1e-20
    return np.asarray(audiomentations.Clip(-ceiling, ceiling, p=1)(wave, RATE))


EFFECTS = {
    "pitch": Effect(_stock("PitchShift", "semitones"), "semitones", (-2, 2), (-24, 24)),
    "stretch": Effect(
        lambda wave, draw: augmentation.stretch(wave, draw.rng, draw.amount), "length", (0.8, 1.25), (0.25, 4)
    ),
    "speed": Effect(
        lambda wave, draw: augmentation.change_speed(wave, draw.amount), "rate", (0.9, 1.1), (0.25, 4)
    ),
    "shift": Effect(_stock("Shift", "shift"), "share", (-0.5, 0.5), (-0.5, 0.5)),  # it wraps round
    "impulse_response": Effect(_levelled(_room), "seconds", (0.15, 0.9), (0.05, 10), takes_folder=True),
    "background": Effect(_added(augmentation.ambience), "snr_db", (10, 30), (-20, 100), takes_folder=True),
    "noise": Effect(_added(augmentation.noise), "snr_db", (15, 40), (-20, 100)),
    "equaliser": Effect(
        lambda wave, draw: augmentation.colour(wave, draw.rng, draw.amount), "db", (0, 6), (0, 24)
    ),
    "low_pass": Effect(_stock("LowPassFilter", "cutoff_freq", **ROLLOFF), "hertz", (3000, 7500), (20, 7900)),
    "high_pass": Effect(_stock("HighPassFilter", "cutoff_freq", **ROLLOFF), "hertz", (40, 400), (10, 7900)),
    "band_pass": Effect(
        _stock("BandPassFilter", "center_freq", **BANDWIDTH), "hertz", (500, 3000), (20, 7900)
    ),
    "band_stop": Effect(
        _stock("BandStopFilter", "center_freq", **BANDWIDTH), "hertz", (200, 4000), (20, 7900)
    ),
    "compression": Effect(
        _levelled(lambda wave, draw: augmentation.compress(wave, AGC_SECONDS, 1 - 1 / draw.amount)),
        "ratio",
        (1.2, 2.2),
        (1, 20),
    ),
    "distortion": Effect(
        _levelled(lambda wave, draw: augmentation.overdrive(wave, draw.amount)), "drive", (1.5, 8), (0.1, 100)
    ),
    "clipping": Effect(_clip, "db", (1, 12), (0, 60)),
    "codec": Effect(
        _levelled(lambda wave, draw: augmentation.recode(wave, draw.rng, 8 * round(draw.amount / 8))),
        "kbps",
        (24, 40),
        (24, 64),  # WMA goes no lower, and AAC no higher at 16 kHz
    ),
    "gain": Effect(_stock("Gain", "gain_db"), "db", (-12, 6), (-60, 60)),
    "polarity": Effect(lambda wave, _: np.asarray(audiomentations.PolarityInversion(p=1)(wave, RATE))),
}
