"""Among clips that share a word, find those that also share a sound."""

from collections.abc import Hashable, Sequence

import numpy as np

from earwitness.audio.units import Floats

AGREEMENT = 0.12  # the mean cosine of a clip with the others; TUNED
FEWEST = 3  # finds; two are often alike by chance


def agreeing(embeddings: Floats, origins: Sequence[Hashable]) -> list[int]:
    """Their places, the most typical first. The odd one out is dropped until those that are left agree.

    Clips of one origin do not vouch for each other.
    """
    numbers = {origin: number for number, origin in enumerate(origins)}
    own = np.array([numbers[origin] for origin in origins])
    apart = (own[:, None] != own).astype(np.float32)
    cosines, left = embeddings @ embeddings.T * apart, np.ones(len(own), np.float32)
    while len(set(own[places := np.flatnonzero(left)])) >= FEWEST:
        support = (cosines @ left)[places] / (apart @ left)[places]
        if support.min() >= AGREEMENT:
            return [int(at) for at in places[np.argsort(-support, kind="stable")]]
        left[places[support.argmin()]] = 0
    return []
