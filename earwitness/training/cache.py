"""Mixtures and their frame features on disk, so that Whisper hears each of them only once."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from earwitness.models.frames import LIMIT, level, level_gain
from earwitness.models.hardware import reduced_precision
from earwitness.training.mixtures import Mixer

SHARD = 64  # mixtures a file
FEATURE_UNIT = LIMIT / 127
SAMPLE_UNIT = 2**-13  # leaves room for peaks of four times full scale


def write_shard(folder: Path, index: int, mixer: Mixer, encode: Callable[[Tensor], Tensor]) -> None:
    """Does nothing if the shard is there, so that a run resumes."""
    path = folder / f"{index:05}.safetensors"
    if path.exists():
        return
    mixtures = [mixer.mix(seed) for seed in range(index * SHARD, (index + 1) * SHARD)]
    tracks = torch.from_numpy(np.stack([mixture.tracks for mixture in mixtures]))
    waves = tracks.sum(dim=1)
    with reduced_precision(waves.device):
        features = torch.cat([encode(batch) for batch in level(waves).split(1)]).float() / FEATURE_UNIT
    tensors = {
        "frames": features.round().to(torch.int8),
        "tracks": (tracks * level_gain(waves)[:, None] / SAMPLE_UNIT).round().clamp(-32767, 32767).short(),
        "speakers": torch.from_numpy(np.stack([mixture.speakers for mixture in mixtures])),
    }
    save_shard(tensors, path)


def save_shard(tensors: dict[str, Tensor], path: Path, notes: dict[str, str] | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(tensors, path.with_suffix(".part"), notes)
    path.with_suffix(".part").replace(path)


def read_shard(path: Path, names: Sequence[str]) -> list[Tensor]:
    with safe_open(path, "pt") as file:
        return [file.get_tensor(name) for name in names]


def read_all(folders: Sequence[Path], names: Sequence[str]) -> list[Tensor]:
    return _read_together([path for folder in folders for path in shards(folder)], names)


def batches(folder: Path, names: Sequence[str], size: int, seed: int = 0) -> Iterator[list[Tensor]]:
    """Shuffled batches of the named tensors, epoch after epoch, four shards in memory at a time."""
    rng = np.random.default_rng(seed)
    while True:
        paths = shards(folder)
        order = rng.permutation(len(paths))
        for first in range(0, len(order), 4):
            tensors = _read_together([paths[index] for index in order[first : first + 4]], names)
            for rows in torch.from_numpy(rng.permutation(len(tensors[0]))).split(size):
                yield [tensor[rows] for tensor in tensors]


def shards(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.safetensors"))
    if not paths:
        raise FileNotFoundError(
            f"nothing is cached in {folder}: see docs/training.md for the order of the recipes"
        )
    return paths


def _read_together(paths: Sequence[Path], names: Sequence[str]) -> list[Tensor]:
    return [torch.cat(parts) for parts in zip(*(read_shard(path, names) for path in paths), strict=True)]
