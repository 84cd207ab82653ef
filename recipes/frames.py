"""Fit frames.safetensors, the feature scaler, and cache the mixtures for the separator and the voices.

Usage: frames.py WORK [PART PARTS]    PARTS processes, numbered from 0, may share the work
"""

import sys
from pathlib import Path

import numpy as np
import torch

from earwitness.models.checkpoints import load_shipped, save_shipped, whisper_folder
from earwitness.models.frames import FrameEncoder, Scaler, level
from earwitness.training.cache import write_shard
from earwitness.training.clips import read_clips
from earwitness.training.mixtures import Mixer

# By split. A shard's number seeds its mixtures.
SHARDS = {"test": 8, "train": 170}


def fit_scaler(encoder: FrameEncoder, mixer: Mixer) -> None:
    waves = torch.from_numpy(np.stack([mixer.mix(seed).tracks.sum(axis=0) for seed in range(96)]))
    features = torch.cat([encoder(batch) for batch in level(waves).split(1)]).flatten(0, 1)
    scaler = Scaler()
    scaler.mean.copy_(features.mean(dim=0))
    scaler.deviation.copy_(features.std(dim=0))
    save_shipped(scaler, "frames")


@torch.inference_mode()
def main(work: Path, part: int = 0, parts: int = 1) -> None:
    encoder = FrameEncoder(whisper_folder())
    clips = {split: read_clips(work / "corpus/clips.csv", split) for split in ("train", "test")}
    if not (work / "mixtures").exists():
        fit_scaler(encoder, Mixer(clips["train"]))
    encode = torch.nn.Sequential(encoder, load_shipped(Scaler(), "frames"))
    for split, shards in SHARDS.items():
        mixer = Mixer(clips[split])
        for index in range(part, shards, parts):
            write_shard(work / "mixtures" / split, index, mixer, encode)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
