"""Made-up embeddings, and scenes that have prints of them."""

import zlib

import numpy as np

from earwitness.agents.interpretation.familiar import shipped_start
from earwitness.library.prints import WIDTH, Impression, Prints
from earwitness.models.novelty import unit
from tests.shelves import cast, record


def takes(sound, count, seed=0):
    """They lie about as near to each other as the takes of a real sound do."""
    centre = np.random.default_rng(zlib.crc32(sound.encode())).standard_normal(WIDTH)
    return unit(centre + np.random.default_rng([seed, *sound.encode()]).standard_normal((count, WIDTH)))


def printed(name, *sounds, odds=None, space=None):
    """A record with a print of each sound, ten seconds apart."""
    seed, made = zlib.crc32(name.encode()), record(name, cast("Dog", (0, 50)))
    heard = [
        ("s1", (100 * at, 100 * at + 20), Impression(takes(sound, 1, seed + at)[0], odds or {"Dog": 0.6}))
        for at, sound in enumerate(sounds)
    ]
    prints = Prints.of(space or shipped_start().space, heard)
    return made.model_copy(update={"analyses": [made.analyses[0].model_copy(update={"prints": prints})]})
