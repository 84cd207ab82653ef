"""Name a sound from its own stem."""

import torch
from torch import nn

from earwitness.audio.units import Floats
from earwitness.models.checkpoints import load_shipped
from earwitness.models.classes import NAMES
from earwitness.models.frames import level
from earwitness.models.hardware import best_device, reduced_precision
from earwitness.models.networks import FOLLOWED, Follower, Namer, by_step, summarise


class StemNamer:
    """Two networks vote, since they go wrong on different stems."""

    def __init__(self, encoder: nn.Module) -> None:
        self.device, self.encoder = best_device(), encoder
        self.namer = load_shipped(Namer(), "namer").to(self.device)
        self.follower = load_shipped(Follower(), "follower").to(self.device)

    def prototype(self, name: str) -> Floats:
        """The embedding that is typical of a name."""
        return self.namer.prototypes[NAMES.index(name)].cpu().numpy()

    @torch.inference_mode()
    def hear(self, stem: Floats) -> tuple[Floats, Floats]:
        """The log odds of each of NAMES, and the stem's embedding. The stem is whole steps long."""
        wave = torch.from_numpy(stem).to(self.device)
        with reduced_precision(self.device):
            frames = self.encoder(level(wave[None])).float()
        embedding = self.namer.embed(summarise(frames[0], wave))
        steps = by_step(frames).mean(dim=2)
        repeated = steps[:, torch.arange(max(FOLLOWED, steps.shape[1])) % steps.shape[1]]
        logits = (self.namer.classify(embedding) + self.follower(repeated)[0]) / 2
        return logits.log_softmax(dim=0).cpu().numpy(), embedding.cpu().numpy()
