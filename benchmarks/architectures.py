"""Train each architecture on UrbanSound8K's folds 1, 2 and 10: on a random 80/20 split, and without fold 10.

Usage: architectures.py DATA [NAME...]    with OMP_NUM_THREADS=1, for CPU seconds that compare

The random split leaks, and trains on clips of fold 10. Its models are thrown away.
The time is that of features and fitting, after the clips are decoded.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from earwitness.models.classifiers.architectures import ARCHITECTURES
from earwitness.models.classifiers.card import Settings
from earwitness.training.clips import read_clips
from earwitness.training.examples import Example
from earwitness.training.fitting import fit
from earwitness.training.loader import Shelf
from earwitness.training.splits import Split, split

PAPER = {"svm": 72.8, "forest": 75.6, "mlp": 80.2, "cnn": 87.5}  # Yadav et al. 2024, on all ten folds


def measured(shelf: Shelf, parts: Split, name: str) -> str:
    with tempfile.TemporaryDirectory() as work:
        start = time.process_time()
        model = fit(shelf, parts.train, Settings.model_validate({"architecture": name}), None, Path(work))
        seconds = time.process_time() - start
    guesses = np.take(model.labels, model.probabilities(map(shelf.wave, parts.test)).argmax(axis=1))
    return f"{100 * np.mean(guesses == [one.label for one in parts.test]):.1f}% | {seconds:.0f} s"


def main(data: Path, names: list[str]) -> None:
    shelf = Shelf(
        Example(clip.path, clip.label, clip.group, split=part)
        for part in ("train", "test")
        for clip in read_clips(data / "clips.csv", part)
        if clip.corpus == "urbansound8k"
    )
    splits = split(shelf.examples, "random"), split(shelf.examples)
    print(*(f"{len(one.train)} clips against {len(one.test)} of {one.how}." for one in splits))
    print("| Architecture | Paper | Random split | CPU time | Fold 10 | CPU time |\n" + "|---" * 6 + "|")
    for name in names or ARCHITECTURES:
        cells = [f"`{name}`", f"{PAPER[name]}%" if name in PAPER else ""]
        print("|", " | ".join([*cells, *(measured(shelf, one, name) for one in splits)]), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
