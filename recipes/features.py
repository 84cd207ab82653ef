"""Cache what the detector, the portrayer and the naming networks train on.

Usage: features.py WORK [PART PARTS]    PARTS processes, numbered from 0, may share the work
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import FRAMES_PER_STEP
from earwitness.models.checkpoints import load_shipped, whisper_folder
from earwitness.models.frames import FrameEncoder, Scaler, level
from earwitness.models.hardware import best_device
from earwitness.models.networks import by_step, summarise
from earwitness.models.separators import Separator
from earwitness.models.spectral import loudness, picture
from earwitness.training.cache import FEATURE_UNIT, save_shard
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import BUSY, CALM, NOBODY, Style
from earwitness.training.streams import Batch, Mixtures, rough_stems
from earwitness.training.trainer import Reduced

BATCH, BATCHES = 8, 8  # mixtures at a time, and such batches in a shard
STEMS, STEM_STEPS = 12, 48  # from a batch
USUAL = (CALM, BUSY, BUSY)
# Each has a voice or a band in the foreground.
PORTRAITS = (
    Style(speech=1, music=0.2, sounds=(0.7, 0.3), sung_weight=30),
    Style(speech=0.25, music=1, sounds=(0.7, 0.3), sung_weight=30),
)


def has_traits(clip: Clip) -> bool:
    """Acted speech, rendered music and songs, with a tenth of the rest to hold them against."""
    rest = clip.corpus == "librispeech" or (
        clip.kind == "music" and not clip.marks and clip.corpus != "music"
    )
    return not rest or sum(clip.group.encode()) % 10 == 0


# Each set's split, its choice of clips, its styles and its shards. Only the usual style gets stems.
SETS: dict[str, tuple[str, Callable[[Clip], bool], tuple[Style, ...], int]] = {
    "esc50": ("test", lambda clip: clip.corpus != "effects", USUAL, 10),
    "left-out": ("test", lambda clip: clip.corpus != "esc50", USUAL, 8),
    "test-traits": ("test", has_traits, PORTRAITS, 6),
    "train-traits": ("train", has_traits, PORTRAITS, 100),
    "train": ("train", lambda clip: True, USUAL, 268),
}


def in_steps(frames: Tensor) -> Tensor:
    return (by_step(frames).mean(dim=2) / FEATURE_UNIT).round().to(torch.int8)


def stem_columns(frames: Tensor, pictures: Tensor, names: Tensor) -> dict[str, Tensor]:
    """A stem ends in padding, which its summary leaves out."""
    frames, pictures, names = (tensor[names != NOBODY] for tensor in (frames, pictures, names))
    amplitudes = loudness(pictures.float())
    sounding = by_step(amplitudes).amax(dim=2) > 0.02
    lengths = (sounding * torch.arange(1, STEM_STEPS + 1, device=frames.device)).amax(dim=1).clamp(min=2)
    summaries = [
        summarise(own[:count], weights[:count])
        for own, weights, count in zip(frames, amplitudes, FRAMES_PER_STEP * lengths, strict=True)
    ]
    columns = {"summaries": torch.stack(summaries).half(), "pictures": pictures.half()}
    return columns | {"stem_steps": in_steps(frames), "lengths": lengths, "names": names}


@torch.inference_mode()
def main(work: Path, part: int = 0, parts: int = 1) -> None:
    device = best_device()
    encoder = Reduced(nn.Sequential(FrameEncoder(whisper_folder()), load_shipped(Scaler(), "frames"))).to(
        device
    )
    separator = Reduced(load_shipped(Separator(), "separator")).to(device)

    def hear(waves: Tensor) -> tuple[Tensor, Tensor]:
        waves = level(waves)
        return torch.cat([encoder(one) for one in waves.split(1 if waves.is_cpu else STEMS)]), spectrum_of(
            waves
        )[..., :-1].abs()

    def columns(mixtures: Mixtures, number: int, stems: bool) -> dict[str, Tensor]:
        batch = Batch(*(tensor.to(device) for tensor in mixtures.batch(BATCH, number)))
        frames, magnitude = hear(batch.tracks.float().sum(dim=1))
        found = {"steps": in_steps(frames), "events": batch.events, "known": batch.known}
        if stems:
            layer = separator(magnitude, frames).softmax(dim=1)[:, 2]
            waves, names = rough_stems(batch, layer, STEMS, STEM_STEPS)
            frames, magnitude = hear(waves)
            found |= stem_columns(frames, picture(magnitude), names)
        return found

    clips = {split: read_clips(work / "corpus/clips.csv", split) for split in ("train", "test")}
    for name, (split, takes, styles, shards) in SETS.items():
        mixtures = Mixtures(list(filter(takes, clips[split])), styles)
        for shard in range(part, shards, parts):
            if not (path := work / "features" / name / f"{shard:05}.safetensors").exists():
                torch.manual_seed(shard)
                rows = [columns(mixtures, shard * BATCHES + n, styles == USUAL) for n in range(BATCHES)]
                save_shard({key: torch.cat([row[key] for row in rows]).cpu() for key in rows[0]}, path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
