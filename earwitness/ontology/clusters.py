"""Group embeddings that are alike, in bounded time and memory."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from earwitness.audio.units import Floats

SAMPLE = 4000  # that are linked at one time, which takes 160 MB and half a second
ROUNDS = 8  # each takes out the common sounds, so that the next one's sample holds rarer ones


def clusters(vectors: Floats, alike: float, fewest: int) -> list[NDArray[np.intp]]:
    """The places of each group's members, by average linkage down to the cosine `alike`.

    The unit vectors come in no telling order, since the first that are left are each round's sample.
    """
    left, found = np.arange(len(vectors)), list[NDArray[np.intp]]()
    for _ in range(ROUNDS):
        if len(left) < fewest:
            break
        sample, left = left[:SAMPLE], left[SAMPLE:]
        distances = squareform(1 - vectors[sample] @ vectors[sample].T, checks=False).clip(0)
        labels = fcluster(linkage(distances, "average"), 1 - alike, "distance")
        groups = [sample[labels == label] for label in np.flatnonzero(np.bincount(labels) >= fewest)]
        if not len(left):
            return found + groups
        left = np.append(left, sample[np.bincount(labels)[labels] < fewest])
        if groups:
            centres = np.stack([vectors[group].mean(axis=0) for group in groups])
            homes = np.concatenate([_homes(vectors[part], centres, alike) for part in _parts(left)])
            groups = [np.append(group, left[homes == at]) for at, group in enumerate(groups)]
            left = left[homes < 0]
        found += groups
    return found


def _parts(places: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.array_split(places, len(places) // SAMPLE + 1)


def _homes(vectors: Floats, centres: Floats, alike: float) -> NDArray[np.intp]:
    """The nearest group, or -1. The product with a centre is the mean cosine with its members."""
    cosines = vectors @ centres.T
    return np.where(cosines.max(axis=1) >= alike, cosines.argmax(axis=1), -1)
