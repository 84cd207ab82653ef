"""One pass over a recording, in which the networks share each window's frame features."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.spans import flags_of
from earwitness.audio.spectra import spectrum_of
from earwitness.audio.tracks import Hearing, Track
from earwitness.audio.units import BINS, FRAMES_PER_STEP, STEP, Floats, Span
from earwitness.audio.windows import OverlapAdd, window_starts
from earwitness.models.checkpoints import load_shipped
from earwitness.models.classes import DETECTED, TRAITS
from earwitness.models.frames import WINDOW, FrameEncoder, Scaler, level
from earwitness.models.hardware import batch_size, best_device, reduced_precision
from earwitness.models.lanes import on_demand
from earwitness.models.likeness import Likeness
from earwitness.models.networks import Detector, Portrayer, by_step
from earwitness.models.separators import Separator
from earwitness.models.spectral import loudness, picture
from earwitness.models.taught import Taught
from earwitness.models.voices import VOICE_WIDTH, VoiceEncoder, voice_features

LENGTH = WINDOW // STEP
OVERLAP = 20  # steps; every moment then has a second of context on both sides in some window
QUICK_OVERLAP = 6  # for the scores alone; on the validation scenes it costs music's F1 0.9, and no other
Each = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # like `map`
ROWS = {
    "scores": (len(DETECTED),),
    "traits": (len(TRAITS),),
    "voices": (VOICE_WIDTH,),
    "layers": (FRAMES_PER_STEP, 2, BINS),
}


class Listener:
    def __init__(self, whisper: Path) -> None:
        self.device = best_device()
        self.batch = batch_size()
        self.encoder = nn.Sequential(FrameEncoder(whisper), load_shipped(Scaler(), "frames")).to(self.device)
        self.detector = load_shipped(Detector(), "detector").to(self.device)

    @on_demand
    def separator(self) -> Separator:
        return load_shipped(Separator(), "separator").to(self.device)

    @on_demand
    def voices(self) -> VoiceEncoder:
        return load_shipped(VoiceEncoder(), "voices").to(self.device)

    @on_demand
    def portrayer(self) -> Portrayer:
        return load_shipped(Portrayer(), "portrayer").to(self.device)

    @on_demand
    def likeness(self) -> Likeness:
        return load_shipped(Likeness(), "likeness").to(self.device)

    def hear(
        self,
        audio: Track,
        spans: Sequence[Span],
        parts: Collection[str],
        progress: Callable[[float], None],
        taught: Taught | None = None,
        each: Each = map,
    ) -> Hearing:
        """Windows that touch none of `spans` are skipped. `parts` may ask for layers, voices and traits."""
        wanted, overlap = flags_of(spans, audio.steps), OVERLAP if parts else QUICK_OVERLAP
        starts = [s for s in window_starts(audio.steps, LENGTH, overlap) if wanted[s : s + LENGTH].any()]
        rows = {part: ROWS[part] for part in ("scores", *parts)} | (
            {"taught": (len(taught.labels),)} if taught else {}
        )
        joins = {part: OverlapAdd(Track(*row), audio.steps) for part, row in rows.items()}

        def hear_from(first: int) -> list[dict[str, Floats]]:
            return self.run(
                [_window(audio, at) for at in starts[first : first + self.batch]], tuple(parts), taught
            )

        windows = chain.from_iterable(each(hear_from, range(0, len(starts), self.batch)))
        for done, (start, found) in enumerate(zip(starts, windows, strict=True), 1):
            for part, result in found.items():
                joins[part].add(start, result)
            progress(done / len(starts))
        return Hearing(**{part: join.finish() for part, join in joins.items()})

    def run(
        self, waves: list[Floats], parts: tuple[str, ...], taught: Taught | None
    ) -> list[dict[str, Floats]]:
        """For each window, by part, its rows. The windows may be of different recordings."""
        results = []
        for first in range(0, len(waves), self.batch):
            found = self._run(torch.from_numpy(np.stack(waves[first : first + self.batch])), parts, taught)
            rows = zip(*(values.float().cpu().numpy() for values in found.values()), strict=True)
            results += [dict(zip(found, own, strict=True)) for own in rows]
        return results

    @torch.inference_mode()
    def features(self, levelled: Tensor) -> Tensor:
        with reduced_precision(self.device):
            frames: Tensor = self.encoder(levelled).float()
        return frames

    @torch.inference_mode()
    def _run(self, waves: Tensor, parts: Collection[str], taught: Taught | None) -> dict[str, Tensor]:
        levelled = level(waves.to(self.device))
        frames = self.features(levelled)
        steps = by_step(frames).mean(dim=2)
        found = {"scores": self.detector(steps).sigmoid()}
        if "traits" in parts:
            found["traits"] = self.portrayer(steps)
        if not (taught or "layers" in parts):
            return found
        magnitude = spectrum_of(levelled)[..., :-1].abs()
        if taught:
            found["taught"] = taught.follow(self.likeness, frames, loudness(picture(magnitude)))
        if "layers" in parts:
            with reduced_precision(self.device):
                logits = self.separator(magnitude, frames)
            masks = logits.float().softmax(dim=1)[:, :2]  # the sound layer is whatever these two leave
            found["layers"] = by_step(masks.permute(0, 3, 1, 2).contiguous())
            if "voices" in parts:
                found["voices"] = self.voices(voice_features(frames, magnitude, masks[:, 0]))
        return found


def _window(audio: Track, start: int) -> Floats:
    """A DC offset goes before the padding comes, or their meeting would be a click."""
    wave = audio.values(start, start + LENGTH)
    return np.pad(wave - wave.mean(), (0, WINDOW - len(wave)))
