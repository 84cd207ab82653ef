"""Put the weights of a small run, which leaves some sounds out, in the place of the shipped ones."""

from pathlib import Path

import torch

from earwitness.audio.units import Floats
from earwitness.models.checkpoints import load_weights
from earwitness.models.listener import Listener
from earwitness.models.naming import StemNamer
from earwitness.models.networks import Namer
from earwitness.models.sets import Models


class LoneNamer(StemNamer):
    """The other two voters take too long to train again."""

    def __init__(self, listener: Listener, network: Namer) -> None:
        super().__init__(listener)
        self.network = network.to(self.device)

    @torch.inference_mode()
    def hear(self, stem: Floats) -> tuple[Floats, Floats]:
        summary = self.prepare(stem)[2]
        logits, embedding = self.network(summary)[0], self.listener.likeness(summary)[0]
        return logits.log_softmax(dim=0).cpu().numpy(), embedding.cpu().numpy()


def swap_in(models: Models, work: Path) -> Models:
    """The detector, the separator and the extractors stay, and still know the sounds."""
    load_weights(models.listener.encoder[1], work / "frames.safetensors")
    load_weights(models.likeness, work / "likeness.safetensors")
    models.namer = LoneNamer(models.listener, load_weights(Namer(), work / "namer.safetensors"))
    return models
