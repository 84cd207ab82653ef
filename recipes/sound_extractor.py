"""Train sound_extractor.safetensors, which pulls one sound out of the sound layer.

Usage: sound_extractor.py WORK    starts from the shipped weights if there are any
"""

import logging
import sys
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import STEP
from earwitness.models.checkpoints import SHIPPED, load_shipped, save_shipped, whisper_folder
from earwitness.models.classes import NAMES
from earwitness.models.frames import level, magnitude_gain
from earwitness.models.listener import Listener
from earwitness.models.separators import SoundExtractor
from earwitness.training.clips import read_clips
from earwitness.training.masks import Errors, from_separator, source_errors, train_masks
from earwitness.training.mixtures import BUSY, FIRST_SOUND, MOST_SOUNDS, NOBODY, STEPS
from earwitness.training.streams import Mixtures, draw
from earwitness.training.trainer import Plan, Reduced

PLAN = Plan(steps=4500, learning_rate=1.5e-3, weight_decay=0.05, compiled=True)
MIXTURES, BATCH = 5, 8
CROP = 50  # steps
UNRIVALLED = 0.35  # the weight of a sound that meets no other, as there is less to learn from it
CUES = (0.65, 0.08, 0.27)  # the odds that the loop knows the sound's name, a wrong one, or none


def batches(mixtures: Mixtures, listener: Listener, first: int) -> Iterator[list[Tensor]]:
    for number in count(first):
        batch = mixtures.batch(MIXTURES, number)
        tracks, names = batch.tracks.float(), batch.cuts[:, :MOST_SOUNDS, 0]
        rivalled = (batch.active & (batch.active.sum(dim=1, keepdim=True) > 1)).any(dim=2)
        rows, own = draw((names != NOBODY) * torch.where(rivalled, 1, UNRIVALLED), BATCH)
        start = int(torch.randint(STEPS - CROP + 1, ()))
        tracks, times = (
            tracks[..., start * STEP :][..., : CROP * STEP],
            batch.marked[..., start : start + CROP],
        )
        with torch.no_grad():
            waves = level(tracks.sum(dim=1)).to(listener.device)
            logits = Reduced(listener.separator)(
                spectrum_of(waves)[..., :-1].abs(), listener.features(waves).clone()
            )
        spectra = spectrum_of(torch.stack([tracks[rows, FIRST_SOUND + own], tracks.sum(dim=1)[rows]]))[
            ..., :-1
        ]
        cues = [
            names[rows, own].clamp(min=0),
            torch.randint(len(NAMES), (BATCH,)),
            torch.full((BATCH,), len(NAMES)),
        ]
        cue = torch.stack(cues)[torch.tensor(CUES).multinomial(BATCH, replacement=True), torch.arange(BATCH)]
        layer = logits.softmax(dim=1)[rows, 2]
        yield [*spectra * magnitude_gain(spectra[1].abs()), layer, times[rows, own].float(), cue]


def errors(network: nn.Module, source: Tensor, whole: Tensor, *guides: Tensor) -> Errors:
    return source_errors(network(whole.abs(), *guides), source, whole)


def main(work: Path) -> None:
    listener = Listener(whisper_folder())
    train, test = (Mixtures(read_clips(work / "corpus/clips.csv", s), [BUSY]) for s in ("train", "test"))
    shipped = (SHIPPED / "sound_extractor.safetensors").exists()
    network = (
        load_shipped(SoundExtractor(), "sound_extractor") if shipped else from_separator(SoundExtractor())
    )
    held_out, checkpoint = list(islice(batches(test, listener, 0), 24)), work / "sound_extractor.pt"
    trained = train_masks(
        network, errors, lambda n: batches(train, listener, n), held_out, ["sound"], PLAN, checkpoint
    )
    save_shipped(trained, "sound_extractor")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    torch.manual_seed(0)
    main(Path(sys.argv[1]))
