"""The sound level meter, against IEC 61672's tables and signals of known level."""

import numpy as np
import pytest
import soundfile

from earwitness.audio.meter import read_meter, statistics, third_octaves
from earwitness.audio.original import Original
from tests.builders import hiss, tone

RATE = 48000
TONE_DB = 20 * np.log10(0.3 / np.sqrt(2))


def metered(folder, wave, rate=RATE):
    soundfile.write(folder / "a.wav", wave, rate, "FLOAT")
    readings = [read_meter(block, block.wave) for block in Original(folder / "a.wav").blocks()]
    power = np.concatenate([reading.power for reading in readings]).mean(axis=1)
    return statistics([power], 0), third_octaves(sum(r.bands for r in readings), len(power), 0)


@pytest.mark.parametrize(("hertz", "weight"), [(100, -19.1), (1000, 0), (3981, 1.0), (10000, -2.5)])
def test_a_tone_is_weighted_as_the_standard_says_and_lies_in_its_band(tmp_path, hertz, weight):
    levels, bands = metered(tmp_path, tone(13, RATE, hertz))
    assert [levels[name] for name in ("LAeq", "L10", "L90")] == pytest.approx(
        [TONE_DB + weight] * 3, abs=0.15
    )
    loudest, second = sorted(bands, key=bands.get)[:-3:-1]
    assert float(loudest) == pytest.approx(hertz, rel=0.01)
    assert bands[loudest] == pytest.approx(TONE_DB, abs=0.1)
    assert bands[second] < TONE_DB - 25


def test_a_burst_of_200_ms_reads_one_decibel_low(tmp_path):
    levels, _ = metered(tmp_path, np.pad(tone(0.2, RATE, 4000), RATE))
    assert levels["Lmax"] == pytest.approx(TONE_DB + 1.0 - 1.0, abs=0.15)


def test_the_percentiles_tell_the_loud_fifth_from_the_background(tmp_path):
    levels, _ = metered(tmp_path, np.concatenate([0.1 * tone(16, RATE, 1000), tone(4, RATE, 1000)]))
    expected = TONE_DB + np.array([10 * np.log10(0.2 + 0.8 * 0.01), 0, 0, -20])
    assert list(levels.values()) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(("rate", "highest"), [(11025, "4000"), (48000, "20000")])
def test_white_noise_rises_a_decibel_a_band(tmp_path, rate, highest):
    _, bands = metered(tmp_path, hiss(30, -20, rate), rate)
    assert list(bands)[-1] == highest
    assert bands["1000"] == pytest.approx(-20 + 10 * np.log10(230.8 / (rate / 2)), abs=0.25)
    assert bands["4000"] - bands["400"] == pytest.approx(10, abs=0.4)
