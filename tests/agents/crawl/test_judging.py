"""Cutting, duplicates, the policy and weeding."""

import io

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earwitness.agents.interpretation.crawl.crawler import _cut
from earwitness.agents.interpretation.crawl.cutting import LONGEST, coherent_spans
from earwitness.agents.interpretation.crawl.duplicates import SAME, correlation
from earwitness.agents.interpretation.crawl.policy import Policy
from earwitness.agents.interpretation.crawl.trail import Trail
from earwitness.agents.interpretation.crawl.weeding import agreeing
from earwitness.audio.decoding import read_whole
from earwitness.library.plans import Credit, Listing, Step
from earwitness.services.local import models_of
from tests.archives import wav
from tests.builders import GARAGE, RATE, buzzer, encode, hiss, tone, track


def test_a_long_find_is_cut_in_silence_and_where_its_sound_changes():
    parts = [hiss(8), tone(7), np.zeros(6 * RATE), np.tile(buzzer(0), 3)]
    spans = coherent_spans(track(np.concatenate(parts)))
    times = [(0, 80), (80, 150), (210, 270)]
    shares = np.array([[min(end, b) - max(start, a) for a, b in times] for start, end in spans]).clip(0)
    assert (shares.max(axis=0) >= 55).all()  # each sound has a clip that holds nearly all of it
    assert (np.sort(shares)[:, -2] <= 5).all()  # and no clip holds two


def test_a_steady_sound_is_cut_into_clips_of_bounded_length_and_silence_into_none():
    spans = coherent_spans(track(hiss(61)))
    assert all(50 <= end - start <= LONGEST for start, end in spans) and sum(b - a for a, b in spans) == 610
    assert coherent_spans(track(np.zeros(30 * RATE))) == []


def test_cuts_keep_the_originals_samples_rate_and_channels(tmp_path):
    (path := tmp_path / "a.wav").write_bytes(
        wav(np.stack([hiss(9, rate=44100, seed=n) for n in (0, 1)], 1), 44100)
    )
    whole = soundfile.read(path)[0]
    for (start, end), file in _cut(path, [(5, 27), (27, 31), (70, 91)], tmp_path):
        samples, rate = soundfile.read(io.BytesIO(file.read_bytes()))
        assert rate == 44100 and np.allclose(samples, whole[start * 4410 : end * 4410], atol=1e-6)


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("ogg", "libopus"), ("m4a", "aac")])
def test_a_quieter_trimmed_re_encoding_is_the_same_recording(tmp_path, suffix, codec):
    wave = read_whole(GARAGE)[: 5 * RATE]
    copy = encode(tmp_path / f"a.{suffix}", 0.3 * resample_poly(wave[5000:], 3, 1).astype(np.float32), codec)
    assert correlation(wave, read_whole(copy)) > SAME + 0.1


def test_other_takes_are_not_even_under_one_hum():
    hum = tone(2, hertz=150)
    assert correlation(buzzer(0), buzzer(1)) < SAME - 0.1
    assert correlation(hum + hiss(2, -30, seed=0), hum + hiss(2, -30, seed=1)) < SAME - 0.1


def clip(number, *tags):
    credit = Credit(source="test", url=f"file:///{number}", tags=tags)
    return Step(kind="clip", source=0, listing=Listing(credit=credit))


def policy_of(trail, names=("music",)):
    return Policy(trail, models_of("compact").text.embed, names)


@pytest.mark.parametrize("rich", ["harbour", "kitchen"])
def test_the_policy_learns_which_words_pay_and_follows_their_tag(rich):
    words = ["harbour", "kitchen", "forest", "office", "street", "stadium"]
    trail = Trail(clip(number, words[number % 6], "stereo") for number in range(120))
    policy, paid = policy_of(trail), []
    for _ in range(20):
        key = policy.choose(list(trail.open))
        paid.append(rich in trail.steps[key].listing.credit.tags)
        policy.learn(key, reward := 0.98 if paid[-1] else 0.4)
        trail.change(key, cursor=None, reward=reward)
    tags = trail.extend(Step(kind="tag", source=0, words=word) for word in words)
    assert sum(paid) >= 12 and trail.steps[policy.choose(tags)].words == rich
    again = policy_of(Trail(trail.steps.values()))
    assert np.allclose(again.weights, policy.weights, atol=1e-3)


def test_at_first_it_prefers_words_that_the_library_has_no_name_for():
    trail = Trail([clip(0, "puppy", "barking"), clip(1, "loom", "weaving")])
    assert policy_of(trail, ["Dog", "Rain"]).choose(list(trail.open)).endswith("/1")
    assert policy_of(trail, ["Loom", "Rain"]).choose(list(trail.open)).endswith("/0")


def test_weeding_keeps_what_sounds_alike_and_nothing_of_a_jumble():
    rows = np.random.default_rng(0).normal(size=(12, 256))
    jumble = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    alike = np.concatenate([0.8 * jumble[1:7] + 0.6 * jumble[0], jumble[7:]])
    assert sorted(agreeing(alike, range(11))) == list(range(6))
    assert agreeing(jumble, range(12)) == [] == agreeing(alike[:6], "aaabbb")
