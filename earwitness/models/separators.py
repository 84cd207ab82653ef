"""The mask networks: one splits a recording into layers, and one pulls a source out of its layer."""

from functools import partial

import torch
from torch import Tensor, nn

from earwitness.audio.units import BINS, FRAMES_PER_STEP
from earwitness.models.classes import NAMES
from earwitness.models.frames import WIDTH

GUIDE = 192  # channels beside the spectrogram
CUE = 384  # numbers that say what a sound is like
LOCAL = 8  # channels of the convolutions over neighbouring bins
ASIDE = 0.03  # a source's claim outside its events, against 1 inside


def compressed(magnitude: Tensor) -> Tensor:
    return (magnitude + 3e-3).log() / 2 + 1


class Masker(nn.Module):
    """A magnitude spectrogram and a guide (batch, GUIDE, frame) to logits (batch, output, bin, frame).

    The temporal network knows what sounds when, but is too narrow to carry every bin. Small convolutions
    then fit its masks to the harmonics and attacks that are really there.
    """

    def __init__(self, outputs: int) -> None:
        from asteroid.masknn import TDConvNet  # a slow import, which the quick pass does without

        super().__init__()
        self.temporal = TDConvNet(
            BINS + GUIDE,
            n_src=outputs,
            out_chan=BINS,
            n_blocks=6,
            n_repeats=2,
            bn_chan=192,
            hid_chan=384,
            skip_chan=0,
            norm_type=partial(nn.GroupNorm, 1),  # asteroid's global layer norm, in one fused call
            mask_act="linear",
        )
        self.local = nn.Sequential(
            nn.Conv2d(1 + outputs, LOCAL, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(LOCAL, LOCAL, 3, padding=2, dilation=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(LOCAL, outputs, 3, padding=1),
        ).to(memory_format=torch.channels_last)
        for parameter in (*self.temporal.mask_net[-1].parameters(), *self.local[-1].parameters()):
            nn.init.zeros_(parameter)  # equal shares at first, or training collapses to one output

    def forward(self, magnitude: Tensor, guide: Tensor, prior: Tensor | float = 0) -> Tensor:
        log = compressed(magnitude)
        logits: Tensor = self.temporal(torch.cat([log, guide], dim=1)) + prior
        planes = torch.stack([2 * log, *(logits / 2).unbind(1)], dim=-1).permute(0, 3, 1, 2)
        return logits + self.local(planes)  # type: ignore[no-any-return]


class Separator(nn.Module):
    """Shares each bin of the spectrogram among the speech, music and sound layers."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, GUIDE)
        self.masker = Masker(3)

    def forward(self, magnitude: Tensor, frames: Tensor) -> Tensor:
        """The levelled mixture's magnitudes (batch, bin, frame) and features to logits for each layer."""
        logits: Tensor = self.masker(magnitude, self.project(frames).mT)
        return logits


class Extractor(nn.Module):
    """Gives one source's mask. It is told when the source and its rivals sound, and what it is like.

    It also listens to the source and to the rivals where each is alone, so the embedding may be empty.
    """

    def __init__(self, embedding: int) -> None:
        super().__init__()
        self.listen = nn.Sequential(
            nn.Conv1d(BINS + 2, GUIDE, 3, padding=1), nn.PReLU(), nn.Conv1d(GUIDE, GUIDE, 1)
        )
        self.steer = nn.Linear(embedding + 2 * GUIDE, 2 * GUIDE)
        self.times = nn.Conv1d(2, GUIDE, 1)
        self.masker = Masker(1)

    def forward(self, magnitude: Tensor, layer: Tensor, times: Tensor, embedding: Tensor) -> Tensor:
        """`layer` is a mask like `magnitude`. `times` (batch, 2, step) flags the source, then its rivals."""
        times = times.repeat_interleave(FRAMES_PER_STEP, dim=-1)
        remaining = magnitude * layer
        heard = self.listen(torch.cat([compressed(remaining), times], dim=1))
        alone = times * (1 - times.flip(1)) * remaining.sum(dim=1, keepdim=True)
        examples = alone / (alone.sum(dim=-1, keepdim=True) + 100) @ heard.mT  # (batch, 2, GUIDE)
        scale, shift = self.steer(torch.cat([embedding, examples.flatten(1)], dim=1))[..., None].chunk(
            2, dim=1
        )
        share = (times[:, :1] + ASIDE) / (times.sum(dim=1, keepdim=True) + 2 * ASIDE)
        guide = heard * (1 + scale) + shift + 4 * self.times(times)
        logits: Tensor = self.masker(magnitude, guide, (layer * share).logit(1e-3)[:, None])
        return logits[:, 0]


class SoundExtractor(Extractor):
    """Is told a sound's place in NAMES. One past the last asks for whatever sounds at its times."""

    def __init__(self) -> None:
        super().__init__(CUE)
        self.cues = nn.Embedding.from_pretrained(torch.zeros(len(NAMES) + 1, CUE), freeze=False)

    def forward(self, magnitude: Tensor, layer: Tensor, times: Tensor, name: Tensor) -> Tensor:
        return super().forward(magnitude, layer, times, self.cues(name.long()))
