"""Voice vectors. Their sum over a stretch of speech points at its speaker."""

import torch
from torch import Tensor, nn
from torchaudio.functional import melscale_fbanks

from earwitness.audio.units import BINS, RATE
from earwitness.models.frames import WIDTH
from earwitness.models.networks import by_step

MELS = 64
VOICE_WIDTH = 64
FILTERS = melscale_fbanks(BINS, 40, 7800, MELS, RATE)
SOFT_DB = 28  # below a window's loudest speech, a frame counts half


def voice_features(frames: Tensor, magnitude: Tensor, speech_mask: Tensor) -> Tensor:
    """(batch, step, WIDTH + MELS + 1): the frame features, the speech layer's spectral shape, and a one.

    Each frame counts as far as speech is loud in it and outweighs the rest, so the one becomes that weight.
    """
    power = (magnitude * speech_mask).square().mT
    speech, whole = power.sum(dim=2, keepdim=True), magnitude.square().sum(dim=1)[..., None]
    loudest = speech.amax(dim=1, keepdim=True) + 1e-12
    weights = ((10 * (speech / loudest + 1e-9).log10() + SOFT_DB) / 4).sigmoid() * (
        0.15 + speech / (whole + 1e-9)
    )
    shape = (power @ FILTERS.to(power.device) + 1e-3 * loudest / BINS).log()
    features = torch.cat(
        [frames, (shape - shape.mean(dim=2, keepdim=True)) / 2, torch.ones_like(weights)], dim=2
    )
    return by_step(features * weights).mean(dim=2)


class VoiceEncoder(nn.Linear):
    def __init__(self) -> None:
        super().__init__(WIDTH + MELS + 1, VOICE_WIDTH, bias=False)
