"""Name a sound from its own stem."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import FRAMES_PER_STEP, STEP, Floats
from earwitness.models.batching import together
from earwitness.models.checkpoints import load_shipped
from earwitness.models.frames import level
from earwitness.models.hardware import reduced_precision
from earwitness.models.lanes import on_demand
from earwitness.models.listener import Listener
from earwitness.models.networks import FOLLOWED, Follower, Namer, by_step, summarise
from earwitness.models.spectral import Viewer, loudness, picture

VOTES = (0.25, 0.25, 0.55)  # of the namer, the follower and the viewer; chosen on validation stems
ROUNDED = 8  # steps; stems are padded to a multiple, as they are in training, which also spares new kernels


class StemNamer:
    """Three networks vote, since they go wrong on different stems. A stem is whole steps long."""

    SLOTS = ("namer", "follower", "viewer", "likeness")

    def __init__(self, listener: Listener) -> None:
        self.listener, self.device = listener, listener.device

    @on_demand
    def voters(self) -> list[nn.Module]:
        networks = zip((Namer(), Follower(), Viewer()), self.SLOTS, strict=False)
        return [load_shipped(network, name).to(self.device) for network, name in networks]

    def hear(self, stem: Floats) -> tuple[Floats, Floats]:
        """The log odds of each of NAMES, and the stem's embedding."""
        return self.hear_all([stem])[0]

    def embed(self, stem: Floats) -> Floats:
        return self.embed_all([stem])[0]

    def prepare(self, stem: Floats) -> tuple[Tensor, Tensor, Tensor]:
        """Its features, its picture with the padding, and its summary, each as a batch of one."""
        return self._prepare_all([stem])[0]

    @torch.inference_mode()
    def hear_all(self, stems: list[Floats]) -> list[tuple[Floats, Floats]]:
        namer, follower, viewer = self.voters
        frames, pictures, summaries = zip(*self._prepare_all(stems), strict=True)
        with reduced_precision(self.device):
            seen = torch.cat(together(viewer, pictures))
        followed = torch.cat(together(follower, list(map(_followed, frames))))
        votes = torch.cat(together(namer, summaries)), followed, seen.float()
        logits = torch.stack([weight * vote for weight, vote in zip(VOTES, votes, strict=True)]).sum(dim=0)
        return list(zip(logits.log_softmax(dim=1).cpu().numpy(), self._embeddings(summaries), strict=True))

    @torch.inference_mode()
    def embed_all(self, stems: list[Floats]) -> list[Floats]:
        return self._embeddings([summary for _, _, summary in self._prepare_all(stems)])

    def _embeddings(self, summaries: Sequence[Tensor]) -> list[Floats]:
        return list(torch.cat(together(self.listener.likeness, summaries)).cpu().numpy())

    @torch.inference_mode()
    def _prepare_all(self, stems: list[Floats]) -> list[tuple[Tensor, Tensor, Tensor]]:
        padded = (np.pad(stem - stem.mean(), (0, -len(stem) % (ROUNDED * STEP))) for stem in stems)
        waves, prepared = [level(torch.from_numpy(wave)[None].to(self.device)) for wave in padded], []
        for stem, wave, features in zip(stems, waves, together(self.listener.features, waves), strict=True):
            count = len(stem) // STEP * FRAMES_PER_STEP
            frames, pictures = features[:, :count], picture(spectrum_of(wave)[..., :-1].abs())
            prepared.append((frames, pictures, summarise(frames, loudness(pictures)[:, :count])))
        return prepared


def _followed(frames: Tensor) -> Tensor:
    steps = by_step(frames).mean(dim=2)
    return steps[:, torch.arange(max(FOLLOWED, steps.shape[1])) % steps.shape[1]]
