"""An endless stream of fresh mixtures, and stems cut from them about as well as the loop would."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import default_collate

from earwitness.audio.spans import spans_of
from earwitness.audio.spectra import power_of, spectrum_of, waves_of
from earwitness.audio.units import FRAMES_PER_STEP, STEP, Flags, Ints
from earwitness.models.classes import NAMES, NOTHING, OUTPUTS
from earwitness.models.frames import level_gain
from earwitness.training.clips import Clip
from earwitness.training.mixtures import (
    BUSY,
    CALM,
    FIRST_SOUND,
    MOST_SOUNDS,
    NOBODY,
    NOISE_TRACK,
    STEPS,
    Mixer,
    Style,
)
from earwitness.training.overlaps import roughen

CLEAN = 0.3  # the odds that a stem is the sound itself, as it is when nothing else is going on


class Batch(NamedTuple):
    tracks: Tensor  # (mixture, track, sample), levelled, in half precision
    events: Tensor  # (mixture, step, output)
    known: Tensor  # the same
    active: Tensor  # (mixture, sound, step)
    marked: Tensor  # (mixture, sound, 2, step): the sound's times and its rivals', roughly
    cuts: Tensor  # (mixture, sound + 1, 3): the name, start and end of each stem. The last holds nothing


class Mixtures:
    """By seed. The styles take turns."""

    def __init__(self, clips: Sequence[Clip], styles: Sequence[Style] = (CALM, BUSY, BUSY)) -> None:
        self.mixers = [Mixer(clips, style) for style in styles]

    def __getitem__(self, seed: int) -> Batch:
        mixture, rng = self.mixers[seed % len(self.mixers)].mix(seed), np.random.default_rng([seed, 1])
        tracks, active = torch.from_numpy(mixture.tracks), mixture.sounds != NOBODY
        marked = [[roughen(own, rng), roughen(active.sum(axis=0) > own, rng)] for own in active]
        arrays = mixture.events, mixture.known, active, np.array(marked), _cuts(mixture.sounds, active, rng)
        return Batch((tracks * level_gain(tracks.sum(dim=0)[None])).half(), *map(torch.from_numpy, arrays))

    def batch(self, size: int, number: int) -> Batch:
        return cast(
            Batch, default_collate([self[seed] for seed in range(number * size, (number + 1) * size)])
        )


def _cuts(sounds: Ints, active: Flags, rng: Generator) -> Ints:
    cuts = np.full((MOST_SOUNDS + 1, 3), NOBODY)
    for number in np.flatnonzero(active.sum(axis=1) > 1):
        spans = spans_of(active[number])
        start, end = spans[0][0], spans[-1][1]
        if rng.random() < 0.2:  # only a part was found
            start, end = spans[rng.integers(len(spans))]
            start += int(rng.integers((end - start) // 2 + 1))
        cuts[number] = NAMES.index(OUTPUTS[sounds[number].max()]), max(0, start - 2), min(STEPS, end + 2)
    gaps = [span for span in spans_of(active.sum(axis=0) == 0) if span[1] - span[0] > 12]
    if gaps and rng.random() < 0.25:
        start, end = gaps[rng.integers(len(gaps))]
        cuts[-1] = NAMES.index(NOTHING), start + 3, min(end - 1, start + int(rng.integers(9, 50)))
    return cuts


def draw(weights: Tensor, count: int) -> tuple[Tensor, ...]:
    """The mixtures and numbers of `count` sounds. A fixed count spares a GPU from planning anew."""
    return torch.unravel_index((weights.flatten() + 1e-9).multinomial(count), weights.shape)


def rough_stems(batch: Batch, layer: Tensor, count: int, steps: int) -> tuple[Tensor, Tensor]:
    """Waves of `steps` and their names, given the masks (mixture, bin, frame) of the sound layer."""
    rows, numbers = draw(batch.cuts[..., 0] != NOBODY, count)
    names, starts, ends = batch.cuts[rows, numbers].T
    tracks, chance = batch.tracks.float(), torch.rand(count, 2, 1, device=layer.device)
    powers = power_of(spectrum_of(tracks[:, FIRST_SOUND:]))[..., :-1] + 1e-6
    claims = batch.active.repeat_interleave(FRAMES_PER_STEP, dim=-1)[:, :, None] + 0.03
    own, real = numbers.clamp(max=MOST_SOUNDS - 1), (numbers < MOST_SOUNDS)[:, None]
    by_time, ideal = (part[rows, own] / part.sum(dim=1)[rows] for part in (claims, powers))
    share = by_time.lerp(ideal, 0.3 + 0.65 * chance[:, :1]).where(real[..., None], 1)
    spectra = spectrum_of(tracks.sum(dim=1))[rows] * nn.functional.pad(layer[rows] * share, (0, 1))
    clean = tracks[rows, FIRST_SOUND + own] + tracks[rows, NOISE_TRACK] * chance[:, 0] ** 4
    waves = clean.where(real & (chance[:, 1] < CLEAN), waves_of(spectra))
    spare = (ends - starts - steps).clamp(min=0) * torch.rand(count, device=layer.device) ** 2
    at = (starts + spare.long())[:, None] * STEP + torch.arange(steps * STEP, device=layer.device)
    return waves.gather(1, at.clamp(0, STEPS * STEP - 1)) * (at < ends[:, None] * STEP), names
