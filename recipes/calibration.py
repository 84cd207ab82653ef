"""Fit calibration.json: for each sound, how its odds turn into a probability.

Usage: calibration.py WORK    run last, as it puts validation mixtures through the whole loop
"""

import json
import sys
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from earwitness.audio.encoding import write_audio
from earwitness.audio.spans import flags_of
from earwitness.library.folder import Library
from earwitness.models.calibration import FILE, log_odds
from earwitness.models.classes import OUTPUTS, SOUNDS
from earwitness.scene.bouts import standing
from earwitness.scene.options import Options
from earwitness.services.local import runtime
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import BUSY, CALM, STEPS, Mixer

MIXTURES = 800
SPREAD = 0.6  # of the names' offsets around their common one, before any evidence
Trial = tuple[str, float, bool]  # a name, its odds, and whether it was right


def sound_trials(clips: list[Clip]) -> Iterator[Trial]:
    """A name is right if its sound fills a quarter of the bout. Sounds keep close to their own speed."""
    mixers = [Mixer(clips, replace(style, speed_spread=0.02)) for style in (BUSY, CALM)]
    with tempfile.TemporaryDirectory() as folder:
        analyst = runtime(Options(listen_for=tuple(SOUNDS)[:1]), "compact", Library(Path(folder)))
        for seed in range(MIXTURES):
            mixture, path = mixers[seed % 4 == 0].mix(seed), Path(folder, "mixture.flac")
            wave = mixture.tracks.sum(axis=0)
            write_audio(path, [0.9 * wave / (np.abs(wave).max() + 1e-9)], "flac")
            for one in standing(analyst.listen(path, str(seed)).heard.values()):
                if one.name in SOUNDS:
                    truth = mixture.events[flags_of(one.bout.spans, STEPS), OUTPUTS.index(one.name)]
                    yield one.name, one.sure, truth.mean() >= 0.25


def fit(trials: list[Trial], present: Collection[str]) -> dict[str, list[float]]:
    """One slope for all. A name with no validation clip could only be wrong, so it has no own offset."""
    trials, order = [trial for trial in trials if trial[0] in present], list(SOUNDS)
    rows = [[10 * log_odds(odds), *(SPREAD * (name == other) for other in order)] for name, odds, _ in trials]
    model = LogisticRegression(max_iter=2000).fit(rows, [right for *_, right in trials])
    slope, *offsets = model.coef_[0].tolist()
    common = float(model.intercept_[0])
    return {
        name: [round(10 * slope, 3), round(common + SPREAD * own, 3)]
        for name, own in zip(order, offsets, strict=True)
    }


def main(work: Path) -> None:
    clips = read_clips(work / "corpus/clips.csv", "test")
    present = [name for name, labels in SOUNDS.items() if any(clip.label in labels for clip in clips)]
    curves = fit(list(sound_trials(clips)), present)
    lines = (f" {json.dumps(name)}: {curve}" for name, curve in curves.items())
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
