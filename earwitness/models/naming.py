"""Name a sound from its own stem."""

from functools import cached_property

import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import FRAMES_PER_STEP, STEP, Floats
from earwitness.models.checkpoints import load_shipped
from earwitness.models.frames import level
from earwitness.models.hardware import reduced_precision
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

    @cached_property
    def voters(self) -> list[nn.Module]:
        networks = zip((Namer(), Follower(), Viewer()), self.SLOTS, strict=False)
        return [load_shipped(network, name).to(self.device) for network, name in networks]

    @torch.inference_mode()
    def hear(self, stem: Floats) -> tuple[Floats, Floats]:
        """The log odds of each of NAMES, and the stem's embedding."""
        (namer, follower, viewer), (frames, pictures, summary) = self.voters, self.prepare(stem)
        steps = by_step(frames).mean(dim=2)
        repeated = steps[:, torch.arange(max(FOLLOWED, steps.shape[1])) % steps.shape[1]]
        with reduced_precision(self.device):
            seen = viewer(pictures)
        votes = namer(summary), follower(repeated), seen.float()
        logits = torch.stack([weight * vote[0] for weight, vote in zip(VOTES, votes, strict=True)]).sum(dim=0)
        return logits.log_softmax(dim=0).cpu().numpy(), self.listener.likeness(summary)[0].cpu().numpy()

    @torch.inference_mode()
    def embed(self, stem: Floats) -> Floats:
        embedding: Tensor = self.listener.likeness(self.prepare(stem)[2])
        return embedding[0].cpu().numpy()

    @torch.inference_mode()
    def prepare(self, stem: Floats) -> tuple[Tensor, Tensor, Tensor]:
        """Its features, its picture with the padding, and its summary, each as a batch of one."""
        padding, count = -len(stem) % (ROUNDED * STEP), len(stem) // STEP * FRAMES_PER_STEP
        wave = level(
            nn.functional.pad(torch.from_numpy(stem - stem.mean()), (0, padding))[None].to(self.device)
        )
        frames, pictures = self.listener.features(wave)[:, :count], picture(spectrum_of(wave)[..., :-1].abs())
        return frames, pictures, summarise(frames, loudness(pictures)[:, :count])
