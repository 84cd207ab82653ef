"""Train separator.safetensors on the cached mixtures, starting from the shipped weights if there are any.

Usage: separator.py WORK
"""

import logging
import sys
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.models.checkpoints import load_shipped, save_shipped
from earwitness.models.separators import Separator
from earwitness.scene.nodes import KINDS
from earwitness.training.cache import FEATURE_UNIT, SAMPLE_UNIT, batches
from earwitness.training.masks import Errors, mask_errors, train_masks
from earwitness.training.mixtures import NOISE_TRACK
from earwitness.training.trainer import Plan

PLAN = Plan(steps=4200, learning_rate=1.5e-3, weight_decay=0.05, report_every=250, compiled=True)
BATCH = 8
NAMES = ("frames", "tracks")


def errors(network: nn.Module, frames: Tensor, tracks: Tensor) -> Errors:
    waves, features = tracks * SAMPLE_UNIT, frames * FEATURE_UNIT
    if network.training:  # a mixture comes round several times, and should not be known by heart
        waves = waves * (0.25 * torch.randn_like(waves[..., :1])).exp()
        features = features * (torch.rand_like(features[:, :1]) > 0.1) / 0.9
    layers = torch.cat([waves[:, :NOISE_TRACK], waves[:, NOISE_TRACK:].sum(dim=1, keepdim=True)], dim=1)
    parts = spectrum_of(layers)[..., :-1].contiguous()
    return mask_errors(network(parts.sum(dim=1).abs(), features), parts)


def main(work: Path) -> None:
    held_out = list(islice(batches(work / "mixtures/test", NAMES, BATCH), 16))
    network, training = Separator(), partial(batches, work / "mixtures/train", NAMES, BATCH)
    with suppress(FileNotFoundError):
        load_shipped(network, "separator")
    trained = train_masks(network, errors, training, held_out, KINDS, PLAN, work / "separator.pt")
    save_shipped(trained, "separator")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
