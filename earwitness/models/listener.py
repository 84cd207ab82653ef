"""One pass over a recording, in which the three networks share each window's frame features."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.spans import flags_of
from earwitness.audio.spectra import spectrum_of
from earwitness.audio.tracks import Hearing, Track
from earwitness.audio.units import BINS, FRAMES_PER_STEP, STEP, Floats, Span
from earwitness.audio.windows import OverlapAdd, window_starts
from earwitness.models.checkpoints import load_shipped
from earwitness.models.classes import OUTPUTS
from earwitness.models.frames import WINDOW, FrameEncoder, Scaler, level
from earwitness.models.hardware import best_device, reduced_precision
from earwitness.models.networks import Detector, by_step
from earwitness.models.separators import Separator
from earwitness.models.voices import VOICE_WIDTH, VoiceEncoder, voice_features

LENGTH = WINDOW // STEP
OVERLAP = 20  # steps; every moment then has a second of context on both sides in some window


class Listener:
    def __init__(self, whisper: Path) -> None:
        self.device = best_device()
        self.batch = 1 if self.device.type == "cpu" else 16  # on a processor, one window fits the caches best
        self.encoder = nn.Sequential(FrameEncoder(whisper), load_shipped(Scaler(), "frames")).to(self.device)
        self.detector = load_shipped(Detector(), "detector").to(self.device)

    @cached_property
    def separator(self) -> Separator:
        return load_shipped(Separator(), "separator").to(self.device)

    @cached_property
    def voices(self) -> VoiceEncoder:
        return load_shipped(VoiceEncoder(), "voices").to(self.device)

    def hear(
        self, audio: Track, spans: Sequence[Span], deep: bool, progress: Callable[[float], None]
    ) -> Hearing:
        """Windows that touch none of `spans` are skipped. A `deep` pass adds voices and layers."""
        wanted = flags_of(spans, audio.steps)
        starts = [s for s in window_starts(audio.steps, LENGTH, OVERLAP) if wanted[s : s + LENGTH].any()]
        rows = [(len(OUTPUTS),), (VOICE_WIDTH,), (FRAMES_PER_STEP, 2, BINS)][: 3 if deep else 1]
        joins = [OverlapAdd(Track(*row), audio.steps) for row in rows]
        for first in range(0, len(starts), self.batch):
            batch = starts[first : first + self.batch]
            waves = np.stack([_window(audio, start) for start in batch])
            for join, results in zip(joins, self._run(torch.from_numpy(waves), deep), strict=True):
                for start, result in zip(batch, results.float().cpu().numpy(), strict=True):
                    join.add(start, result)
            progress((first + len(batch)) / len(starts))
        return Hearing(*(join.finish() for join in joins))

    @torch.inference_mode()
    def _run(self, waves: Tensor, deep: bool) -> list[Tensor]:
        waves = waves.to(self.device)
        levelled = level(waves)
        with reduced_precision(self.device):
            frames = self.encoder(levelled).float()
        scores = self.detector(by_step(frames).mean(dim=2)).sigmoid()
        if not deep:
            return [scores]
        magnitude = spectrum_of(levelled)[..., :-1].abs()
        with reduced_precision(self.device):
            logits = self.separator(magnitude, frames)
        masks = logits.float().softmax(dim=1)[:, :2]  # the sound layer is whatever these two leave
        voices = self.voices(voice_features(frames, magnitude, masks[:, 0]))
        return [scores, voices, by_step(masks.permute(0, 3, 1, 2).contiguous())]


def _window(audio: Track, start: int) -> Floats:
    """A DC offset goes before the padding comes, or their meeting would be a click."""
    wave = audio.values(start, start + LENGTH)
    return np.pad(wave - wave.mean(), (0, WINDOW - len(wave)))
