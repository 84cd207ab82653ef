"""Attributes of signals whose answers are known."""

import numpy as np
import pytest
from scipy import signal

from earwitness.audio.attributes import attributes, contours, direction
from earwitness.audio.spectra import power_in
from earwitness.audio.units import RATE
from tests.builders import hiss, tone, track

TIME = np.arange(6 * RATE) / RATE


def measured(wave):
    audio = track(wave)
    return attributes([(0, contours(power_in(audio, (0, audio.steps))))], "sound")


def band(low, high):
    return signal.sosfilt(signal.butter(8, (low, high), "bandpass", fs=RATE, output="sos"), hiss(6))


def struck(wave, decay, every=2.0):
    """Falls by 60 dB in `decay` seconds."""
    return wave * 10 ** (-3 * (TIME % every) / decay)


@pytest.mark.parametrize(
    ("hertz", "term"),
    [(82, "low-pitched"), (220, "mid-pitched"), (440, "mid-pitched"), (2500, "high-pitched")],
)
def test_pitch_is_the_fundamental(hertz, term):
    facts = measured(sum(tone(2, hertz=hertz * n) / n for n in (1, 2, 3)))
    assert facts["pitch_hz"] == pytest.approx(hertz, rel=0.025)
    assert (facts["pitch"], facts["texture"]) == (term, "tonal")


def test_a_missing_fundamental_is_still_the_pitch():
    assert measured(sum(tone(2, hertz=200 * n) for n in (3, 4, 5)))["pitch_hz"] == pytest.approx(200, abs=4)


@pytest.mark.parametrize(
    ("low", "high", "term"), [(60, 600, "dark"), (400, 2000, "mellow"), (3000, 7000, "bright")]
)
def test_a_band_of_noise_is_as_bright_as_its_middle_and_has_no_pitch(low, high, term):
    facts = measured(band(low, high))
    assert facts["brightness_hz"] == pytest.approx((low + high) / 2, rel=0.08)
    assert (facts["brightness"], facts["texture"]) == (term, "noisy")
    assert "pitch" not in facts


@pytest.mark.parametrize("wave", [hiss(6), tone(6)])
def test_a_steady_sound_claims_no_change(wave):
    facts = measured(wave)
    assert facts["continuity"] == "continuous"
    assert not {"rhythm", "glide", "motion", "resonance"} & set(facts)


@pytest.mark.parametrize(("period", "length", "term"), [(0.5, 0.01, "impulsive"), (1.5, 0.7, "intermittent")])
def test_regular_bursts_have_their_period(period, length, term):
    facts = measured(hiss(6) * (TIME % period < length))
    assert (facts["continuity"], facts["rhythm"]) == (term, "periodic")
    assert facts["period_s"] == pytest.approx(period, abs=0.02)


def test_irregular_clicks_have_no_period():
    clicks = sum((at < TIME) & (at + 0.01 > TIME) for at in (0.1, 0.47, 1.6, 1.83, 2.9, 4.3, 4.95, 5.8))
    facts = measured(hiss(6) * clicks)
    assert facts["continuity"] == "impulsive"
    assert "rhythm" not in facts


def test_a_bell_rings_and_a_knock_does_not():
    bell = measured(struck(tone(6, hertz=523) + tone(6, hertz=1410), 2.0))
    assert (bell["resonance"], bell["decay_s"]) == ("resonant", pytest.approx(2.0, rel=0.1))
    assert measured(struck(hiss(6), 0.2))["resonance"] == "damped"


@pytest.mark.parametrize(
    ("first", "last", "term", "semitones"), [(400, 800, "rising", 12), (900, 600, "falling", -7)]
)
def test_a_sweep_glides(first, last, term, semitones):
    facts = measured(signal.chirp(TIME, first, 6, last, "logarithmic"))
    assert (facts["glide"], facts["glide_semitones"]) == (term, pytest.approx(semitones, abs=0.5))


@pytest.mark.parametrize(
    ("metres", "term"),
    [(40 - 5 * TIME, "approaching"), (10 + 5 * TIME, "receding"), (np.hypot(5, 10 * (TIME - 3)), "passing")],
)
def test_a_moving_source_is_told_by_its_level(metres, term):
    assert measured(hiss(6) / metres)["motion"] == term


@pytest.mark.parametrize(
    ("first", "last", "term"),
    [
        (-1, -1, "left"),
        (0, 0, "centre"),
        (0.5, 0.5, "right"),
        (-1, 1, "left to right"),
        (1, 0, "right to left"),
    ],
)
def test_direction_follows_the_pan(first, last, term):
    angle = (np.linspace(first, last, 100) + 1) * np.pi / 4
    facts = direction(np.stack([np.cos(angle), np.sin(angle)], axis=1) ** 2)
    assert (facts["direction"], facts["pan"]) == (term, pytest.approx((first + last) / 2, abs=0.07))


def test_every_term_is_in_the_ontology(ontology):
    waves = (
        tone(),
        band(60, 600),
        struck(hiss(6), 0.2, 0.5),
        struck(tone(6, hertz=2500), 2),
        hiss(6) / (1 + TIME),
    )
    for name, term in (item for wave in waves for item in measured(wave).items() if isinstance(item[1], str)):
        assert ontology.graph.query(
            f"ASK {{ <{ontology.attributes[term]}> skos:inScheme ew:{name.title()} }}"
        )
