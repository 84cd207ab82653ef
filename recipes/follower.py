"""Train follower.safetensors on the steps of stems, starting from the shipped detector.

Usage: follower.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import load_shipped, save_shipped
from earwitness.models.classes import NAMES, SOUNDS
from earwitness.models.networks import FOLLOWED, Detector, Follower
from earwitness.training.cache import FEATURE_UNIT, read_all
from earwitness.training.disturbing import disturb
from earwitness.training.trainer import Plan, Reduced, train

PLAN = Plan(steps=900, learning_rate=1.5e-3, weight_decay=0.1, report_every=150)
BATCH = 64


def crop(steps: Tensor, lengths: Tensor) -> Tensor:
    """FOLLOWED steps of each stem, from a random start. A shorter stem repeats."""
    starts = (torch.rand(len(steps)) * (lengths - FOLLOWED + 1).clamp(min=1)).long()
    rows = (starts[:, None] + torch.arange(FOLLOWED)) % lengths[:, None]
    return steps[torch.arange(len(steps))[:, None], rows] * FEATURE_UNIT


def loss(network: nn.Module, features: Tensor, names: Tensor) -> Tensor:
    features, targets = disturb(features, nn.functional.one_hot(names, len(NAMES)).float()[:, None])
    return nn.functional.cross_entropy(Reduced(network)(features), targets[:, 0])


@torch.no_grad()
def from_detector() -> Follower:
    follower, detector = Follower(), load_shipped(Detector(), "detector")
    follower.project, follower.context = detector.project, detector.context
    for own, known in zip(follower.classify.parameters(), detector.classify.parameters(), strict=True):
        own[: len(SOUNDS)] = known[-len(SOUNDS) :]
    return follower


def main(work: Path) -> None:
    columns = ("steps", "lengths", "followed")
    (steps, lengths, names), held_out = (
        read_all([work / "stems" / split], columns) for split in ("train", "test")
    )
    features = crop(*held_out[:2])

    def batches(_: int) -> Iterator[list[Tensor]]:
        while True:
            rows = torch.randint(len(names), (BATCH,))
            yield [crop(steps[rows], lengths[rows]), names[rows]]

    def validate(network: nn.Module) -> dict[str, float]:
        logits = network(features.to(next(network.parameters()).device)).cpu()
        return {"right": 100 * float((logits.argmax(dim=1) == held_out[2]).float().mean())}

    save_shipped(train(from_detector(), loss, batches, validate, PLAN, work / "follower.pt"), "follower")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
