"""Train sound_extractor.safetensors, which pulls one sound out of the sound layer.

Usage: sound_extractor.py WORK
"""

import logging
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import FRAMES_PER_STEP, STEP
from earwitness.models.checkpoints import load_shipped, save_shipped
from earwitness.models.frames import magnitude_gain
from earwitness.models.networks import EMBEDDING, Namer
from earwitness.training import cache
from earwitness.training.masks import Errors, new_extractor, source_errors, train_masks
from earwitness.training.mixtures import FIRST_SOUND, MOST_SOUNDS, NOBODY, STEPS
from earwitness.training.overlaps import roughen
from earwitness.training.trainer import Plan

PLAN = Plan(steps=4500, learning_rate=1.5e-3, weight_decay=0.05, compiled=True)
BATCH = 8
CROP = 50  # steps
UNRIVALLED = 0.35  # the odds of keeping a sound that meets no other, as there is less to learn from it


@torch.no_grad()
def cue(namer: Namer, summary: Tensor, name: Tensor, rng: Generator) -> Tensor:
    """What the loop may know of a sound: its name, a wrong name, its own embedding, or nothing."""
    wrong = namer.prototypes[rng.integers(len(namer.prototypes))]
    cues = namer.prototypes[name], wrong, namer.embed(summary.float()), torch.zeros(EMBEDDING)
    return cues[rng.choice(len(cues), p=[0.55, 0.08, 0.22, 0.15])]


def examples(work: Path, split: str, seed: int) -> Iterator[tuple[Tensor, ...]]:
    namer, rng = load_shipped(Namer(), "namer"), np.random.default_rng(seed)
    mixtures = cache.batches(work / "mixtures" / split, ("tracks", "sounds"), 1, seed)
    stems = cache.batches(work / "stems" / split, ("layer", "summaries", "names"), 1, seed)
    for ([tracks], [sounds]), ([layer], [summaries], [names]) in zip(mixtures, stems, strict=True):
        active = (sounds != NOBODY).numpy()
        if not len(numbers := np.flatnonzero(names[:MOST_SOUNDS] != NOBODY)):
            continue
        own = rng.choice(numbers)
        rivals = active.sum(axis=0) > active[own]
        if not (rivals & active[own]).any() and rng.random() > UNRIVALLED:
            continue
        first = int(np.clip(np.flatnonzero(active[own]).mean() + rng.normal(-CROP / 2, 6), 0, STEPS - CROP))
        waves = tracks[:, first * STEP : (first + CROP) * STEP] * cache.SAMPLE_UNIT
        spectra = spectrum_of(torch.stack([waves[FIRST_SOUND + own], waves.sum(dim=0)]))[..., :-1]
        times = np.stack([roughen(active[own], rng), roughen(rivals, rng) * (rng.random() < 0.85)])
        yield (
            *spectra * magnitude_gain(spectra[1:].abs()),
            layer[:, first * FRAMES_PER_STEP : (first + CROP) * FRAMES_PER_STEP] / 255,
            torch.from_numpy(times[:, first : first + CROP]).float(),
            cue(namer, summaries[own], names[own], rng),
        )


def batches(work: Path, split: str, seed: int) -> Iterator[list[Tensor]]:
    stream = examples(work, split, seed)
    while True:
        yield [torch.stack(column) for column in zip(*islice(stream, BATCH), strict=True)]


def errors(network: nn.Module, source: Tensor, whole: Tensor, *guides: Tensor) -> Errors:
    return source_errors(network(whole.abs(), *guides), source, whole)


def main(work: Path) -> None:
    held_out = list(islice(batches(work, "test", 0), 24))
    network, training = new_extractor(EMBEDDING), partial(batches, work, "train")
    trained = train_masks(network, errors, training, held_out, ["sound"], PLAN, work / "sound_extractor.pt")
    save_shipped(trained, "sound_extractor")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
