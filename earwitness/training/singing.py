"""Turn speech into singing, of which the corpora hold only three songs."""

import numpy as np
import parselmouth
from numpy.random import Generator
from parselmouth.praat import call

from earwitness.audio.units import RATE, Floats
from earwitness.training.compositions import SCALES


def sing(speech: Floats, rng: Generator) -> Floats:
    """Praat draws the voiced parts out, and sets them to the notes of a scale, with vibrato."""
    sound = parselmouth.Sound(speech.astype(float), RATE)
    pitch, stretch = sound.to_pitch(0.01), rng.uniform(1.7, 3.2)
    spoken = pitch.selected_array["frequency"]
    root = np.median(spoken[spoken > 0]) * 2 ** (rng.uniform(0, 8) / 12)
    tune, pace = (call(f"Create {kind}Tier", kind, 0, sound.duration) for kind in ("Pitch", "Duration"))
    depth, speed = rng.uniform(0, 0.6), rng.uniform(4.5, 6.5)  # of the vibrato, in semitones and hertz
    degree, glide, clock, change = 2, 4.0, 0.0, 0.0
    for time, voiced in zip(pitch.xs(), spoken > 0, strict=True):
        clock += 0.01 * (stretch if voiced else 1.1)
        if clock > change:
            degree = int(np.clip(degree + rng.integers(-2, 3), 0, 6))
            change = clock + rng.choice([0.25, 0.5, 0.5, 1])
        glide += 0.5 * (SCALES["major"][degree] - glide) + rng.normal(0, 0.06)
        call(tune, "Add point", time, root * 2 ** ((glide + depth * np.sin(2 * np.pi * speed * clock)) / 12))
        call(pace, "Add point", time, stretch if voiced else 1.1)
    manipulation = call(sound, "To Manipulation", 0.01, 70, 600)
    call([tune, manipulation], "Replace pitch tier")
    call([pace, manipulation], "Replace duration tier")
    return np.asarray(call(manipulation, "Get resynthesis (overlap-add)").values[0], np.float32)
