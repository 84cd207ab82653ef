"""Train follower.safetensors on the steps of stems, starting from the shipped detector.

Usage: follower.py WORK
"""

import logging
import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import load_shipped, save_shipped
from earwitness.models.classes import SOUNDS
from earwitness.models.networks import FOLLOWED, Detector, Follower
from earwitness.training.cache import FEATURE_UNIT
from earwitness.training.disturbing import disturb
from earwitness.training.stems import read_stems, targets_of, validator
from earwitness.training.trainer import Plan, Reduced, draws, train

PLAN = Plan(steps=1050, learning_rate=1.5e-3, weight_decay=0.1, report_every=350)
BATCH = 64
COLUMNS = ("stem_steps", "lengths")


def crop(steps: Tensor, lengths: Tensor) -> Tensor:
    """FOLLOWED steps of each stem, from a random start. A shorter stem repeats."""
    starts = (torch.rand_like(lengths.float()) * (lengths - FOLLOWED + 1).clamp(min=1)).long()
    rows = (starts[:, None] + torch.arange(FOLLOWED, device=steps.device)) % lengths[:, None]
    return steps[torch.arange(len(steps))[:, None], rows] * FEATURE_UNIT


def loss(network: nn.Module, steps: Tensor, lengths: Tensor, names: Tensor) -> Tensor:
    features, targets = disturb(crop(steps, lengths), targets_of(names)[:, None])
    return nn.functional.cross_entropy(Reduced(network)(features), targets[:, 0])


@torch.no_grad()
def from_detector() -> Follower:
    follower, detector = Follower(), load_shipped(Detector(), "detector")
    follower.project, follower.context = detector.project, detector.context
    for own, known in zip(follower.classify.parameters(), detector.classify.parameters(), strict=True):
        own[: len(SOUNDS)] = known[-len(SOUNDS) :]
    return follower


def main(work: Path) -> None:
    batches, validate = draws(read_stems(work, "train", COLUMNS), BATCH), validator(work, COLUMNS, crop)
    save_shipped(train(from_detector(), loss, batches, validate, PLAN, work / "follower.pt"), "follower")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
