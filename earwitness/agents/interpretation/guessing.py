"""Guess what clips are from the labels of those that sound alike, and choose which to ask about next.

A Gaussian process over the prints learns where the models' odds are wrong. It has a closed form, so one
answer counts at once, and its covariance says which clips an answer would tell about.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import solve_triangular

from earwitness.audio.units import Floats
from earwitness.library.ratings import NOTHING

# Chosen on ESC-50's training clips that the networks were fitted without.
NOISE = 0.2  # the variance of a label, against the kernel's 1
GAIN = 12  # in the log odds, for each unit by which the labels move a name's score
SHARE = 0.02  # of the models' doubt: the odds that each name which people have given starts with
LEAST = 0.01  # doubt, so that labels can overturn any guess


class Guesser:
    def __init__(self, vectors: Floats, odds: Sequence[Mapping[str, float]], labels: Sequence[str]) -> None:
        """The labelled clips: their vectors (clip, WIDTH), the models' odds, and people's labels."""
        self.vectors, self.given = vectors, sorted(set(labels) - {NOTHING})
        self.names = sorted(set(self.given).union(*odds))
        errors = _matrix([{label: 1} for label in labels], self.names) - _matrix(odds, self.names)
        self._root = np.linalg.cholesky(_kernel(vectors, vectors) + NOISE * np.eye(len(vectors)))
        self._errors = solve_triangular(self._root, errors, lower=True)

    def guess(self, vectors: Floats, odds: Sequence[Mapping[str, float]]) -> tuple[list[str], Floats]:
        """Names, and their odds (clip, name). What those leave is for a name that nobody has thought of."""
        names = [*self.names, *sorted(set[str]().union(*odds).difference(self.names))]
        prior = _matrix(odds, names)
        shift = np.pad(self._explained(vectors).T @ self._errors, ((0, 0), (0, len(names) - len(self.names))))
        rest, doubt = (
            np.maximum(LEAST, 1 - own[:, None]) for own in (prior.sum(axis=1), prior.max(axis=1, initial=0))
        )
        weights = (prior + SHARE * doubt * np.isin(names, self.given)) * np.exp(GAIN * shift)
        return names, np.asarray(weights / (weights.sum(axis=1, keepdims=True) + rest), np.float32)

    def choose(self, vectors: Floats, doubt: Floats, count: int) -> list[int]:
        """One by one, the clip whose label would take the most variance from the clips that are in doubt.

        So a clip that is like many doubtful ones goes first, and none that is like a chosen one follows it.
        """
        explained = self._explained(vectors)
        covariance, chosen = _kernel(vectors, vectors) - explained.T @ explained, list[int]()
        for _ in range(min(count, len(vectors))):
            gains = doubt * (doubt @ covariance**2) / (covariance.diagonal() + NOISE)
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            covariance -= np.outer(covariance[best], covariance[best] / (covariance[best, best] + NOISE))
        return chosen

    def _explained(self, vectors: Floats) -> Floats:
        """(labelled clip, clip): the kernel, whitened."""
        return np.asarray(
            solve_triangular(self._root, _kernel(self.vectors, vectors), lower=True), np.float32
        )


def _kernel(first: Floats, second: Floats) -> Floats:
    """Nearly linear: two prints of one kind have a cosine of only about 0.3, and two of others of 0."""
    cosines = first @ second.T
    return np.asarray(cosines * (1 + cosines) / 2)


def _matrix(odds: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    columns, matrix = (
        {name: at for at, name in enumerate(names)},
        np.zeros((len(odds), len(names)), np.float32),
    )
    for row, own in enumerate(odds):
        for name in own.keys() & columns.keys():
            matrix[row, columns[name]] = own[name]
    return matrix
