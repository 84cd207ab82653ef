"""Models that were fitted without the ten unseen classes, and what they make of ESC-50.

WORK is what `recipes/without.py DATA WORK CLASS...` wrote.
"""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness.agents.interpretation.familiar import Familiar
from earwitness.agents.interpretation.novelty import Judge
from earwitness.audio.decoding import read_whole
from earwitness.models.classes import NAMES
from earwitness.models.sets import Models
from earwitness.services.local import models_of
from earwitness.training.clips import read_clips
from earwitness.training.small_run import swap_in

CLASSES = (
    *("rooster", "hen", "sea_waves", "wind", "sneezing"),
    *("laughing", "mouse_click", "vacuum_cleaner", "chainsaw", "church_bells"),
)


def models_without(work: Path) -> Models:
    """They become this process's `compact` set."""
    return swap_in(models_of("compact"), work)


def judge_without(work: Path) -> Judge:
    """That of an empty library."""
    return Judge(Familiar.unpack((work / "novelty.safetensors").read_bytes()), models_without(work).namer)


def heard_clips(data: Path, work: Path) -> dict[str, NDArray[Any]]:
    """By column, a row for each clip. `fitted` marks those that the run trained on."""
    if not (cached := work / "esc50.npz").exists():
        with (data / "clips.csv").open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["corpus"] == "esc50"]
        judge, fitted = judge_without(work), {c.path for c in read_clips(work / "corpus/clips.csv", "train")}
        verdicts = [verdict for row in rows if (verdict := judge.hear(read_whole(data / row["path"])))]
        assert len(verdicts) == len(rows), "no clip is silent"
        columns: dict[str, Any] = {
            name: [row[name] for row in rows] for name in ("path", "label", "split", "fold", "group")
        }
        np.savez(
            cached,
            fitted=[(data / row["path"]).resolve() in fitted for row in rows],
            embedding=[one.embedding for one in verdicts],
            odds=np.array([[one.odds.get(name, 0) for name in NAMES] for one in verdicts], np.float32),
            prints=[one.prints.model_dump_json() for one in verdicts],
            **columns,
        )
    return dict(np.load(cached))
