"""Make others.safetensors: embeddings of all sorts of mixtures, which a user's classes are told from.

Usage: others.py DATA    DATA holds clips.csv. Run it again after likeness.py

The ten unseen classes are left out, so that they can stand for a user's own. So is ESC-50's fold 4, on which
the spotter's settings were chosen.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from earwitness.models.checkpoints import save_shipped
from earwitness.training.clips import read_clips
from earwitness.training.mixtures import Mixer
from earwitness.training.spotting import OTHERS, Others, embed_window, mixed_glances

UNSEEN = {"rooster", "hen", "sea_waves", "wind", "sneezing"}
UNSEEN |= {"laughing", "mouse_click", "vacuum_cleaner", "chainsaw", "church_bells"}
ALIKE = 1000  # rows that are mixed as a user's examples are, so that the mixing itself tells nothing
GLANCES = 8  # of each other mixture


def main(data: Path) -> None:
    rng = np.random.default_rng(0)
    clips = [clip for clip in read_clips(data / "clips.csv", "train") if clip.label not in UNSEEN]
    clips = [clip for clip in clips if not (clip.corpus == "esc50" and clip.path.name.startswith("4-"))]
    sounds, mixer = [clip for clip in clips if clip.corpus == "esc50"], Mixer(clips)
    silence = np.zeros(1, np.float32)  # leaves the background alone
    waves = (
        sounds[at].wave if rng.random() < 0.8 else silence for at in rng.integers(len(sounds), size=ALIKE)
    )
    rows = list(mixed_glances(waves, rng))
    for seed in range((OTHERS - ALIKE) // GLANCES):
        found = embed_window(mixer.mix(seed).tracks.sum(axis=0))
        rows.append(found[rng.permutation(len(found))[:GLANCES]])
    (others := Others()).rows.copy_(torch.cat(rows))
    save_shipped(others, "others")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
