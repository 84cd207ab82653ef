"""The data loader: examples are decoded once onto disk, and come back as features or as batches."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats
from earwitness.models.classifiers.fronts import Frames, Spectrogram, cleaned, pieces
from earwitness.scene.options import Progress, ignore_progress
from earwitness.training.cache import SHARD, read_shard, save_shard
from earwitness.training.examples import Example, waves_of

if TYPE_CHECKING:
    from earwitness.training.presets import Preset

BATCH = 32


class Waves:
    """A list of them, on disk."""

    def __init__(self) -> None:
        self._track, self._edges = Track(1), [0]

    def append(self, wave: Floats) -> None:
        self._track.append(wave)
        self._edges.append(self._track.size)

    def __getitem__(self, at: int) -> Floats:
        return self._track.values(*self._edges[at : at + 2])


class Shelf:
    """The examples that can be read and are not silent, with their waves."""

    def __init__(self, examples: Iterable[Example], progress: Progress = ignore_progress) -> None:
        self.problems, self.lengths = list[str](), dict[Example, int]()
        self._waves, self._places = Waves(), dict[Example, int]()
        for example, wave in waves_of(dict.fromkeys(examples), self.problems, progress):
            if np.ptp(wave):
                self._places[example], self.lengths[example] = len(self._places), len(wave)
                self._waves.append(wave)
            else:
                self.problems.append(f"{example}: it is silent")
        self.examples = list(self._places)

    def wave(self, example: Example) -> Floats:
        return self._waves[self._places[example]]


@dataclass(frozen=True)
class Augmenting:
    preset: "Preset"
    seed: int
    copies: int


class Loader:
    """Copy 0 of a piece is the piece itself. Each later one is a fresh draw from the preset."""

    def __init__(
        self,
        waves: Iterable[tuple[Floats, int]],
        front: Spectrogram,
        work: Path,
        progress: Progress = ignore_progress,
        augmenting: Augmenting | None = None,
        preprocess: bool = False,
    ) -> None:
        self.front, self.work, self.progress, self.augmenting = front, work, progress, augmenting
        self._waves, labels = Waves(), []
        for wave, label in waves:
            for piece in pieces(cleaned(wave) if preprocess else wave, front.window):
                self._waves.append(piece)
                labels.append(label)
        self.labels = torch.tensor(labels)
        self.steps = math.ceil(len(labels) / BATCH)  # in an epoch

    @cached_property
    def plain(self) -> Tensor:
        return self.features(0)

    def copies(self) -> tuple[Tensor, Tensor]:
        """The features of them all, and their labels."""
        rows = [
            self.plain,
            *map(self.features, range(1, self.augmenting.copies + 1) if self.augmenting else ()),
        ]
        return torch.cat(rows), self.labels.repeat(len(rows))

    def features(self, copy: int) -> Tensor:
        """In the order of the labels, so that a piece meets others of its class to be mixed with."""
        found, shards = [], self.labels.argsort(stable=True).split(SHARD)
        for done, rows in enumerate(shards):
            self.progress(
                f"Hearing augmented copy {copy}" if copy else "Hearing the clips", done / len(shards)
            )
            spectrograms = self._spectrograms(rows, copy)
            found.append(
                self._features(self._changed(spectrograms, rows, copy, done) if copy else spectrograms)
            )
        return torch.cat(found)[torch.cat(shards).argsort()]

    def batches(self, seed: int, first: int, epochs: int) -> Iterator[list[Tensor]]:
        """From any step on. Each seeds torch anew, so a resumed run ends where an unbroken one does."""
        copies = (
            min(epochs, self.augmenting.copies) if self.augmenting and self.augmenting.preset.waveform else 0
        )
        heard, everything = dict[int, Tensor](), torch.arange(len(self.labels))
        for epoch in range(first // self.steps, epochs):
            copy = 1 + epoch * copies // epochs if copies else 0
            if self.augmenting and copy not in heard:
                heard = {
                    copy: torch.cat([self._spectrograms(rows, copy) for rows in everything.split(SHARD)])
                }
            order = torch.from_numpy(np.random.default_rng([seed, epoch]).permutation(len(self.labels)))
            for step, rows in enumerate(order.tensor_split(self.steps), epoch * self.steps):
                if step < first:
                    continue
                changed = self._changed(heard[copy][rows], rows, 0, step) if heard else None
                torch.manual_seed(np.random.default_rng([seed, epoch, step]).integers(2**63))
                yield [
                    self.plain[rows] if changed is None else self.front.features(changed),
                    self.labels[rows],
                ]

    def _spectrograms(self, rows: Tensor, copy: int) -> Tensor:
        waves = {row: self._waves[row] for row in rows.tolist()}
        if copy and (own := self.augmenting):
            waves = {row: own.preset.change_wave(wave, (own.seed, copy, row)) for row, wave in waves.items()}
        return self.front.spectrograms(list(waves.values()))

    def _changed(self, spectrograms: Tensor, rows: Tensor, *draw: int) -> Tensor:
        assert self.augmenting
        return self.augmenting.preset.change_batch(
            spectrograms, self.labels[rows], (self.augmenting.seed, *draw)
        )

    def _features(self, spectrograms: Tensor) -> Tensor:
        """Only Whisper's take long enough to be kept, for a run that is resumed."""
        if not isinstance(self.front, Frames):
            return self.front.features(spectrograms)
        path = self.work / f"{hashlib.sha256(spectrograms.numpy().tobytes()).hexdigest()[:16]}.safetensors"
        if not path.exists():
            save_shard({"features": self.front.features(spectrograms)}, path)
        return read_shard(path, ["features"])[0]
