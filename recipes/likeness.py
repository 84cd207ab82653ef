"""Fit likeness.safetensors: the embedding of sounds, its read-out of qualities and text, and its bank.

Usage: likeness.py WORK [OUT CLASS...]    with OUT, it is written there, and is fitted without the classes
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from earwitness.agents.understanding.wishes import Wishes
from earwitness.audio.units import STEP
from earwitness.models.checkpoints import SHIPPED, save_weights
from earwitness.models.classes import NAMES, SOUNDS
from earwitness.models.likeness import BANK, EMBEDDING, Likeness
from earwitness.models.sets import Models
from earwitness.models.taught import GLANCE
from earwitness.ontology.concepts import Ontology
from earwitness.training.clips import read_clips
from earwitness.training.mixtures import FIRST_SOUND, Mixer
from earwitness.training.stems import read_stems

# Chosen on ESC-50's training clips of twenty classes that the fit left out.
COMPONENTS = 1200
SHRINK = 0.1  # added to the variance within a class
RIDGE = 0.003  # of the read-out
SCENES = 1000  # excerpts of talk and music in the bank; the rest of it is stems


def fit_projection(likeness: Likeness, summaries: Tensor, names: Tensor) -> None:
    """Whitens what varies within a class, then keeps the directions in which most is left."""
    mean = summaries.mean(dim=0)
    axes = torch.svd_lowrank(summaries - mean, COMPONENTS)[2]
    rows, names = ((summaries - mean) @ axes)[names < len(SOUNDS)], names[names < len(SOUNDS)]
    centres = rows.new_zeros(len(SOUNDS), COMPONENTS).index_add(
        0, names, rows / names.bincount()[names, None]
    )
    variances, within = torch.linalg.eigh(torch.cov((rows - centres[names]).T))
    whiten = within * (variances + SHRINK).rsqrt()
    weight = (axes @ whiten @ torch.linalg.eigh(torch.cov((rows @ whiten).T))[1][:, -EMBEDDING:]).T
    likeness.project.weight.copy_(weight)
    likeness.project.bias.copy_(-weight @ mean)


def fit_read_out(likeness: Likeness, embeddings: Tensor, names: Tensor, wishes: Wishes) -> None:
    targets = torch.from_numpy(np.stack([wishes.profile(name, name) for name in SOUNDS]))[names]
    mean = targets.mean(dim=0)
    gram = embeddings.T @ embeddings / len(names) + RIDGE * torch.eye(EMBEDDING)
    likeness.read_out.weight.copy_(torch.linalg.solve(gram, embeddings.T @ (targets - mean) / len(names)).T)
    likeness.read_out.bias.copy_(mean)


def scene_summaries(work: Path, models: Models, without: Sequence[str]) -> Tensor:
    """Glances at talk, music and noise, with and without sounds, as a recording's first pass meets them."""
    mixer = Mixer(
        [clip for clip in read_clips(work / "corpus/clips.csv", "train") if clip.label not in without]
    )
    waves = (mixer.mix(seed).tracks[: FIRST_SOUND + seed % 2].sum(axis=0) for seed in range(SCENES // 2))
    glances = (wave[at * STEP :][: GLANCE * STEP] for wave in waves for at in (10, 50))
    return torch.cat([models.namer.prepare(glance)[2] for glance in glances])


@torch.no_grad()
def main(work: Path, out: Path, without: Sequence[str], models: Models) -> None:
    left_out = [name for name in NAMES if not set(SOUNDS.get(name, ())).isdisjoint(without)]
    summaries, names = read_stems(work, "train", ["summaries"], left_out)
    likeness = Likeness()
    fit_projection(likeness, summaries.float(), names)
    embeddings, named = likeness(summaries.float()), names < len(SOUNDS)
    fit_read_out(likeness, embeddings[named], names[named], Wishes(Ontology(), SOUNDS, models))
    likeness.bank.copy_(torch.cat([likeness(scene_summaries(work, models, without)), embeddings])[:BANK])
    save_weights(likeness, out)


if __name__ == "__main__":
    torch.manual_seed(0)
    main(
        Path(sys.argv[1]),
        Path(sys.argv[2]) if sys.argv[2:] else SHIPPED / "likeness.safetensors",
        sys.argv[3:],
        Models(),
    )
