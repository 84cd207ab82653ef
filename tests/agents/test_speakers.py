import numpy as np
import pytest

from earwitness.agents.decomposition.overlaps import part_voices
from earwitness.agents.decomposition.speakers import diarise
from earwitness.audio.decoding import read_whole
from earwitness.audio.spans import flags_of, join, shared, total
from earwitness.audio.spectra import masked
from earwitness.audio.units import RATE, STEP
from earwitness.scene.stems import Stems
from earwitness.services.local import models_of
from tests.builders import GARAGE, source, track


def voices(turns, steps):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((steps, 128))
    for own in turns:
        vectors[flags_of(own, steps)] += rng.standard_normal(128)
    return track(vectors, 128)


def test_speakers_keep_their_identity_over_an_hour_without_a_pause():
    turns = [[(start, start + 50) for start in range(50 * n, 36000, 200)] for n in range(4)]
    found = sorted(diarise(voices(turns, 36000), [(0, 36000)], []))
    assert len(found) == 4
    assert all(shared(own, truth) > 0.98 * total(truth) for own, truth in zip(found, turns, strict=True))


def test_an_overlap_belongs_to_both_its_neighbours():
    turns = [[(0, 50)], [(40, 90)], [(120, 170)]]
    assert sorted(diarise(voices(turns, 170), [(0, 90), (120, 170)], [(40, 50)])) == turns


def test_a_single_word_is_one_speaker():
    assert diarise(voices([[(3, 6)]], 10), [(3, 6)], []) == [[(3, 6)]]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_given_count_is_kept(count):
    turns = [[(start, start + 40) for start in range(40 * n, 600, 120)] for n in range(3)]
    found = diarise(voices(turns, 600), [(0, 600)], [], count)
    assert len(found) == count
    assert join(span for own in found for span in own) == [(0, 600)]


def test_one_word_cannot_be_three_speakers():
    assert diarise(voices([[(3, 6)]], 10), [(3, 6)], [], 3) == [[(3, 6)]]


def test_two_voices_at_once_are_pulled_apart():
    talk = read_whole(GARAGE)
    first, second = np.zeros((2, 7 * RATE), np.float32)
    first[: 4 * RATE], second[2 * RATE : 55 * STEP] = talk[8 * STEP : 48 * STEP], talk[58 * STEP : 93 * STEP]
    audio, models, both = track(first + second), models_of("compact"), slice(2 * RATE, 4 * RATE)
    layers = models.listener.hear(audio, [(0, 70)], ["layers"], lambda done: None).layers
    speakers = [source("a", "speech", [(0, 4)]), source("b", "speech", [(2, 5.5)])]
    parted = part_voices(audio, layers, [s.spans for s in speakers], models)
    masks = Stems(layers, speakers, dict(zip("ab", parted, strict=True))).masks((0, 70))
    a, b = (masked(audio, (0, 70), masks[id])[both] for id in "ab")
    assert (a - b - (first - second)[both]).var() < 0.5 * (first - second)[both].var()
