"""A small run of the recipes for the scaler, the likeness, the namer and novelty that leaves classes out.

Usage: without.py DATA WORK CLASS...    the weights are written to WORK

It takes DATA's clips alone, and a fifth of the stems. Ideal masks stand in for the separator, which knows
the classes.
"""

import csv
import logging
import sys
from collections.abc import Collection
from pathlib import Path

import corpus
import features
import likeness
import namer
import novelty
import torch
from torch import Tensor

from earwitness.audio.spectra import power_of, spectrum_of
from earwitness.models.checkpoints import save_weights
from earwitness.models.frames import level
from earwitness.models.sets import Models
from earwitness.models.spectral import picture
from earwitness.training.cache import save_shard
from earwitness.training.clips import read_clips
from earwitness.training.mixtures import NOISE_TRACK
from earwitness.training.small_run import swap_in
from earwitness.training.streams import Mixtures, rough_stems

SHARDS = 40
SCALED = 96  # mixtures that the scaler is fitted to


def write_table(data: Path, table: Path, without: Collection[str]) -> None:
    with (data / "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    held = corpus.validation_groups(rows)
    table.parent.mkdir(parents=True, exist_ok=True)
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            if row["label"] not in without:
                kind = "music" if row["label"] == "street_music" else row["kind"]
                split = "test" if row["group"] in held else "train"
                writer.writerow(row | {"path": (data / row["path"]).resolve(), "kind": kind, "split": split})


def stems(mixtures: Mixtures, number: int, models: Models) -> dict[str, Tensor]:
    batch = mixtures.batch(features.BATCH, number)
    tracks = batch.tracks.float()
    layers = torch.stack([tracks[:, NOISE_TRACK:].sum(dim=1), tracks[:, :NOISE_TRACK].sum(dim=1)], dim=1)
    powers = power_of(spectrum_of(layers))[..., :-1] + 1e-6
    waves, names = rough_stems(batch, powers[:, 0] / powers.sum(dim=1), features.STEMS, features.STEM_STEPS)
    waves = level(waves)
    frames = torch.cat([models.listener.features(one.to(models.listener.device)) for one in waves.split(1)])
    columns = features.stem_columns(frames.cpu(), picture(spectrum_of(waves)[..., :-1].abs()), names)
    return {name: columns[name] for name in ("summaries", "names")}


@torch.no_grad()
def cache_stems(work: Path, models: Models) -> None:
    mixtures = Mixtures(read_clips(work / "corpus/clips.csv", "train"))
    encoder, scaler = models.listener.encoder.children()
    waves = level(mixtures.batch(SCALED, 0).tracks.float().sum(dim=1)).to(models.listener.device)
    deviation, mean = torch.std_mean(torch.cat([encoder(one)[0] for one in waves.split(1)]), dim=0)
    scaler.load_state_dict({"mean": mean, "deviation": deviation})
    save_weights(scaler, work / "frames.safetensors")
    for shard in range(SHARDS):
        if not (path := work / "features/train" / f"{shard:05}.safetensors").exists():
            torch.manual_seed(shard)
            rows = [stems(mixtures, shard * features.BATCHES + n, models) for n in range(features.BATCHES)]
            save_shard({key: torch.cat([row[key] for row in rows]) for key in rows[0]}, path)


def main(data: Path, work: Path, without: Collection[str]) -> None:
    models = Models()
    write_table(data, work / "corpus/clips.csv", without)
    cache_stems(work, models)
    torch.manual_seed(0)
    likeness.main(work, work / "likeness.safetensors", (), models)
    save_weights(namer.fit(work, lambda _: {}), work / "namer.safetensors")
    novelty.main(work, work / "novelty.safetensors", swap_in(models, work))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
