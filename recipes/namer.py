"""Train namer.safetensors on the summaries of stems.

Usage: namer.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import save_shipped
from earwitness.models.classes import NAMES
from earwitness.models.networks import Namer
from earwitness.training.cache import read_all
from earwitness.training.mixtures import NOBODY
from earwitness.training.trainer import Plan, train

PLAN = Plan(steps=800, learning_rate=2e-3, weight_decay=0.3, report_every=200)
BATCH = 256


def stems(folder: Path) -> tuple[Tensor, Tensor]:
    summaries, names = read_all([folder], ("summaries", "names"))
    return summaries[names != NOBODY].float(), names[names != NOBODY]


def loss(network: nn.Module, summaries: Tensor, names: Tensor) -> Tensor:
    """With about 30 clips a class the network soon knows each by heart, so the summaries are disturbed."""
    share = 0.5 * torch.rand_like(summaries[:, :1]) ** 2
    targets = nn.functional.one_hot(names, len(NAMES)).float()
    summaries, targets = (rows.lerp(rows.roll(1, 0), share) for rows in (summaries, targets))
    return nn.functional.cross_entropy(network(nn.functional.dropout(summaries, 0.4)), targets)


def main(work: Path) -> None:
    (summaries, names), held_out = (stems(work / "stems" / split) for split in ("train", "test"))

    def batches(_: int) -> Iterator[list[Tensor]]:
        while True:
            rows = torch.randint(len(names), (BATCH,))
            yield [summaries[rows], names[rows]]

    def validate(network: nn.Module) -> dict[str, float]:
        logits = network(held_out[0].to(next(network.parameters()).device)).cpu()
        return {"right": 100 * float((logits.argmax(dim=1) == held_out[1]).float().mean())}

    namer = train(Namer(), loss, batches, validate, PLAN, work / "namer.pt")
    with torch.no_grad():
        namer.prototypes.index_add_(0, names, namer.embed(summaries) / names.bincount()[names, None])
    save_shipped(namer, "namer")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
