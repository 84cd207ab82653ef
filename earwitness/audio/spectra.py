"""The spectrogram that every mask lies on: 50 ms windows, one for each frame of the features."""

import torch
from torch import Tensor

from earwitness.audio.tracks import Track
from earwitness.audio.units import FFT, FRAMES_PER_STEP, HOP, STEP, Floats, Span


def spectrum_of(waves: Tensor, size: int = FFT, hop: int = HOP) -> Tensor:
    """(..., sample) to (..., bin, frame). Frame n is centred on sample n * hop."""
    window = torch.hann_window(size, device=waves.device)
    flat = waves.reshape(-1, waves.shape[-1])
    spectra = torch.stft(flat, size, hop, window=window, pad_mode="constant", return_complex=True)
    return spectra.reshape(*waves.shape[:-1], *spectra.shape[1:])


def waves_of(spectra: Tensor, size: int = FFT, hop: int = HOP) -> Tensor:
    """The wave ends on the last frame's centre."""
    window = torch.hann_window(size, device=spectra.device)
    waves = torch.istft(spectra.reshape(-1, *spectra.shape[-2:]), size, hop, window=window)
    return waves.reshape(*spectra.shape[:-2], -1)


def power_of(spectra: Tensor) -> Tensor:
    return spectra.real.square() + spectra.imag.square()


def spectrum_in(audio: Track, span: Span) -> Tensor:
    """The frames (bin, frame) of these steps, as they are in the spectrum of the whole recording."""
    wave = audio.read(span[0] - 1, span[1] + 1).ravel()
    inside = wave[STEP:-STEP][max(0, -span[0] * STEP) : audio.size - span[0] * STEP]
    wave[max(0, (1 - span[0]) * STEP) : audio.size + (1 - span[0]) * STEP] -= inside.mean()  # any DC offset
    return spectrum_of(torch.from_numpy(wave))[:, FRAMES_PER_STEP : -FRAMES_PER_STEP - 1]


def power_in(audio: Track, span: Span) -> Floats:
    """(frame, bin)."""
    return power_of(spectrum_in(audio, span)).T.numpy()


def masked(audio: Track, span: Span, mask: Floats) -> Floats:
    """The wave that a mask (frame, bin) leaves of these steps."""
    spectrum = spectrum_in(audio, span) * torch.from_numpy(mask).T
    return waves_of(torch.nn.functional.pad(spectrum, (0, 1))).numpy()
