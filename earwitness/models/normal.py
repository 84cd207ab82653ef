"""A linear autoencoder of one machine's textures. The embedding would hide a change within a class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earwitness.audio.units import Floats
from earwitness.models.novelty import Scale

# Chosen on the machines in UrbanSound8K's training folds, as is the size of the code.
SHRINK = 0.3  # of the median variance, added to each part's
POWER = 4  # of the error, so that a change in a few bands counts
STEADIEST = 0.01  # dB squared, for a signal that never changes
WIDEST = 32  # code
FOLDS, BLOCK = 5, 60  # neighbouring glances are alike, so up to this many are held out together


@dataclass(frozen=True)
class Normal:
    mean: Floats
    spread: Floats
    axes: Floats  # (part, code)

    @classmethod
    def of(cls, textures: Floats) -> Self:
        """The more there are, the wider the code, and so the more ways of running it can hold."""
        mean, variance = textures.mean(axis=0), textures.var(axis=0)
        spread = np.sqrt(variance + SHRINK * np.median(variance) + STEADIEST)
        rows, width = (textures - mean) / spread, min(WIDEST, round((len(textures) / 2) ** 0.5))
        return cls(mean, spread, np.linalg.eigh(rows.T @ rows)[1][:, -width:])

    def residues(self, textures: Floats) -> Floats:
        """What it cannot rebuild, in each part's spreads."""
        rows = (textures - self.mean) / self.spread
        return np.asarray(rows - rows @ self.axes @ self.axes.T)

    def errors(self, textures: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self.residues(textures), POWER, axis=1))


def held_out_scale(textures: Floats) -> Scale:
    folds = np.arange(len(textures)) // min(BLOCK, len(textures) // FOLDS) % FOLDS
    errors = [Normal.of(textures[folds != fold]).errors(textures[folds == fold]) for fold in range(FOLDS)]
    return Scale.of(np.concatenate(errors))
