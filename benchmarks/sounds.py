"""Score the naming of single clips: ESC-50 accuracy, and each sound's precision in the whole analysis.

Usage: sounds.py DATA [WORK]    DATA holds clips.csv. WORK adds the effects that training leaves out
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import earwitness
from earwitness.audio.spans import spans_of, total, widen
from earwitness.audio.units import STEP, Floats
from earwitness.models.classes import NAMES, SOUNDS
from earwitness.models.sets import Models
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import activity

CONCEPTS = {label: name for name, labels in SOUNDS.items() for label in labels}
MOST_SLICES = 3  # of one UrbanSound8K recording


def trimmed(wave: Floats) -> Floats:
    """As a stem would be cut."""
    wave = np.pad(wave, (0, -len(wave) % STEP))
    spans = widen(spans_of(activity(wave, 30, 9)), 2, len(wave) // STEP)
    return wave[spans[0][0] * STEP : spans[-1][1] * STEP]


def accuracy(clips: list[Clip]) -> dict[str, float]:
    """Of the three naming networks alone."""
    truth, namer = np.array([NAMES.index(CONCEPTS[clip.label]) for clip in clips]), Models().namer
    odds = np.stack([namer.hear(trimmed(clip.wave))[0] for clip in clips])
    among = np.where(np.isin(np.arange(len(NAMES)), truth), odds, -np.inf)
    choices = {"among its classes": among.argmax(axis=1), "among all": odds.argmax(axis=1)}
    return {name: round(100 * float((chosen == truth).mean()), 1) for name, chosen in choices.items()}


def precision(clips: list[Clip]) -> None:
    """A clip's name is that of its main sound source, by time and confidence."""
    said, right, trials = Counter[str](), Counter[str](), []
    with tempfile.TemporaryDirectory() as library:
        for clip in clips:
            scene = earwitness.analyze(clip.path, transcript=False, models="compact", library=library)
            sounds = [source for source in scene.sources if source.kind == "sound"]
            main = max(sounds, key=lambda source: total(source.spans) * source.confidence, default=None)
            if main and not main.unknown:
                said[main.name] += 1
                right[main.name] += main.name == CONCEPTS[clip.label]
                trials.append((main.confidence, main.name == CONCEPTS[clip.label], clip.corpus))
    for corpus, count in Counter(clip.corpus for clip in clips).items():
        own = [hit for _, hit, where in trials if where == corpus]
        print(json.dumps({"corpus": corpus, "clips": count, "named": len(own), "right": sum(own)}))
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)):
        sure, hits = np.transpose([trial[:2] for trial in trials if low <= trial[0] < high])
        print(
            json.dumps(
                {"names": len(sure), "confidence": round(sure.mean(), 2), "right": round(hits.mean(), 2)}
            )
        )
    there = Counter(CONCEPTS[clip.label] for clip in clips)
    for name in SOUNDS:
        print(f"| {name} | {right[name]} of {said[name]} | {there[name]} |")


def main(data: Path, work: Path | None = None) -> None:
    clips, slices = [], Counter[str]()
    for clip in read_clips(data / "clips.csv", "test"):
        slices[clip.group] += 1
        if clip.label in CONCEPTS and (clip.corpus != "urbansound8k" or slices[clip.group] <= MOST_SLICES):
            clips.append(clip)
    print(json.dumps(accuracy([clip for clip in clips if clip.corpus == "esc50"])), flush=True)
    if work:
        left_out = read_clips(work / "corpus/clips.csv", "test")
        precision(clips + [clip for clip in left_out if clip.corpus == "effects" and clip.label in CONCEPTS])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
