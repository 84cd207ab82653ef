"""Pull one sound, or one of several voices, out of its layer."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from earwitness.audio.units import Flags, Floats
from earwitness.models.batching import together
from earwitness.models.checkpoints import load_shipped
from earwitness.models.classes import NAMES
from earwitness.models.frames import magnitude_gain
from earwitness.models.hardware import best_device, reduced_precision
from earwitness.models.lanes import on_demand
from earwitness.models.separators import Extractor, SoundExtractor


class Extractors:
    """Spectra are (bin, frame), masks (frame, bin), and times are flags for each step."""

    def __init__(self) -> None:
        self.device = best_device()

    @on_demand
    def _sounds(self) -> Extractor:
        return load_shipped(SoundExtractor(), "sound_extractor").to(self.device)

    @on_demand
    def _voices(self) -> Extractor:
        return load_shipped(Extractor(0), "voice_extractor").to(self.device)

    def sound(self, spectrum: Tensor, layer: Floats, own: Flags, rivals: Flags, name: str | None) -> Floats:
        """The mask of the named sound. With a name that it never learnt, of whatever sounds at its times."""
        times = torch.from_numpy(np.stack([own, rivals]))[None]
        inputs = (
            torch.from_numpy(layer).T[None],
            times,
            torch.tensor([NAMES.index(name) if name in NAMES else len(NAMES)]),
        )
        return np.asarray(self.run([(spectrum.abs()[None], *inputs)], "sounds")[0][0])

    def voices(self, spectrum: Tensor, layer: Floats, turns: Flags) -> Floats:
        """A mask for each speaker's row of `turns`. They add up to the layer."""
        rivals = turns.sum(axis=0) > turns
        times = torch.from_numpy(np.stack([turns, rivals], axis=1))
        speech = (spectrum.abs() * torch.from_numpy(layer).T).expand(len(turns), -1, -1)
        [shares] = self.run([(speech, torch.ones_like(speech), times, torch.empty(len(turns), 0))], "voices")
        return np.asarray(layer * shares / (shares.sum(axis=0) + 1e-12))

    @torch.inference_mode()
    def run(self, calls: list[tuple[Tensor, ...]], wanted: Literal["sounds", "voices"]) -> list[Floats]:
        """Each call holds the network's inputs, the magnitudes first."""
        network = self._sounds if wanted == "sounds" else self._voices

        def masks(magnitude: Tensor, *others: Tensor) -> Tensor:
            levelled = magnitude * magnitude_gain(magnitude)
            with reduced_precision(self.device):
                logits: Tensor = network(*(tensor.float().to(self.device) for tensor in (levelled, *others)))
            return logits.float().sigmoid().mT.cpu()

        return [own.numpy() for own in together(masks, *zip(*calls, strict=True))]
