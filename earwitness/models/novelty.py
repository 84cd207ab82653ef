"""A sparse autoencoder of embeddings, and the scale on which errors are read. Neither needs torch."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.units import Floats

Doubles = NDArray[np.float64]
# Chosen on ESC-50's training clips of twenty classes that the embedding was fitted without.
KINDRED = 0.3  # the mean cosine between embeddings that start as one unit
EPOCHS = 2
MOST_UNITS = 1024  # that one training adds; scoring then still takes well under a millisecond
BATCH = 4096  # embeddings
POINTS = 100  # of a scale
TAIL, TAIL_SHAPE = 0.1, 4  # the share of a scale that is a Pareto tail, and its power; by judgement


@dataclass(frozen=True)
class Autoencoder:
    """One hidden layer with tied weights, in which the winner takes all.

    With more active units it rebuilds unseen sounds too, from parts of familiar ones.
    """

    units: Floats  # (unit, EMBEDDING), each of unit length

    def errors(self, embeddings: Floats) -> Floats:
        """Half the squared distance between each embedding and its reconstruction."""
        return np.asarray(np.square(embeddings - self.units[self._encode(embeddings)]).sum(axis=1) / 2)

    def trained(self, embeddings: Floats, fewest: int = 1) -> Self:
        """With a further unit for each group of `fewest` or more. Its present units stay, and compete."""
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        groups = np.zeros(len(embeddings), int)
        if len(embeddings) > 1:
            distances = squareform((1 - embeddings @ embeddings.T).clip(0), checks=False)
            groups = fcluster(linkage(distances, "average"), 1 - KINDRED, "distance")
        model = self._with_means(embeddings, groups, fewest)
        for _ in range(EPOCHS):
            codes = model._encode(embeddings)
            own = codes >= len(self.units)
            model = self._with_means(embeddings[own], codes[own], fewest)
        return model

    def _encode(self, embeddings: Floats) -> NDArray[np.intp]:
        batches = np.array_split(embeddings, 1 + len(embeddings) // BATCH)
        return np.concatenate([(batch @ self.units.T).argmax(axis=1) for batch in batches])

    def _with_means(self, embeddings: Floats, codes: NDArray[np.intp], fewest: int) -> Self:
        return type(self)(np.concatenate([self.units, means(embeddings, codes, fewest)[:MOST_UNITS]]))


@dataclass(frozen=True)
class Scale:
    """Reads a value as the share of familiar ones that lie below it. Beyond them all, it still rises."""

    points: Doubles  # familiar values at even shares, in order

    @classmethod
    def of(cls, values: Floats | Doubles, count: int = POINTS) -> Self:
        return cls(np.quantile(values, _shares(count)).astype(float))

    def __call__(self, values: Floats | Doubles) -> Doubles:
        knee = float(np.quantile(self.points, 1 - TAIL, method="hazen"))
        width = (TAIL_SHAPE - 1) * float((self.points - knee).clip(0).mean() / TAIL + 1e-6)
        tail = 1 - TAIL * (1 + (values.astype(float) - knee).clip(0) / width) ** -TAIL_SHAPE
        return np.where(values > knee, tail, np.interp(values, self.points, _shares(len(self.points))))


def means(embeddings: Floats, codes: NDArray[np.intp], fewest: int) -> Floats:
    """The unit that best rebuilds the embeddings of each code that `fewest` or more have, commonest first."""
    _, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), embeddings.shape[1]), np.float32)
    np.add.at(sums, inverse, embeddings)
    return unit(sums[np.argsort(-counts, kind="stable")[: (counts >= fewest).sum()]])


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32)


def _shares(count: int) -> Doubles:
    return (np.arange(count) + 0.5) / count
