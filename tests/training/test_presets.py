"""Augmentation presets: what each step does, and what a wrong file is told."""

import random

import numpy as np
import pytest
import soundfile
import torch

from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError
from earwitness.training.disturbing import SPECTROGRAM_STEPS
from earwitness.training.effects import EFFECTS
from earwitness.training.presets import PRESETS, load_preset
from tests.builders import buzzer, hiss, tone


@pytest.fixture
def preset(tmp_path):
    def load(text):
        (tmp_path / "own.toml").write_text(text, "utf-8-sig")
        return load_preset(tmp_path / "own.toml")

    return load


@pytest.fixture
def changed(preset):
    return lambda step, wave: preset(f"[waveform]\n{step}").change_wave(wave, 0)


def pitch_of(wave):
    return np.abs(np.fft.rfft(wave)).argmax() * RATE / len(wave)


def decibels(wave, against):
    return 20 * np.log10(wave.std() / against.std())


def seconds_of(wave):
    return np.ptp(np.flatnonzero(np.abs(wave) > 0.05)) / RATE


@pytest.mark.parametrize("name", EFFECTS)
def test_a_step_follows_its_seed_alone_and_takes_any_clip_at_its_limits(name, preset):
    effect, wave = EFFECTS[name], buzzer(0)[:RATE]
    usual = preset(f"waveform.{name}.p = 1")
    first = usual.change_wave(wave, (1, 2))
    random.seed(1), np.random.seed(1)
    assert np.array_equal(first, usual.change_wave(wave, (1, 2))) and not np.array_equal(first, wave)
    assert np.array_equal(wave, buzzer(0)[:RATE])
    for limit in effect.limits if effect.unit else ():
        extreme = preset(f"waveform.{name} = {{ p = 1, {effect.unit} = {limit} }}")
        for clip in (wave, wave[500:501], np.zeros(RATE // 2, np.float32)):
            result = extreme.change_wave(clip, 3)
            assert result.shape == clip.shape and result.dtype == np.float32 and np.isfinite(result).all()


def test_pitch_stretch_and_speed_each_change_what_they_name(changed):
    wave = np.pad(tone(1), (0, 2 * RATE))
    for step, hertz, seconds in (
        ("pitch = { p = 1, semitones = 12 }", 880, 1),
        ("stretch = { p = 1, length = 1.5 }", 440, 1.5),
        ("speed = { p = 1, rate = 2 }", 880, 0.5),
    ):
        result = changed(step, wave)
        assert (pitch_of(result), seconds_of(result)) == pytest.approx((hertz, seconds), rel=0.15)


def test_a_sound_at_the_end_of_a_slowed_clip_is_not_cut_off(changed):
    assert seconds_of(changed("speed = { p = 1, rate = 0.5 }", np.pad(tone(0.2), (2 * RATE, 0)))) > 0.3


def test_amounts_are_in_the_units_that_the_file_names(changed):
    wave = tone(1)
    assert decibels(changed("gain = { p = 1, db = -6 }", wave), wave) == pytest.approx(-6, abs=0.01)
    assert changed("clipping = { p = 1, db = 20 }", wave).max() == pytest.approx(0.03, rel=0.01)
    for name in ("noise", "background"):
        added = changed(f"{name} = {{ p = 1, snr_db = 12 }}", wave) - wave
        assert decibels(wave, added) == pytest.approx(12, abs=0.01)
    assert decibels(changed("high_pass = { p = 1, hertz = 1760 }", wave), wave) < -30
    assert decibels(changed("low_pass = { p = 1, hertz = 1760 }", wave), wave) > -1


def test_a_step_is_taken_as_often_as_its_odds_say(preset):
    chain = preset("waveform.polarity.p = 0.25")
    assert 30 < sum(chain.change_wave(np.ones(10, np.float32), seed)[0] < 0 for seed in range(200)) < 70


def test_noises_and_responses_come_from_folders_beside_the_file(changed, tmp_path):
    for name, wave in (("noises", tone(0.3, 44100, 3000)), ("rooms", np.eye(1, RATE, 8000)[0])):
        (tmp_path / name).mkdir()
        (tmp_path / name / "README.txt").write_text("no audio")
        soundfile.write(tmp_path / name / "one.wav", wave, 44100 if name == "noises" else RATE)
    added = changed('background = { p = 1, folder = "noises" }', tone(1)) - tone(1)
    assert pitch_of(added) == pytest.approx(3000, abs=10)
    wet = changed('impulse_response = { p = 1, folder = "rooms" }', wave := hiss(1))
    assert np.allclose(wet[16:], wave[:-16], atol=0.01)  # a bare impulse, less the silence before it


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[waveform]\nflip = {}", "waveform has no 'flip'. It takes: pitch, stretch"),
        ("[waveforms]", "has no 'waveforms'"),
        ("waveform.pitch = 2", "pitch must be a table, with any of: p, semitones"),
        ("waveform.pitch.db = 2", "pitch has no 'db'"),
        ("waveform.pitch.p = 50", "pitch.p must be a number from 0 to 1, not 50"),
        ("waveform.gain.db = nan", "gain.db must be a number from -60 to 60"),
        ("waveform.gain.db = [3, -3]", r"\[lowest, highest\]"),
        ("waveform.background.folder = 'gone'", "gone is not a folder with audible recordings"),
        ("spectrogram.mix.most = 'half'", "mix.most must be a number"),
        ("spectrogram.time_mask.times = 1.5", "whole number"),
        ("[waveform\n", "line 1"),
    ],
)
def test_a_wrong_file_is_told_what_is_wrong(text, told, preset):
    with pytest.raises(EarwitnessError, match=f"own.toml: .*{told}"):
        preset(text)


def test_a_wrong_name_is_told_the_right_ones():
    with pytest.raises(EarwitnessError, match="all, field, none, source, spectrogram"):
        load_preset("heavy")


def test_all_is_the_other_presets_together():
    everything, parts = load_preset("all"), [load_preset(name) for name in PRESETS if name != "all"]
    for side in ("waveform", "spectrogram"):
        assert set(getattr(everything, side)) == {step for part in parts for step in getattr(part, side)}


@pytest.mark.parametrize("name", SPECTROGRAM_STEPS)
def test_a_batch_step_follows_its_seed_and_leaves_the_global_generator_alone(name, preset):
    chain = preset(f"spectrogram.{name} = {{ p = 1, most = 0.4 }}")
    batch, labels = torch.randn(8, 32, 40, generator=torch.Generator().manual_seed(0)), torch.arange(8) % 2
    state, result = torch.get_rng_state(), chain.change_batch(batch, labels, 5)
    assert torch.equal(state, torch.get_rng_state()) and result.shape == batch.shape
    assert torch.equal(result, chain.change_batch(batch, labels, 5))
    assert not torch.allclose(result, chain.change_batch(batch, labels, 6), atol=1e-3)


def test_mixing_stays_within_a_class(preset):
    labels = torch.tensor([0, 0, 1, 1, 2])
    batch = torch.tensor([0.0, 1, 10, 11, 20])[:, None, None].expand(5, 4, 4)
    mixed = preset("spectrogram.mix = { p = 1, most = 0.5 }").change_batch(batch, labels, 0)[:, 0, 0]
    assert 0 < mixed[0] <= mixed[1] < 1 and 10 < mixed[2] <= mixed[3] < 11 and mixed[4] == 20


def test_moving_the_bands_never_turns_them_over(preset):
    chain = preset("[spectrogram]\nfrequency_warp = { p = 1, most = 0.5 }\nfrequency_shift = { p = 1 }")
    ramp = torch.arange(64.0)[None, :, None].expand(16, 64, 10)
    moved = chain.change_batch(ramp, torch.zeros(16), 0)
    assert (moved.diff(dim=1) >= 0).all() and not moved.diff(dim=2).any() and not torch.equal(moved, ramp)
