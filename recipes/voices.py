"""Fit voices.safetensors, the speaker embedding, by linear discriminant analysis.

Usage: voices.py WORK

A network with a margin loss does no better: most speakers have one utterance, which it learns by heart.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor

from earwitness.audio.spectra import spectrum_of
from earwitness.models.checkpoints import load_shipped, save_shipped
from earwitness.models.separators import Separator
from earwitness.models.voices import VOICE_WIDTH, VoiceEncoder, voice_features
from earwitness.training.cache import FEATURE_UNIT, SAMPLE_UNIT, read_shard, shards
from earwitness.training.mixtures import NOBODY
from earwitness.training.trainer import Reduced

PIECE = 12  # steps of speech to an example
RIDGE = 0.01  # added to the scatter within speakers; chosen on the validation scenes


def pieces(folder: Path) -> Iterator[tuple[Tensor, int]]:
    """Mean features from where one person talks alone, and who that is."""
    separator = Reduced(load_shipped(Separator(), "separator"))
    for path in shards(folder):
        for frames, tracks, speakers in zip(*read_shard(path, ("frames", "tracks", "speakers")), strict=True):
            if (speakers != NOBODY).sum() > 2 * PIECE:
                features = frames[None] * FEATURE_UNIT
                magnitude = spectrum_of(tracks.sum(dim=0)[None] * SAMPLE_UNIT)[..., :-1].abs()
                [steps] = voice_features(
                    features, magnitude, separator(magnitude, features).softmax(dim=1)[:, 0]
                )
                for speaker in set(speakers.tolist()) - {NOBODY}:
                    own = steps[speakers == speaker].split(PIECE)
                    yield from ((piece.mean(dim=0), speaker) for piece in own if len(piece) == PIECE)


@torch.no_grad()
def main(work: Path) -> None:
    rows, speakers = zip(
        *(pair for pair in pieces(work / "mixtures/train") if pair[0][-1] > 0.15), strict=True
    )
    sums, owners = torch.stack(rows).double(), torch.tensor(speakers).unique(return_inverse=True)[1]
    totals = sums.new_zeros(owners.max() + 1, sums.shape[1]).index_add(0, owners, sums)
    means, centres = (table[:, :-1] / table[:, -1:] for table in (sums, totals))
    within = torch.cov((means - centres[owners]).T, aweights=sums[:, -1]).numpy()
    between = torch.cov(centres.T, aweights=totals[:, -1] / (totals[:, -1] + 4)).numpy()
    ratios, axes = eigh(between, within + RIDGE * np.eye(len(within)))
    # One utterance a speaker makes pitch look steadier than it is, so the strongest axes are turned down.
    weight = torch.from_numpy(axes * np.sqrt(ratios.clip(0)) / (ratios + 1) ** 0.75).T[-VOICE_WIDTH:]
    encoder = VoiceEncoder()
    encoder.weight.copy_(torch.cat([weight, -weight @ centres.mean(dim=0)[:, None]], dim=1))
    save_shipped(encoder, "voices")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
