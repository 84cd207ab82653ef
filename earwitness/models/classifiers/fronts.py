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
from earwitness.models.frames import WIDTH, FrameEncoder, LogMel, Scaler, level
from earwitness.models.hardware import best_device, reduced_precision
from earwitness.models.lanes import Lanes
from earwitness.models.likeness import EMBEDDING, Likeness
from earwitness.models.naming import ROUNDED
from earwitness.models.networks import summarise

BANDS, COEFFICIENTS = 64, 40
FAINT = 10 ** (-30 / 20)  # of the loudest part's amplitude; below it nothing sounds, as in a taught example
COLUMNS = 640  # of Whisper's input in the longest window, which makes a bin of modulation 0.16 Hz
RATES = [1, 5, 9, 13, 19, 27, 37, 51, 71, 101, 141, 201, 261]  # the first bin of each range, up to 50 Hz


class Spectrogram:
    """Log-mel power, in Whisper's unit of 40 dB. A wave that is shorter than the window is repeated."""

    BLOCKS: tuple[tuple[int, float], ...] = ()  # the width and the share of each kind of feature, if several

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
        cosines: Tensor = create_dct(COEFFICIENTS, BANDS, "ortho")
        return spectrograms.mean(dim=2) @ cosines


class FilterBank(Spectrogram):
    """Kaldi's, on which AST's checkpoints were trained."""

    def spectrograms(self, waves: Sequence[Floats]) -> Tensor:
        banks = [fbank(wave[None], window_type="hanning", num_mel_bins=128) for wave in self._filled(waves)]
        return torch.stack(banks).mT / math.log(10) / 4


class Frames(Spectrogram):
    """The summary of the frame features, from the first sound to the last, and two views beside it."""

    # The embedding, the summary's three parts and the modulation. Chosen on UrbanSound8K's folds 1 and 2.
    BLOCKS = ((EMBEDDING, 0.2), (WIDTH, 0.3), (WIDTH, 0.15), (WIDTH, 0.15), (2 * 8 * len(RATES), 0.2))

    def spectrograms(self, waves: Sequence[Floats]) -> Tensor:
        length = self.window + -self.window % (ROUNDED * STEP)
        padded = [np.pad(wave - wave.mean(), (0, length - len(wave))) for wave in waves]
        mels: Tensor = LogMel()(level(torch.from_numpy(np.stack(padded))))
        return mels

    def features(self, spectrograms: Tensor) -> Tensor:
        _encoder(), likeness()  # or each lane would load its own
        with (lanes := Lanes.here()).entered():
            return torch.stack(list(lanes.map(self._row, spectrograms)))

    @torch.no_grad()
    def _row(self, mel: Tensor) -> Tensor:
        """Whisper's input has two columns for each frame."""
        loudness = (10 ** (4 * mel)).sum(dim=0).view(-1, 2).mean(dim=1).sqrt()
        sounding = (loudness >= FAINT * loudness.max()).nonzero()
        start, end = int(sounding[0]), int(sounding[-1]) + 1
        length = end - start + (start - end) % (ROUNDED * FRAMES_PER_STEP)  # few lengths, so few kernels
        first = min(start, len(loudness) - length)
        frames = encode(mel[None, :, 2 * first : 2 * (first + length)])
        summary = summarise(frames[0, start - first : end - first], loudness[start:end])
        return torch.cat([likeness()(summary), summary, _modulation(mel[:, 2 * start : 2 * end])])


@torch.no_grad()
def encode(mels: Tensor) -> Tensor:
    """Whisper's input to the scaled frame features."""
    with reduced_precision(device := best_device()):
        frames: Tensor = _encoder()(mels.to(device))
    return frames.float().cpu()


def _modulation(mel: Tensor) -> Tensor:
    """How fast each of eight ranges wavers: band by band, and as a whole. A summary has no such rhythm."""
    ranges = (mel - mel.mean(dim=1, keepdim=True)).unflatten(0, (8, -1))
    courses = torch.cat([ranges, ranges.mean(dim=1, keepdim=True)], dim=1)
    power = torch.fft.rfft(courses, COLUMNS).abs().square() / mel.shape[1]
    rates = torch.stack([part.mean(dim=2) for part in power.tensor_split(RATES, dim=2)[1:]], dim=2)
    return torch.cat([rates[:, :-1].mean(dim=1) + 1e-4, rates[:, -1] + 1e-5]).log().flatten()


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
    return np.asarray(wave[sounding[0] : sounding[-1] + 1], np.float32)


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


@cache
def likeness() -> Likeness:
    return load_shipped(Likeness(), "likeness").requires_grad_(False)
