"""Learn a sound from a few examples, in closed form."""

from collections.abc import Callable, Mapping

import numpy as np
import torch

from earwitness.audio.spans import spans_of, spread, widen
from earwitness.audio.units import STEP, Floats
from earwitness.models.likeness import EMBEDDING, Likeness
from earwitness.models.taught import GLANCE, Taught
from earwitness.scene.bouts import leads_in
from earwitness.training.augmentation import noise
from earwitness.training.mixtures import activity

MOST_PIECES = 12  # of one example
# Chosen on ESC-50's training clips of sounds that the embedding was fitted without.
BANK_WEIGHT, RIDGE = 40, 0.5  # against five examples


def bouts_in(wave: Floats) -> list[Floats]:
    """The parts of an example that sound, cut as stems are."""
    wave = np.pad(wave - wave.mean(), (0, -len(wave) % STEP))
    runs = widen(spans_of(activity(wave, 30, 15)), 2, len(wave) // STEP)
    bouts = [lead.extent for run in runs for lead in leads_in([run], None)]
    return [wave[start * STEP : end * STEP] for start, end in spread(bouts, MOST_PIECES)]


def embed_example(wave: Floats, embed: Callable[[Floats], Floats]) -> Floats:
    """A row for each bout in it: the mean of the bout as it is, and of a glance at it in some noise."""
    rows, rng = [], np.random.default_rng(0)
    for bout in bouts_in(wave):
        first = np.clip(np.abs(bout).argmax() - GLANCE * STEP // 3, 0, max(0, len(bout) - GLANCE * STEP))
        glance = np.pad(bout[first:], (0, GLANCE * STEP))[: GLANCE * STEP]
        rows.append(embed(bout) + 0.5 * embed(glance + noise(len(glance), rng) * glance.std() / 10))
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def learn(examples: Mapping[str, Floats], likeness: Likeness) -> Taught:
    """Each label's direction parts its examples from the bank. It is scaled to the bank's spread along it."""
    bank = likeness.bank.cpu()
    against = BANK_WEIGHT * bank.T @ bank / len(bank) + RIDGE * torch.eye(EMBEDDING)
    directions = []
    for rows in map(torch.from_numpy, examples.values()):
        directions.append(torch.linalg.solve(against + rows.T @ rows * 5 / len(rows), rows.mean(dim=0)))
    deviation, mean = torch.std_mean(bank @ (weights := torch.stack(directions, dim=1)), dim=0)
    return Taught(tuple(examples), weights / deviation, -mean / deviation, bank)
