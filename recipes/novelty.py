"""Fit novelty.safetensors: the autoencoder with which an empty library starts, and its scales.

Usage: novelty.py WORK    it reads likeness.safetensors, and the validation clips in WORK/corpus/clips.csv
"""

import sys
from pathlib import Path

import numpy as np
import torch
from likeness import SCENES

from earwitness.agents.interpretation.familiar import Familiar
from earwitness.agents.interpretation.novelty import hear_bouts
from earwitness.agents.understanding.wishes import Wishes
from earwitness.audio.units import RATE
from earwitness.library.prints import Prints, unpack
from earwitness.models.checkpoints import SHIPPED
from earwitness.models.classes import SOUNDS
from earwitness.models.novelty import Autoencoder, means, unit
from earwitness.models.sets import Models
from earwitness.ontology.concepts import Ontology
from earwitness.training.clips import read_clips

FEWEST = 8  # excerpts behind a unit; fewer give a noisy one
OTHERS = 20  # one in this many validation clips of speech and music joins the sounds


@torch.no_grad()
def fit(models: Models) -> Autoencoder:
    """A unit for each sound in the likeness's bank, and trained ones for its talk and music.

    The bank keeps no names. The read-out was fitted to each name's profile, and so gives them back.
    """
    likeness, wishes = models.likeness.cpu(), Wishes(Ontology(), SOUNDS, models)
    profiles = np.stack([wishes.profile(name, name) for name in SOUNDS])
    shares = likeness.read_out(likeness.bank[SCENES:]).numpy() @ np.linalg.pinv(profiles)
    bank = unit(likeness.bank.numpy())
    return Autoencoder(means(bank[SCENES:], shares.argmax(axis=1), FEWEST)).trained(bank[:SCENES], FEWEST)


def main(work: Path, out: Path, models: Models) -> None:
    clips = read_clips(work / "corpus/clips.csv", "test")
    clips = [clip for at, clip in enumerate(clips) if clip.kind == "sound" or at % OTHERS == 0]
    heard = [("s1", *pair) for clip in clips for pair in hear_bouts(clip.wave[: 5 * RATE], models.namer)]
    held_out = unpack(Prints.of(models.space, heard).rows)
    out.write_bytes(Familiar.starting(models.space, fit(models), held_out).pack())


if __name__ == "__main__":
    main(Path(sys.argv[1]), SHIPPED / "novelty.safetensors", Models())
