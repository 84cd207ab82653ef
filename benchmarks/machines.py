"""Rank healthy and faulty recordings of real machines against their normal ones.

Usage: machines.py DATA [SPLIT]    settings are chosen on `train`, and `test` is the default

A machine is one long take of an air conditioner or an idling engine in UrbanSound8K. Its first slices are the
normal ones. The later slices are ranked as they are, and with each made-up fault.
"""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal
from sklearn.metrics import roc_auc_score

from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.services.ranking import novelty
from earwitness.training.augmentation import change_speed
from earwitness.training.clips import Clip, read_clips

FEWEST, NORMAL = 10, 0.6  # slices of a machine, and the share of them that are normal
RATTLE_DB, SQUEAL_DB = -20, -25  # against the machine
ALARM = 0.99


def rattle(wave: Floats, rng: Generator) -> Floats:
    """A loose part rings about ten times a second."""
    time = np.arange(RATE // 50) / RATE
    ring = np.sin(2 * np.pi * rng.uniform(800, 5000, (3, 1)) * time).sum(axis=0) * np.exp(-300 * time)
    hits = (rng.random(len(wave)) < 10 / RATE) * rng.uniform(0.3, 1, len(wave))
    return added(wave, signal.fftconvolve(hits, ring)[: len(wave)], RATTLE_DB)


def squeal(wave: Floats, rng: Generator) -> Floats:
    """A belt or a bearing, for one second."""
    time = np.arange(RATE) / RATE
    tone = np.sin(2 * np.pi * rng.uniform(1500, 5000) * time + 8 * np.sin(30 * time)) * np.hanning(RATE)
    before = rng.integers(len(wave) - RATE)
    return added(wave, np.pad(tone, (before, len(wave) - RATE - before)), SQUEAL_DB)


def added(wave: Floats, fault: Floats, level_db: float) -> Floats:
    return np.asarray(wave + fault * wave.std() / fault.std() * 10 ** (level_db / 20), np.float32)


CHANGES: dict[str, Callable[[Floats, Generator], Floats]] = {
    "healthy": lambda wave, _: wave,
    "rattle": rattle,
    "squeal": squeal,
    "speed": lambda wave, rng: change_speed(wave, rng.choice([0.95, 1.05])),
}


def recorded(wave: Floats, rng: Generator) -> Floats:
    """At any gain, and without the band's edge, which would give a change of speed away."""
    gain = 10 ** rng.uniform(-0.6, 0)
    return np.asarray(
        gain * signal.sosfilt(signal.ellip(12, 0.5, 90, 6500, fs=RATE, output="sos"), wave), np.float32
    )


def machines(data: Path, split: str) -> Iterator[tuple[list[Floats], dict[str, list[Floats]]]]:
    """Each one's normal waves, and by change the later ones. Slices overlap, so one between is skipped."""
    takes, rng = defaultdict[str, list[Clip]](list), np.random.default_rng(0)
    for clip in read_clips(data / "clips.csv", split):
        if clip.label in ("air_conditioner", "engine_idling") and clip.seconds > 3.9:
            takes[clip.path.stem.rpartition("-")[0]].append(clip)
    for clips in (clips for clips in takes.values() if len(clips) >= FEWEST):
        clips.sort(key=lambda clip: int(clip.path.stem.rpartition("-")[2]))
        normal, later = clips[: (count := int(NORMAL * len(clips)))], clips[count + 1 :]
        yield (
            [recorded(clip.wave, rng) for clip in normal],
            {name: [recorded(how(c.wave, rng), rng) for c in later] for name, how in CHANGES.items()},
        )


def scores_of(normal: list[Floats], later: dict[str, list[Floats]]) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, waves in {"normal": normal, **later}.items():
            Path(folder, name).mkdir()
            for number, wave in enumerate(waves):
                write_audio(Path(folder, name, f"{number:03}.wav"), [wave], "pcm_f32le")
        ranked = novelty(
            [Path(folder, name) for name in later], normal=Path(folder, "normal"), library=folder
        )
    return {name: [one.score for one in ranked if Path(one.path).parent.name == name] for name in later}


def main(data: Path, split: str = "test") -> None:
    each = [scores_of(*machine) for machine in machines(data, split)]
    figures: dict[str, object] = {
        "machines": len(each),
        "later slices": sum(len(own["healthy"]) for own in each),
    }
    for name in CHANGES:
        figures[f"{name}, share over {ALARM}"] = (
            (np.concatenate([own[name] for own in each]) > ALARM).mean().round(3)
        )
        if name != "healthy":
            areas = [
                roc_auc_score(np.repeat([0, 1], len(own[name])), own["healthy"] + own[name]) for own in each
            ]
            figures[f"{name}, mean AUROC"] = np.mean(areas).round(3)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
