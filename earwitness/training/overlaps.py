"""Two voices at once, with their turns marked as roughly as a diariser marks them."""

import numpy as np
from numpy.random import Generator

from earwitness.audio.spans import flags_of, spans_of
from earwitness.audio.units import STEP, Flags, Floats
from earwitness.training.augmentation import change_speed, colour, noise, reverberate
from earwitness.training.mixtures import Mixer, Mixture, activity, excerpt

STEPS = 40


def overlap(mixer: Mixer, rng: Generator) -> tuple[Floats, Flags]:
    """The waves (2, sample) and the marked turns (2, step)."""
    first, length = int(rng.integers(4, 22)), int(rng.integers(5, 28))
    turns = [(0, min(first + length, STEPS - 3)), (first, STEPS)]
    if rng.random() < 0.15:  # an interjection
        turns = [(0, STEPS), (first, first + length)]
    mixture, in_room, marks = Mixture(), rng.random() < 0.2, []
    voices = rng.choice(len(mixer.voices), 2, replace=False, p=mixer.voice_shares)
    for track, (voice, (start, end)) in enumerate(zip(voices, turns, strict=True)):
        clip = mixer.voices[voice][rng.integers(len(mixer.voices[voice]))]
        wave = change_speed(excerpt(clip.wave, (end - start) * STEP, rng), rng.uniform(0.88, 1.12))
        wave = colour(wave, rng, rng.uniform(0, 3))
        active = activity(wave, 32, 4)
        wave = reverberate(wave, rng) if in_room else wave
        at = start if track else end - len(active)
        marks.append(roughen(mixture.add(track, wave, active, at, rng.normal(0, 2))[:STEPS], rng))
    waves = mixture.tracks[:2, : STEPS * STEP]
    waves += noise(STEPS * STEP, rng) * 10 ** (rng.uniform(-50, -24) / 20)
    order = rng.permutation(2)
    return waves[order], np.stack(marks)[order]


def roughen(flags: Flags, rng: Generator) -> Flags:
    """Edges move, more often inwards: an overlap is missed more often than it is made up."""
    moves = (rng.laplace(0.5, 1.8, 2).round().astype(int) for _ in flags)
    spans = [
        (start + a * (start > 0), end - b * (end < len(flags)))
        for (start, end), (a, b) in zip(spans_of(flags), moves, strict=False)
    ]
    return flags_of(spans, len(flags))
