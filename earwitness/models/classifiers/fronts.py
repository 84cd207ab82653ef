"""What a classifier hears of a wave. Each front end goes by way of a spectrogram, which may be augmented."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torchaudio.compliance.kaldi import fbank
from torchaudio.functional import create_dct
from torchaudio.transforms import MelSpectrogram

from earwitness.audio.units import FRAMES_PER_STEP, RATE, STEP, Floats
from earwitness.models.checkpoints import load_shipped, whisper_folder
from earwitness.models.frames import FrameEncoder, LogMel, Scaler, level
from earwitness.models.hardware import best_device, reduced_precision
from earwitness.models.naming import ROUNDED
from earwitness.models.networks import summarise

BANDS, COEFFICIENTS = 64, 40
FAINT = 10 ** (-30 / 20)  # of the loudest part's amplitude; below it nothing sounds, as in a taught example
MARGIN = 2 * FRAMES_PER_STEP  # frames kept around what sounds, as around a stem


class Spectrogram:
    """Log-mel power, in Whisper's unit of 40 dB. A wave that is shorter than the window is repeated."""

    def __init__(self, window: int) -> None:
        self.window = window  # samples

    def spectrograms(self, waves: Sequence[Floats]) -> Tensor:
        """(wave, band, frame)."""
        power: Tensor = _mel()(self._filled(waves))
        return (power + 1e-6).log10() / 4

    def features(self, spectrograms: Tensor) -> Tensor:
        return spectrograms

    def _filled(self, waves: Sequence[Floats]) -> Tensor:
        return torch.from_numpy(np.stack([np.resize(wave, self.window) for wave in waves]))


class Cepstrum(Spectrogram):
    """The mean of each MFCC over time."""

    def features(self, spectrograms: Tensor) -> Tensor:
        return spectrograms.mean(dim=2) @ create_dct(COEFFICIENTS, BANDS, "ortho")


class FilterBank(Spectrogram):
    """Kaldi's, on which AST's checkpoints were trained."""

    def spectrograms(self, waves: Sequence[Floats]) -> Tensor:
        banks = [fbank(wave[None], window_type="hanning", num_mel_bins=128) for wave in self._filled(waves)]
        return torch.stack(banks).mT / math.log(10) / 4


class Frames(Spectrogram):
    """The summary of the frame features, from the first sound to the last."""

    def spectrograms(self, waves: Sequence[Floats]) -> Tensor:
        length = self.window + -self.window % (ROUNDED * STEP)
        padded = [np.pad(wave - wave.mean(), (0, length - len(wave))) for wave in waves]
        mels: Tensor = LogMel()(level(torch.from_numpy(np.stack(padded))))
        return mels

    def features(self, spectrograms: Tensor) -> Tensor:
        return torch.stack([summarise(*self.frames(mel)) for mel in spectrograms])

    @torch.no_grad()
    def frames(self, mel: Tensor) -> tuple[Tensor, Tensor]:
        """Those that sound, and their loudness. Whisper's input has two columns for each."""
        loudness = (10 ** (4 * mel)).sum(dim=0).view(-1, 2).mean(dim=1).sqrt()
        sounding = (loudness >= FAINT * loudness.max()).nonzero()
        start, end = max(0, int(sounding[0]) - MARGIN), min(len(loudness), int(sounding[-1]) + 1 + MARGIN)
        length = end - start + (start - end) % (ROUNDED * FRAMES_PER_STEP)  # few lengths, so few kernels
        first = min(start, len(loudness) - length)
        with reduced_precision(device := best_device()):
            frames = _encoder()(mel[None, :, 2 * first : 2 * (first + length)].to(device))
        return frames[0, start - first : end - first].float().cpu(), loudness[start:end]


def pieces(wave: Floats, window: int) -> list[Floats]:
    """As few of one length as fit the window, without those in which nothing sounds."""
    parts = np.array_split(wave, math.ceil(len(wave) / window))
    levels = np.array([part.std() for part in parts])
    return [part for part, own in zip(parts, levels, strict=True) if own >= FAINT * levels.max()]


def cleaned(wave: Floats) -> Floats:
    """The preprocessing of Yadav et al. 2024: denoise, normalise and trim."""
    from noisereduce import reduce_noise

    if not wave.any():
        return wave
    wave = np.nan_to_num(reduce_noise(wave, RATE, padding=RATE // 4))
    wave = wave / (np.abs(wave).max() + 1e-9)
    sounding = np.flatnonzero(np.abs(wave) >= FAINT * np.abs(wave).max())
    return wave[sounding[0] : sounding[-1] + 1]


@cache
def _mel() -> nn.Module:
    mel: nn.Module = MelSpectrogram(RATE, 1024, hop_length=512, n_mels=BANDS)
    return mel


@cache
def _encoder() -> nn.Module:
    """Takes spectrograms, where the listener's takes waves."""
    encoder = FrameEncoder(whisper_folder())
    encoder.add_module("log_mel", nn.Identity())
    return nn.Sequential(encoder, load_shipped(Scaler(), "frames")).to(best_device())
