"""What a source is like, measured on its spectrogram: numbers, and the ontology's terms for them.

The limits between terms are conventions, not fitted to data. docs/attributes.md lists them.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, signal
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earwitness.audio.spans import spans_of
from earwitness.audio.units import BINS, FFT, FRAME_RATE, RATE, Facts, Flags, Floats, Ints

HERTZ = np.arange(BINS, dtype=np.float32) * RATE / FFT
FINE = 4  # lags for each sample, so that high pitches are resolved
LONGEST_LAG = FINE * RATE // 60
WINDOW_CORRELATION = fft.irfft(np.abs(fft.rfft(signal.get_window("hann", FFT))) ** 2, FINE * FFT)[
    :LONGEST_LAG
]
VOICED = 0.6  # the autocorrelation from which a frame has a pitch
QUIET_DB, LOUD_DB = -10, -1  # a source's level against the whole recording
LONGEST_DECAY = 15  # seconds; what fades more slowly than a great bell was not struck
FAINT_DB = 20  # below the source's loud frames; the pitch and the trend of fainter ones are those of noise


class Contours(NamedTuple):
    """One value for each frame of an event."""

    power: Floats
    pitch: Floats  # hertz, or 0
    centroid: Floats  # hertz
    tonality: Floats


def contours(power: Floats) -> Contours:
    """From a power spectrogram (frame, bin)."""
    power = power * (HERTZ > 30) + 1e-20
    total = power.sum(axis=1)
    shares = power / total[:, None]
    lags = fft.irfft(shares, FINE * FFT)[:, :LONGEST_LAG] / WINDOW_CORRELATION.astype(np.float32)
    lags /= lags[:, :1]
    lags *= np.logical_or.accumulate(lags < 0, axis=1)  # the hump at lag zero is no period
    height = lags.max(axis=1).clip(0, 1)
    # The shortest lag that does nearly as well as the best, which may be a multiple of the period.
    period = ((lags[:, :-1] >= 0.9 * height[:, None]) & (lags[:, :-1] >= lags[:, 1:])).argmax(axis=1)
    pitch = np.where((height > VOICED) & (period > 0), FINE * RATE / np.maximum(period, 1), 0)
    floor = np.exp(uniform_filter1d(np.log(shares), 15, axis=1))
    peaks = (shares * (shares > 12 * floor)).sum(axis=1)  # a bell or a chord is tonal without a period
    return Contours(total, pitch.astype(np.float32), shares @ HERTZ, np.maximum(peaks, height**3))


def attributes(events: list[tuple[int, Contours]], kind: str) -> Facts:
    """Each event comes with its first frame. Only a sound is taken to be struck, or to move."""
    power, pitch, centroid, tonality = (
        np.concatenate(row) for row in zip(*(c for _, c in events), strict=True)
    )
    level = np.zeros(events[-1][0] + len(events[-1][1].power) - events[0][0], np.float32)
    for first, own in events:
        level[first - events[0][0] :][: len(own.power)] = own.power
    level = 10 * np.log10(level / np.percentile(power, 97) + 1e-6)
    brightness, tonal = (float(np.average(row, weights=np.sqrt(power))) for row in (centroid, tonality))
    facts: Facts = {
        "brightness": grade(brightness, "dark", 500, "mellow", 2000, "bright"),
        "brightness_hz": round(brightness, 0),
        "texture": "tonal" if tonal >= 0.5 else "noisy",
        "tonality": round(tonal, 2),
    }
    if power[pitch > 0].sum() > 0.4 * power.sum():
        hertz = float(np.median(pitch[(pitch > 0) & _is_strong(power)].tolist() or pitch[pitch > 0]))
        facts |= {"pitch": grade(hertz, "low-pitched", 165, "mid-pitched", 1000, "high-pitched")}
        facts |= {"pitch_hz": round(hertz, 0)}
    strongest = max((own for _, own in events), key=lambda own: own.power.sum())
    facts |= _continuity(level) | _period(level) | _glide(strongest)
    return facts | (_decay(level, tonal) or _approach(strongest.power)) if kind == "sound" else facts


def direction(power: Floats) -> Facts:
    """From the powers (frame, 2) of the left and right channels, while the source sounds."""

    def pan(rows: Floats) -> float:
        left, right = np.sqrt(rows.sum(axis=0))
        return float(np.arctan2(right + 1e-12, left + 1e-12) * 4 / np.pi - 1)

    sounding = power[_is_strong(power.sum(axis=1))]
    third = max(1, len(sounding) // 3)
    change = pan(sounding[-third:]) - pan(sounding[:third])
    place = grade(pan(power), "left", -0.2, "centre", 0.2, "right")
    return {
        "direction": grade(change, "right to left", -0.4, place, 0.4, "left to right"),
        "pan": round(pan(power), 2),
        "pan_change": round(change, 2),
    }


def grade(value: float, low: str, lower: float, middle: str, upper: float, high: str) -> str:
    return low if value < lower else high if value > upper else middle


def _is_strong(power: Floats) -> Flags:
    return np.asarray(power >= np.percentile(power, 97) * 10 ** (-FAINT_DB / 10))


def _continuity(level: Floats) -> Facts:
    """Each frame is held against the loudest within two seconds, so that a slow swell makes no gap."""
    below = maximum_filter1d(level, 4 * FRAME_RATE) - level
    duty = float(((below < 15) & (level > -45)).mean())
    bursts = [end - start for start, end in spans_of((below < 15) & (level > -FAINT_DB), 2)]
    burst = float(np.median(np.repeat(bursts, bursts))) / FRAME_RATE if bursts else 0.0  # by their time
    steady = duty >= 0.8 and len(level) >= FRAME_RATE
    term = "continuous" if steady else "impulsive" if burst <= 0.25 and duty < 0.6 else "intermittent"
    return {"continuity": term, "duty": round(duty, 2), "burst_s": round(burst, 2)}


def _period(level: Floats) -> Facts:
    """A period counts if the envelope shows it three times or more, and is under five seconds."""
    envelope = 10 ** (level / 20)
    swing = envelope - uniform_filter1d(envelope, 5 * FRAME_RATE)
    lags = signal.correlate(swing, swing)[len(swing) - 1 :][: min(5 * FRAME_RATE, round(len(swing) / 2.1))]
    if swing.std() < 0.15 * envelope.mean() or len(lags) < 5:
        return {}
    lags = lags / lags[0] * len(swing) / (len(swing) - np.arange(len(lags)))
    peaks, _ = signal.find_peaks(lags, height=0.5, prominence=0.4)
    if not len(peaks):
        return {}
    lag = peaks[(lags[peaks] >= 0.8 * lags[peaks].max()).argmax()]
    return {"rhythm": "periodic", "period_s": round(float(lag) / FRAME_RATE, 2)}


def _decay(level: Floats, tonality: float) -> Facts:
    """After an attack of 15 dB within 80 ms, how long a steady fall would take to reach 60 dB."""
    padded, times = np.pad(level, 4, constant_values=-60), []
    attacks, _ = signal.find_peaks(padded, height=-10, distance=8)
    attacks = attacks[padded[attacks] - padded[attacks - 4] > 15]
    for at in attacks:
        fall = padded[at] - padded[at : min(at + 5 * FRAME_RATE, len(padded) - 4)]
        ends = (fall > 20) | (fall < np.maximum.accumulate(fall) - 6)  # by 20 dB, or by the next stroke
        fall = fall[: ends.argmax() + 1 if fall[ends.argmax()] > 20 else ends.argmax() or None]
        if len(fall) > 1 and fall[-1] > 6 and (trend := _trend(np.arange(len(fall)), fall))[1] > 0.85:
            times.append(60 * (len(fall) - 1) / trend[0] / FRAME_RATE)
    if 2 * len(times) <= len(attacks) or (seconds := float(np.median(times))) > LONGEST_DECAY:
        return {}
    return {
        "resonance": "resonant" if seconds >= 0.5 and tonality >= 0.5 else "damped",
        "decay_s": round(seconds, 2),
    }


def _glide(own: Contours) -> Facts:
    """The pitch's trend over one event, or the brightness's where there is no pitch."""
    strong = _is_strong(own.power)
    pitched = (own.pitch[strong] > 0).mean() > 0.6
    frames = np.flatnonzero(strong & (own.pitch > 0) if pitched else strong)
    if len(frames) < 10:
        return {}
    change, fit = _trend(frames, 12 * np.log2((own.pitch if pitched else own.centroid)[frames]))
    if abs(change) < 2 or abs(fit) < 0.75:
        return {}
    return {"glide": "rising" if change > 0 else "falling", "glide_semitones": round(change, 1)}


def _approach(power: Floats) -> Facts:
    """A steady change of 6 dB, which halving the distance gives, over two seconds or more."""
    if len(power) < 2 * FRAME_RATE:
        return {}
    level = 10 * np.log10(uniform_filter1d(power[10:-10], FRAME_RATE // 4).clip(1e-20))
    if np.std(level - uniform_filter1d(level, FRAME_RATE)) > 2:  # it comes and goes by itself
        return {}

    def steady_change(part: Floats) -> float:
        change, fit = _trend(np.arange(len(part)), part) if len(part) >= FRAME_RATE else (0, 0)
        return change if abs(change) >= 6 and abs(fit) > 0.85 else 0

    rise, fall = (steady_change(part) for part in np.split(level, [level.argmax()]))
    if rise > 0 > fall:
        return {"motion": "passing", "level_change_db": round(rise, 1)}
    if change := steady_change(level):
        return {"motion": "approaching" if change > 0 else "receding", "level_change_db": round(change, 1)}
    return {}


def _trend(times: Ints, values: Floats) -> tuple[float, float]:
    """The fitted line's change from first to last, and its correlation."""
    times, values = times - times.mean(), values - values.mean()
    product, spread = float(times @ values), float(times @ times)
    return product / spread * float(times[-1] - times[0]), product / (
        spread * float(values @ values) + 1e-12
    ) ** 0.5
