"""Among clips that share a word, find those that also share a sound."""

from collections.abc import Hashable, Sequence

import numpy as np

from earwitness.audio.units import Floats

# The mean cosine of a clip with the others. Chosen on ESC-50's training clips, taught and scored by folds.
AGREEMENT = 0.12
FEWEST, SHARE = 3, 0.3  # of the finds must agree, as a few of any jumble do by chance


def agreeing(embeddings: Floats, origins: Sequence[Hashable]) -> list[int]:
    """Their places, the most typical first. The odd one out is dropped until those that are left agree.

    Clips of one origin do not vouch for each other.
    """
    numbers = {origin: number for number, origin in enumerate(origins)}
    own = np.array([numbers[origin] for origin in origins])
    apart = (own[:, None] != own).astype(np.float32)
    cosines, left = embeddings @ embeddings.T * apart, np.ones(len(own), np.float32)
    while len(set(own[places := np.flatnonzero(left)])) >= max(FEWEST, SHARE * len(numbers)):
        support = (cosines @ left)[places] / (apart @ left)[places]
        if support.min() >= AGREEMENT:
            return [int(at) for at in places[np.argsort(-support, kind="stable")]]
        left[places[support.argmin()]] = 0
    return []
