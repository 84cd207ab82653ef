"""The gain and the cost of each augmentation preset: train on ESC-50's folds 1 to 4, and score fold 5.

Usage: augmentation.py CLIPS.csv ARCHITECTURE [--seed N] [--copies N] [--presets NAME...]
It prints a line of JSON for each preset.
A gain is against no augmentation with the same seed. Its interval is over the test clips alone, paired.
`head` hears the unchanged clips once, under none, so its other times are what each preset adds to that.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from earwitness.training.clips import read_clips
from earwitness.training.examples import Example
from earwitness.training.fitting import Settings, Shelf, fit
from earwitness.training.presets import PRESETS, load_preset


def main(table: Path, settings: Settings, presets: Sequence[str], work: Path) -> None:
    torch.set_num_threads(1)
    shelf = Shelf(
        Example(clip.path, clip.label, clip.group, fold=split)
        for split in ("train", "test")
        for clip in read_clips(table, split)
        if clip.corpus == "esc50"
    )
    train, test = ([one for one in shelf.examples if one.fold == split] for split in ("train", "test"))
    right = {}
    for name in dict.fromkeys(["none", *presets]):
        started = time.process_time()
        model = fit(shelf, train, settings, load_preset(name), work)
        seconds = time.process_time() - started
        answers = model.probabilities(map(shelf.wave, test)).argmax(axis=1)
        right[name] = np.array(
            [100 * (model.labels[at] == one.label) for at, one in zip(answers, test, strict=True)]
        )
        gains = right[name] - right["none"]
        figures = {
            "accuracy": right[name].mean(),
            "gain": gains.mean(),
            "gain within (95%)": 1.96 * gains.std(ddof=1) / np.sqrt(len(gains)),
            "cpu seconds": seconds,
        }
        about = {
            "architecture": settings.architecture,
            "seed": settings.seed,
            "preset": name,
            "clips": len(test),
        }
        print(json.dumps(about | {key: round(float(value), 2) for key, value in figures.items()}), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("table", type=Path)
    parser.add_argument("architecture")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copies", type=int)
    parser.add_argument("--presets", nargs="*", default=PRESETS)
    given = parser.parse_args()
    settings = Settings(architecture=given.architecture, seed=given.seed, copies=given.copies)
    with tempfile.TemporaryDirectory() as work:
        main(given.table, settings, given.presets, Path(work))
