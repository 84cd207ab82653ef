"""Fit portrayer.safetensors, which reads singing, instruments, voice types and emotions off the features.

Usage: portrayer.py WORK

Ridge regression on the mean of a stretch beats a recurrent network on unseen voices and SoundFonts.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from earwitness.models.checkpoints import save_shipped, whisper_folder
from earwitness.models.classes import (
    EMOTIONS,
    INSTRUMENTS,
    MUSIC,
    OUTPUTS,
    SINGING,
    SPEECH,
    TRAITS,
    VOICE_TYPES,
    columns,
)
from earwitness.models.frames import WIDTH, WINDOW, level
from earwitness.models.listener import Listener
from earwitness.models.networks import Portrayer, by_step
from earwitness.training.cache import FEATURE_UNIT, read_shard, shards
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import activity

# Each group of outputs, and the layer that it describes.
GROUPS = {VOICE_TYPES: SPEECH, EMOTIONS: SPEECH, tuple(INSTRUMENTS): MUSIC, (SINGING,): MUSIC}
RIDGE, MIXED = 15, 0.2  # the second is a mixture's weight against a clean clip's. Chosen on validation clips
SHORTEST = 15  # steps
NEUTRAL = 6  # one clip of read speech in this many is taken for neutral
Rows = tuple[Tensor, Tensor]  # mean features, and which outputs hold


def clean_means(clips: list[Clip], listener: Listener) -> Iterator[tuple[Tensor, tuple[str, ...]]]:
    for number, clip in enumerate(clip for clip in clips if clip.marks):
        wave = np.pad(clip.wave, (0, WINDOW))[:WINDOW]
        steps = (
            by_step(listener.features(level(torch.from_numpy(wave)[None].to(listener.device))))
            .mean(dim=2)[0]
            .cpu()
        )
        assumed = ("neutral",) * (clip.corpus == "librispeech" and number % NEUTRAL == 0)
        yield steps[torch.from_numpy(activity(wave, 32, 4))].mean(dim=0), clip.marks + assumed


def clean_rows(means: list[tuple[Tensor, tuple[str, ...]]], outputs: Sequence[str]) -> Rows:
    """No rendered piece is sung."""
    marked = set(INSTRUMENTS if SINGING in outputs else outputs)
    own = [(mean, [output in marks for output in outputs]) for mean, marks in means if marked & set(marks)]
    return torch.stack([mean for mean, _ in own]), torch.tensor([holds for _, holds in own]).float()


def mixed_rows(folders: Sequence[Path], outputs: Sequence[str], layer: str) -> Rows:
    """A row for each stretch of a mixture in which the same outputs hold."""
    means, targets = [], []
    for path in (path for folder in folders for path in shards(folder)):
        for steps, events, known in zip(*read_shard(path, ("steps", "events", "known")), strict=True):
            holds = events[:, columns(outputs)]
            usable = events[:, OUTPUTS.index(layer)] & known[:, OUTPUTS.index(outputs[0])]
            for pattern in holds[usable].unique(dim=0) if usable.any() else ():
                if (alike := usable & (holds == pattern).all(dim=1)).sum() >= SHORTEST:
                    means.append(steps[alike].float().mean(dim=0) * FEATURE_UNIT)
                    targets.append(pattern.float())
    return torch.stack(means), torch.stack(targets)


def regress(clean: Rows, mixed: Rows) -> tuple[Tensor, Tensor]:
    weights = torch.cat([torch.ones(len(clean[0])), torch.full((len(mixed[0]),), MIXED)])
    features, targets = (torch.cat(pair) for pair in zip(clean, mixed, strict=True))
    centre, usual = (weights @ rows / weights.sum() for rows in (features, targets))
    weighted = (features - centre).T * weights
    weight = torch.linalg.solve(
        weighted @ (features - centre) + RIDGE * torch.eye(WIDTH), weighted @ (targets - usual)
    )
    return weight, usual - centre @ weight


def to_logits(scores: Tensor, targets: Tensor, exclusive: bool) -> tuple[float, float]:
    """The slope and offset that make probabilities of the scores, through a softmax or each on its own."""
    if exclusive:
        slopes = torch.linspace(1, 30, 59)
        losses = torch.stack([torch.nn.functional.cross_entropy(slope * scores, targets) for slope in slopes])
        return float(slopes[losses.argmin()]), 0
    model = LogisticRegression(C=100).fit(scores.reshape(-1, 1), targets.flatten())
    return float(model.coef_[0, 0]), float(model.intercept_[0])


@torch.no_grad()
def main(work: Path) -> None:
    listener, portrayer, cached = Listener(whisper_folder()), Portrayer(), work / "features"
    train, test = (
        list(clean_means(read_clips(work / "corpus/clips.csv", s), listener)) for s in ("train", "test")
    )
    for outputs, layer in GROUPS.items():
        mixed = mixed_rows([cached / "train-traits", cached / "train"], outputs, layer)
        weight, bias = regress(clean_rows(train, outputs), mixed)
        held_out = clean_rows(test, outputs), mixed_rows([cached / "test-traits"], outputs, layer)
        features, targets = (torch.cat(pair) for pair in zip(*held_out, strict=True))
        slope, offset = to_logits(features @ weight + bias, targets, exclusive=layer == SPEECH)
        own = [TRAITS.index(output) for output in outputs]
        portrayer.weight[own], portrayer.bias[own] = slope * weight.T, slope * bias + offset
    save_shipped(portrayer, "portrayer")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
