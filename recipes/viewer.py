"""Train viewer.safetensors on the spectrograms of stems, starting from a ResNet-18 trained on ImageNet.

Usage: viewer.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import BINS, FRAMES_PER_STEP
from earwitness.models.checkpoints import save_shipped
from earwitness.models.frames import level
from earwitness.models.spectral import Viewer, picture
from earwitness.training.clips import read_clips
from earwitness.training.disturbing import distort
from earwitness.training.mixtures import NOBODY, STEPS, Style
from earwitness.training.stems import read_stems, targets_of, validator
from earwitness.training.streams import Mixtures, rough_stems
from earwitness.training.trainer import Plan, Reduced, train

START = "timm/resnet18.tv_in1k", "bbd144b3e5565108aad885f145491d11bc6ce807"
PLAN = Plan(steps=4000, learning_rate=6e-4, weight_decay=0.05, report_every=400, preconditioned=False)
CACHED, FRESH = 18, 14  # stems in a batch. The fresh ones have met no speech, music or separator
SOUNDS_ALONE = Style(speech=0, music=0, sounds=(0, 0, 0, 1), looped=0.3, speed_spread=0.15)
LENGTHS = {19: 0.12, 32: 0.28, 48: 0.6}  # a batch's steps, and their odds


def from_imagenet() -> Viewer:
    viewer, weights = Viewer(), load_file(hf_hub_download(START[0], "model.safetensors", revision=START[1]))
    weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)  # of the three colours
    viewer.load_state_dict(weights, strict=False)  # the last layers differ
    return viewer


def loss(network: nn.Module, pictures: Tensor, names: Tensor) -> Tensor:
    pictures, targets = distort(pictures, targets_of(names))
    return nn.functional.cross_entropy(Reduced(network)(pictures), targets, label_smoothing=0.05)


def main(work: Path) -> None:
    pictures, lengths, names = read_stems(work, "train", ("pictures", "lengths"))
    mixtures = Mixtures(read_clips(work / "corpus/clips.csv", "train"), [SOUNDS_ALONE])
    whole = torch.ones(5, BINS, STEPS * FRAMES_PER_STEP)

    def batches(first: int) -> Iterator[list[Tensor]]:
        rng = np.random.default_rng(first)
        for number in count(first):
            steps = int(rng.choice(list(LENGTHS), p=list(LENGTHS.values())))
            rows = (-(lengths - steps).abs() / 12).exp().multinomial(CACHED)  # so that little is padding
            waves, fresh = rough_stems(mixtures.batch(len(whole), number), whole, FRESH, steps)
            seen = picture(spectrum_of(level(waves))[..., :-1].abs())
            cached, real = pictures[rows, :, : steps * FRAMES_PER_STEP].float(), fresh != NOBODY
            yield [torch.cat([cached, seen[real]]), torch.cat([names[rows], fresh[real]])]

    validate = validator(work, ["pictures"], Tensor.float)
    viewer = train(
        from_imagenet(), loss, batches, lambda net: validate(Reduced(net)), PLAN, work / "viewer.pt"
    )
    # Its running statistics are those of a few distorted batches, and of weights before they were averaged.
    update_bn(pictures[:2400].float().split(48), Reduced(viewer))
    save_shipped(viewer, "viewer")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
