"""Signal levels, in dB below full scale."""

import numpy as np

from earwitness.audio.units import STEP, Floats

FLOOR_DB = -120.0


def decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + 10 ** (FLOOR_DB / 10)), np.float32)


def step_power(wave: Floats) -> Floats:
    """The variance of each step, which leaves a DC offset out. A last, short step counts as one."""
    whole = len(wave) // STEP * STEP
    power = wave[:whole].reshape(-1, STEP).var(axis=1)
    return np.append(power, wave[whole:].var()) if whole < len(wave) else power


def a_weighting(hertz: Floats) -> Floats:
    """The gain that IEC 61672 defines."""
    square = np.square(hertz, dtype=np.float64)
    poles = (square + 20.6**2) * np.sqrt((square + 107.7**2) * (square + 737.9**2)) * (square + 12194**2)
    return np.asarray(10 ** (2 / 20) * 12194**2 * square**2 / poles, np.float32)
