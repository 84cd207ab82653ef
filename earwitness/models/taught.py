"""Sounds that a user has taught, as directions in the embedding."""

from dataclasses import dataclass

import torch
from torch import Tensor

from earwitness.audio.units import FRAMES_PER_STEP, Floats
from earwitness.models.likeness import Likeness
from earwitness.models.networks import summarise

GLANCE, HOP = 20, 5  # steps that are embedded at a time in a recording, and between such glances
# In deviations of the bank's scores. Chosen on ESC-50's training clips of sounds that the embedding was
# fitted without, so that a taught sound fires on just under 1% of other sounds.
BAR, FAMILIAR, NEIGHBOURS = 2.7, 8, 30
SLOPE = 2  # by judgement


@dataclass(frozen=True)
class Taught:
    labels: tuple[str, ...]
    weights: Tensor  # (EMBEDDING, label)
    biases: Tensor
    bank: Tensor

    def odds(self, embedding: Floats) -> dict[str, float]:
        return dict(zip(self.labels, self._shares(torch.from_numpy(embedding)).tolist(), strict=True))

    def beside(self, other: "Taught") -> "Taught":
        """Both sets of sounds. Of a label that is in both, this one's direction counts."""
        new = [at for at, label in enumerate(other.labels) if label not in self.labels]
        return Taught(
            self.labels + tuple(other.labels[at] for at in new),
            torch.cat([self.weights, other.weights[:, new]], dim=1),
            torch.cat([self.biases, other.biases[new]]),
            self.bank,
        )

    def follow(self, likeness: Likeness, frames: Tensor, loudness: Tensor) -> Tensor:
        """The odds (window, step, label) of the glance that is nearest to each step."""
        shares = self._shares(glances(likeness, frames, loudness))
        nearest = (torch.arange(frames.shape[1] // FRAMES_PER_STEP) - (GLANCE - HOP) // 2) // HOP
        return shares[:, nearest.clamp(0, shares.shape[1] - 1)]

    def _shares(self, embeddings: Tensor) -> Tensor:
        """What they leave is for none of them."""
        margins = embeddings @ self.weights + self.biases - bar(embeddings, self.bank)
        return torch.nn.functional.pad(SLOPE * margins, (0, 1)).softmax(dim=-1)[..., :-1]


def glances(likeness: Likeness, frames: Tensor, loudness: Tensor) -> Tensor:
    """Embeddings (window, glance, EMBEDDING)."""
    size, hop = GLANCE * FRAMES_PER_STEP, HOP * FRAMES_PER_STEP
    embeddings: Tensor = likeness(summarise(frames.unfold(1, size, hop).mT, loudness.unfold(1, size, hop)))
    return embeddings.cpu()


def bar(embeddings: Tensor, bank: Tensor) -> Tensor:
    """What a score must pass: more for a sound that is like many in the bank."""
    return BAR + FAMILIAR * (embeddings @ bank.T).topk(NEIGHBOURS).values.mean(dim=-1, keepdim=True)
