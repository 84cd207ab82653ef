"""Saliency on the stimuli that the two papers reason with."""

import numpy as np
import pytest

from earwitness.audio.saliency import BAND_STARTS, saliency_of
from earwitness.audio.units import FFT, RATE, STEP
from tests.builders import hiss, tone, track

CONSPICUITY, SURPRISE = 0, 1


def maps(*beeps, seconds=8, gain=1):
    """Beeps are (start, length, gain), in steps, over steady noise."""
    wave = hiss(seconds, -40)
    for start, length, level in beeps:
        wave[start * STEP : (start + length) * STEP] += level * tone(length / 10, hertz=2000)
    return saliency_of(track(gain * wave)).read()


@pytest.mark.parametrize("map", [CONSPICUITY, SURPRISE])
def test_a_beep_in_noise_stands_out_at_its_time_and_pitch(map):
    found = maps((40, 2, 0.3))[:, map]
    step, band = np.unravel_index(found.argmax(), found.shape)
    assert 39 <= step <= 41
    assert abs(band - (np.searchsorted(BAND_STARTS, 2000 * FFT / RATE, "right") - 1)) <= 1
    assert found.max() > 10 * maps()[:, map].max()


def test_a_louder_beep_draws_more_and_the_recordings_gain_does_not_matter():
    soft, loud = (maps((40, 2, level)).sum(axis=(0, 2)) for level in (0.05, 0.5))
    assert (loud > soft).all()
    np.testing.assert_allclose(maps((40, 2, 0.5), gain=0.01).sum(axis=(0, 2)), loud, rtol=0.01)


def test_a_long_tone_surprises_at_its_start_alone():
    surprise = maps((20, 50, 0.3))[:, SURPRISE].max(axis=1)
    assert surprise[19:22].max() > 20 * surprise[35:65].max()


def test_a_beep_that_repeats_loses_its_surprise():
    surprise = maps(*((start, 1, 0.3) for start in range(20, 70, 4)))[:, SURPRISE].sum(axis=1)
    assert surprise[19:23].sum() > 3 * surprise[59:63].sum()


def test_the_joints_between_blocks_do_not_show():
    found = maps(seconds=35).sum(axis=2)
    assert (found[295:305].max(axis=0) <= 1.5 * found[20:280].max(axis=0)).all()
