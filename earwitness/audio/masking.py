"""Apply masks that were made at 16 kHz to a block of the recording at its own rate, channel by channel."""

from functools import cached_property

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from earwitness.audio.original import MARGIN, Block
from earwitness.audio.spans import spans_of, widen
from earwitness.audio.spectra import spectrum_of, waves_of
from earwitness.audio.units import BINS, FFT, FRAME_RATE, FRAMES_PER_STEP, RATE, Floats

TOP = slice(300, 380)  # bins; what lies above 8 kHz follows 6 to 7.6 kHz, clear of the resampler's slope
REACH = 3  # frames; no window reaches this far from its centre


class MaskedBlock:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.size = next_fast_len(max(4, block.rate * FFT // RATE), real=True)
        self.hop = max(1, round(block.rate / FRAME_RATE))

    @cached_property
    def spectrum(self) -> Tensor:
        """A DC offset belongs to no source, and a mask would turn it into a thump."""
        centred = self.block.wave - self.block.wave.mean(axis=1, keepdims=True)
        return spectrum_of(torch.from_numpy(centred), self.size, self.hop)

    def wave(self, mask: Floats) -> Floats:
        """From a mask (frame, bin) over the block's reach to (channel, sample), with the margins."""
        bins, frames = self.spectrum.shape[1:]
        seconds = (np.arange(frames) * self.hop - self.block.margin) / self.block.rate
        rows = (seconds * FRAME_RATE + MARGIN * FRAMES_PER_STEP).round().clip(0, len(mask) - 1).astype(int)
        columns = (
            (np.arange(bins) * self.block.rate / self.size * FFT / RATE).round().clip(max=BINS).astype(int)
        )
        mask = np.concatenate([mask, mask[:, TOP].mean(axis=1, keepdims=True)], axis=1)
        wave = np.zeros_like(self.block.wave)
        sounding = spans_of(mask.max(axis=1)[rows] > 0)  # most of a stem is silence
        for first, end in widen(sounding, REACH, frames):
            own = torch.from_numpy(mask[rows[first:end]].take(columns, axis=1)).T
            part = waves_of(self.spectrum[..., first:end] * own, self.size, self.hop).numpy()
            wave[:, first * self.hop :][:, : part.shape[1]] = part
        return wave
