"""Train detector.safetensors on the cached mixtures.

Usage: detector.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import save_shipped
from earwitness.models.classes import MUSIC, OUTPUTS, SOUNDS, SPEECH
from earwitness.models.networks import Detector
from earwitness.training.cache import FEATURE_UNIT, read_all
from earwitness.training.disturbing import disturb
from earwitness.training.trainer import Plan, train

PLAN = Plan(steps=4400, learning_rate=3e-3, weight_decay=0.1, report_every=400)
BATCH = 48
NAMES = ("steps", "events")


def loss(network: nn.Module, steps: Tensor, events: Tensor) -> Tensor:
    features, targets = disturb(steps * FEATURE_UNIT, events.float())
    logits = network(features)
    presence = nn.functional.binary_cross_entropy_with_logits(logits, targets) * len(OUTPUTS)
    # Ranking the sounds against each other teaches their differences sooner than absence does.
    sounds, named = logits[..., -len(SOUNDS) :], targets[..., -len(SOUNDS) :]
    rivals = (sounds - 30 * (named > 0)).logsumexp(dim=-1, keepdim=True)
    return presence + (named * nn.functional.softplus(rivals - sounds)).sum(dim=-1).mean()


def best_f1(scores: Tensor, truth: Tensor) -> float:
    hits = truth.flatten()[scores.flatten().argsort(descending=True)].cumsum(0)
    return float((200 * hits / (torch.arange(1, len(hits) + 1) + truth.sum())).max())


def main(work: Path) -> None:
    training = read_all([work / "mixtures" / name for name in ("train", "train-calm")], NAMES)
    held_out = {name: read_all([work / "mixtures" / name], NAMES) for name in ("test", "test-calm")}

    def batches(_: int) -> Iterator[list[Tensor]]:
        while True:
            rows = torch.randint(len(training[0]), (BATCH,))
            yield [tensor[rows] for tensor in training]

    def validate(network: nn.Module) -> dict[str, float]:
        """F1 over steps, at the best threshold."""
        figures = {}
        for name, (steps, events) in held_out.items():
            scores = network(steps.to(next(network.parameters()).device) * FEATURE_UNIT).cpu()
            for group, outputs in {"sounds": list(SOUNDS), "speech": [SPEECH], "music": [MUSIC]}.items():
                columns = [OUTPUTS.index(output) for output in outputs]
                figures[f"{name} {group}"] = best_f1(scores[..., columns], events[..., columns])
        return figures

    save_shipped(train(Detector(), loss, batches, validate, PLAN, work / "detector.pt"), "detector")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
