"""Run the shipped separator over the cached mixtures, and cache what the later networks train on.

Usage: stems.py WORK [PART PARTS]    PARTS processes, numbered from 0, may share the work
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from earwitness.audio.spans import spans_of
from earwitness.audio.spectra import power_of, spectrum_of, waves_of
from earwitness.audio.units import FRAMES_PER_STEP, STEP, Span
from earwitness.models.checkpoints import load_shipped, whisper_folder
from earwitness.models.classes import NAMES, NOTHING, OUTPUTS
from earwitness.models.frames import FrameEncoder, Scaler, level
from earwitness.models.networks import SUMMARY, by_step, summarise
from earwitness.models.separators import Separator
from earwitness.training.cache import FEATURE_UNIT, SAMPLE_UNIT, read_shard, save_shard, shards
from earwitness.training.mixtures import FIRST_SOUND, MOST_SOUNDS, NOBODY, STEPS
from earwitness.training.trainer import Reduced

LONGEST = 56  # steps of a stem that are kept for the follower


def rough_stems(tracks: Tensor, sounds: Tensor, rng: Generator) -> Iterator[tuple[int, str, Tensor, Span]]:
    """Each sound's number, name, share of the layer and span, about as good as the loop finds them."""
    active = sounds != NOBODY
    powers = power_of(spectrum_of(tracks[FIRST_SOUND:]))[..., :-1] + 1e-6
    claims = active.repeat_interleave(FRAMES_PER_STEP, dim=1)[:, None] + 0.03
    shares = (claims / claims.sum(dim=0).clamp(min=1)).lerp(powers / powers.sum(dim=0), rng.uniform(0.3, 0.9))
    for number in np.flatnonzero(active.sum(dim=1) > 1).tolist():
        spans = spans_of(active[number].numpy())
        start, end = spans[0][0], spans[-1][1]
        if rng.random() < 0.3:
            start, end = spans[rng.integers(len(spans))]
            start += int(rng.integers((end - start) // 2 + 1))
        yield number, OUTPUTS[sounds[number].max()], shares[number], (max(0, start - 2), min(STEPS, end + 2))
    gaps = [span for span in spans_of(~active.any(dim=0).numpy()) if span[1] - span[0] > 12]
    if gaps and rng.random() < 0.35:
        start, end = gaps[rng.integers(len(gaps))]
        yield (
            MOST_SOUNDS,
            NOTHING,
            torch.ones(()),
            (start + 3, min(end - 1, start + int(rng.integers(9, 40)))),
        )


def rows(
    encoder: nn.Module, layer: Tensor, stems: Iterator[tuple[int, str, Tensor, Span]]
) -> Iterator[tuple[str, Tensor]]:
    """From the spectrum of a mixture's sound layer: rows for each stem, then for the mixture."""
    summaries, names = torch.zeros(MOST_SOUNDS + 1, SUMMARY), torch.full((MOST_SOUNDS + 1,), NOBODY)
    for number, name, share, (start, end) in stems:
        wave = waves_of(nn.functional.pad(layer * share, (0, 1)))[start * STEP : end * STEP]
        frames = encoder(level(wave[None]))
        summaries[number], names[number] = summarise(frames[0], wave), NAMES.index(name)
        steps = (by_step(frames).mean(dim=2)[0, :LONGEST] / FEATURE_UNIT).round().to(torch.int8)
        yield "steps", nn.functional.pad(steps, (0, 0, 0, LONGEST - len(steps)))
        yield "lengths", torch.tensor(len(steps))
        yield "followed", names[number]
    yield "summaries", summaries.half()
    yield "names", names


@torch.inference_mode()
def main(work: Path, part: int = 0, parts: int = 1) -> None:
    encoder = Reduced(nn.Sequential(FrameEncoder(whisper_folder()), load_shipped(Scaler(), "frames")))
    separator = Reduced(load_shipped(Separator(), "separator"))
    for split in ("test", "train"):
        for path in shards(work / "mixtures" / split)[part::parts]:
            if (target := work / "stems" / split / path.name).exists():
                continue
            rng, kept = np.random.default_rng(int(path.stem)), defaultdict(list)
            for frames, tracks, sounds in zip(*read_shard(path, ("frames", "tracks", "sounds")), strict=True):
                spectrum = spectrum_of(tracks.sum(dim=0) * SAMPLE_UNIT)[:, :-1]
                mask = separator(spectrum.abs()[None], frames[None] * FEATURE_UNIT)[0].softmax(dim=0)[2]
                kept["layer"].append((255 * mask).round().byte())
                for name, row in rows(
                    encoder, mask * spectrum, rough_stems(tracks * SAMPLE_UNIT, sounds, rng)
                ):
                    kept[name].append(row)
            save_shard({name: torch.stack(column) for name, column in kept.items()}, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
