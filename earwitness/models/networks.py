"""The small networks that read the scaled frame features."""

import torch
from torch import Tensor, nn

from earwitness.audio.units import FRAMES_PER_STEP
from earwitness.models.classes import DETECTED, NAMES, TRAITS
from earwitness.models.frames import WIDTH

SUMMARY = 3 * WIDTH
HIDDEN = 384
FOLLOWED = 40  # steps; the follower hears a shorter stem repeated to this length


def by_step(frames: Tensor) -> Tensor:
    """(batch, frame, ...) to (batch, step, FRAMES_PER_STEP, ...)."""
    return torch.unflatten(frames, 1, (-1, FRAMES_PER_STEP))


class Detector(nn.Module):
    """Step means of the features (batch, step, WIDTH) to logits (batch, step, output)."""

    def __init__(self, outputs: int = len(DETECTED)) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(WIDTH, 384), nn.LayerNorm(384), nn.GELU())
        self.context = nn.GRU(384, 192, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.2)
        self.classify = nn.Linear(2 * 384, outputs)
        nn.init.constant_(self.classify.bias, -4)

    def forward(self, steps: Tensor) -> Tensor:
        local = self.dropout(self.project(steps))
        logits: Tensor = self.classify(torch.cat([local, self.dropout(self.context(local)[0])], dim=-1))
        return logits


class Follower(Detector):
    """Says what a stem holds, from its course in time. The last output chooses the steps that count."""

    def __init__(self) -> None:
        super().__init__(len(NAMES) + 1)

    def forward(self, steps: Tensor) -> Tensor:
        logits = super().forward(steps)
        return (logits[..., :-1] * logits[..., -1:].softmax(dim=1)).sum(dim=1)


class Portrayer(nn.Linear):
    """Step means of the features to logits for TRAITS. Only their mean over a stretch counts."""

    def __init__(self) -> None:
        super().__init__(WIDTH, len(TRAITS))


class Namer(nn.Module):
    """Says what a stem holds, from the summary of its features."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(SUMMARY, HIDDEN), nn.LayerNorm(HIDDEN), nn.GELU())
        self.classify = nn.Sequential(nn.Dropout(0.2), nn.Linear(HIDDEN, len(NAMES)))

    def forward(self, summaries: Tensor) -> Tensor:
        logits: Tensor = self.classify(self.embed(summaries))
        return logits


def summarise(frames: Tensor, loudness: Tensor) -> Tensor:
    """Features (..., frame, WIDTH) to (..., SUMMARY): their mean where it is loud, spread and peaks."""
    weights = loudness[..., None] + 1e-12
    mean = (weights * frames).sum(dim=-2) / weights.sum(dim=-2)
    spread = (frames - frames.mean(dim=-2, keepdim=True)).square().mean(dim=-2).sqrt()
    return torch.cat([mean, 2 * spread - 1.5, frames.amax(dim=-2) / 2 - 1], dim=-1)
