import numpy as np
import pytest

from earwitness.audio.music import TONICS, key, tempo
from earwitness.audio.units import RATE
from earwitness.training.compositions import compose
from tests.builders import hiss, tone


def plucked(piece, cents=0):
    """Each note as a few fading partials."""
    wave = np.zeros(int((piece.seconds + 4) * RATE), np.float32)
    for note in (note for part in piece.parts if part.instrument != "Drum kit" for note in part.notes):
        hertz = 440 * 2 ** ((note.pitch - 69 + cents / 100) / 12)
        partials = sum(tone(note.length, hertz=n * hertz) / n**2 for n in (1, 2, 3))
        wave[int(note.start * RATE) :][: len(partials)] += partials * np.linspace(1, 0, len(partials)) ** 2
    return wave[: int(piece.seconds * RATE)]


@pytest.mark.parametrize("cents", [0, -35])
def test_most_tempos_and_keys_are_found_in_any_tuning(cents):
    pieces = [compose(20, np.random.default_rng(seed)) for seed in range(12)]
    waves = [plucked(piece, cents) for piece in pieces]
    assert sum(abs(tempo(w)[0] / p.tempo - 1) < 0.04 for p, w in zip(pieces, waves, strict=True)) >= 9
    assert sum(key(w)[0] == f"{TONICS[p.tonic]} {p.mode}" for p, w in zip(pieces, waves, strict=True)) >= 9


@pytest.mark.parametrize("wave", [hiss(10), 0 * hiss(10), tone(10)], ids=["noise", "silence", "one note"])
def test_what_has_no_pulse_or_key_gets_no_confidence(wave):
    assert tempo(wave)[1] < 0.5
    assert key(wave)[1] < 0.5
