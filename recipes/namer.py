"""Train namer.safetensors on the summaries of stems.

Usage: namer.py WORK
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import save_shipped
from earwitness.models.networks import Namer
from earwitness.training.stems import read_stems, targets_of, validator
from earwitness.training.trainer import Plan, Reduced, draws, train

PLAN = Plan(steps=1000, learning_rate=2e-3, weight_decay=0.3, report_every=250)
BATCH = 256


def loss(network: nn.Module, summaries: Tensor, names: Tensor) -> Tensor:
    """With about 30 clips a class the network soon knows each by heart, so the summaries are disturbed."""
    share = 0.5 * torch.rand(len(names), 1, device=names.device) ** 2
    summaries, targets = (
        rows.lerp(rows.roll(1, 0), share) for rows in (summaries.float(), targets_of(names))
    )
    return nn.functional.cross_entropy(Reduced(network)(nn.functional.dropout(summaries, 0.4)), targets)


def fit(work: Path, validate: Callable[[nn.Module], dict[str, float]]) -> Namer:
    batches = draws(read_stems(work, "train", ["summaries"]), BATCH)
    return train(Namer(), loss, batches, validate, PLAN, work / "namer.pt")


def main(work: Path) -> None:
    save_shipped(fit(work, validator(work, ["summaries"], Tensor.float)), "namer")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
