"""Train detector.safetensors on the cached mixtures, starting from the shipped weights if there are any.

Usage: detector.py WORK
"""

import logging
import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import SHIPPED, load_shipped, save_shipped
from earwitness.models.classes import DETECTED, MUSIC, OVERLAP, SOUNDS, SPEECH, columns
from earwitness.models.networks import Detector
from earwitness.training.cache import FEATURE_UNIT, read_all
from earwitness.training.disturbing import disturb
from earwitness.training.stems import VALIDATION
from earwitness.training.trainer import Plan, Reduced, draws, train

PLAN = Plan(steps=1800, learning_rate=1.2e-3, weight_decay=0.1, report_every=300)
BATCH = 48
COLUMNS = ("steps", "events")
GROUPS = {"sounds": list(SOUNDS), "speech": [SPEECH], "music": [MUSIC], "overlap": [OVERLAP]}


def loss(network: nn.Module, steps: Tensor, events: Tensor) -> Tensor:
    features, targets = disturb(steps * FEATURE_UNIT, events[..., : len(DETECTED)].float())
    logits = Reduced(network)(features)
    presence = nn.functional.binary_cross_entropy_with_logits(logits, targets) * len(DETECTED)
    # Ranking the sounds against each other teaches their differences sooner than absence does.
    sounds, named = logits[..., -len(SOUNDS) :], targets[..., -len(SOUNDS) :]
    rivals = (sounds - 30 * (named > 0)).logsumexp(dim=-1, keepdim=True)
    return presence + (named * nn.functional.softplus(rivals - sounds)).sum(dim=-1).mean()


def best_f1(scores: Tensor, truth: Tensor) -> float:
    """At the best threshold."""
    hits = truth[scores.argsort(descending=True)].cumsum(0)
    return float((200 * hits / (torch.arange(1, len(hits) + 1) + truth.sum())).max())


def main(work: Path) -> None:
    cached = work / "features"
    training = read_all([cached / "train", cached / "train-traits"], COLUMNS)
    held_out = {name: read_all([cached / name], COLUMNS) for name in VALIDATION}

    def validate(network: nn.Module) -> dict[str, float]:
        figures = {}
        for name, (steps, events) in held_out.items():
            scores = network(steps.to(next(network.parameters()).device) * FEATURE_UNIT).cpu()
            for group, outputs in GROUPS.items():
                own = columns(outputs)
                figures[f"{name} {group}"] = best_f1(scores[..., own].flatten(), events[..., own].flatten())
        return figures

    network = (
        load_shipped(Detector(), "detector") if (SHIPPED / "detector.safetensors").exists() else Detector()
    )
    save_shipped(
        train(network, loss, draws(training, BATCH), validate, PLAN, work / "detector.pt"), "detector"
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
