"""Train voice_extractor.safetensors, which parts two voices, on overlaps that are mixed as it goes.

Usage: voice_extractor.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.models.checkpoints import save_shipped
from earwitness.models.frames import level_gain
from earwitness.models.separators import Extractor
from earwitness.training.clips import read_clips
from earwitness.training.masks import Errors, from_separator, source_errors, train_masks
from earwitness.training.mixtures import Mixer
from earwitness.training.overlaps import overlap
from earwitness.training.trainer import Plan

PLAN = Plan(steps=4000, learning_rate=2e-3, weight_decay=0.02, compiled=True)
BATCH = 8


def batches(mixer: Mixer, seed: int) -> Iterator[list[Tensor]]:
    rng = np.random.default_rng(seed)
    while True:
        examples = [overlap(mixer, rng) for _ in range(BATCH)]
        waves, times = (torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True))
        yield [spectrum_of(waves * level_gain(waves.sum(dim=1))[:, None])[..., :-1], times.float()]


def errors(network: nn.Module, voices: Tensor, times: Tensor) -> Errors:
    whole = voices.sum(dim=1)
    magnitude = whole.abs().contiguous()
    logits = network(magnitude, torch.ones_like(magnitude), times, times.new_empty(BATCH, 0))
    return source_errors(logits, voices[:, 0], whole)


def main(work: Path) -> None:
    mixers = {split: Mixer(read_clips(work / "corpus/clips.csv", split)) for split in ("train", "test")}
    held_out = list(islice(batches(mixers["test"], 0), 12))
    network, training = from_separator(Extractor(0)), partial(batches, mixers["train"])
    trained = train_masks(network, errors, training, held_out, ["voice"], PLAN, work / "voice_extractor.pt")
    save_shipped(trained, "voice_extractor")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
