"""Train on 500 clips from the command line, then see what `analyze` finds of those classes in mixtures.

Usage: own_model.py DATA [FOLD]    the mixtures are of ESC-50's fold 5, or of FOLD, which is not trained on

Sixteen ESC-50 classes go by made-up labels, which no shipped network can give. Each mixture of 8 s has talk
or music, up to 10 dB below one sound: a clip of those classes, or of one that the user's model never heard.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from left_out import CLASSES

import earwitness
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.models.frames import WINDOW, level
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import excerpt

MORE = ("cow", "frog", "toilet_flush", "clock_alarm", "keyboard_typing", "helicopter")
LABELS = {name: f"kind {number}" for number, name in enumerate((*CLASSES, *MORE), 1)}
CLIPS, EACH, OTHERS = 500, 3, 34  # to train on; mixtures of each class; mixtures of other sounds


def train(clips: list[Clip], folder: Path) -> dict[str, float]:
    for clip in clips:
        (own := folder / "data" / LABELS[clip.label]).mkdir(parents=True, exist_ok=True)
        (own / clip.path.name).symlink_to(clip.path.absolute())
    command: list[str | Path] = [
        Path(sys.executable).with_name("earwitness"),
        "train",
        folder / "data",
        "--json",
    ]
    start = time.perf_counter()
    done = subprocess.run([*command, "--library", folder], check=True, stdout=subprocess.PIPE)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {"clips": len(clips), "seconds": seconds, "CPU seconds": usage.ru_utime + usage.ru_stime}
    return figures | {"% right on held-out recordings": 100 * json.loads(done.stdout)["accuracy"]}


def placed(wave: Floats, start: int = 0) -> Floats:
    return level(torch.from_numpy(np.pad(wave, (start, WINDOW))[None, :WINDOW]))[0].numpy()


def main(data: Path, fold: str = "5") -> None:
    rng, part = np.random.default_rng(0), "test" if fold == "5" else "train"
    known, tried = read_clips(data / "clips.csv", "train"), read_clips(data / "clips.csv", part)
    sounds = [clip for clip in tried if clip.corpus == "esc50" and clip.path.name.startswith(fold)]
    held, others = {clip.group for clip in sounds}, sorted({clip.label for clip in sounds}.difference(LABELS))
    clips = [
        clip for clip in known if clip.corpus == "esc50" and clip.label in LABELS and clip.group not in held
    ]
    behind = [[clip for clip in tried if clip.corpus == corpus] for corpus in ("librispeech", "music")]
    with tempfile.TemporaryDirectory() as folder:
        figures = train([clips[at] for at in rng.permutation(len(clips))[:CLIPS]], Path(folder))
        print(json.dumps(figures), file=sys.stderr, flush=True)
        counts = Counter[str]()
        for number, name in enumerate([*others[:OTHERS], *np.repeat(list(LABELS), EACH)]):
            own = [clip for clip in sounds if clip.label == name]
            around = behind[number % 2][rng.integers(len(behind[number % 2]))].wave
            wave = placed(own[2 * (number % EACH)].wave, 3 * RATE // 2)
            wave += placed(excerpt(around, WINDOW, rng)) * 10 ** (rng.uniform(-10, 0) / 20)
            write_audio(path := Path(folder, f"{number}.flac"), [0.9 * wave / np.abs(wave).max()], "flac")
            for depth in ("scene", "events"):
                scene = earwitness.analyze(path, depth=depth, transcript=False, library=folder, store=False)
                found = {source.name for source in scene.sources}.intersection(LABELS.values())
                if name in LABELS:
                    counts[f"{depth}: its class is found"] += LABELS[name] in found
                    counts[f"{depth}: a wrong class is, beside it or in its place"] += bool(
                        found - {LABELS[name]}
                    )
                else:
                    counts[f"{depth}: false alarms"] += bool(found)
    for key, count in sorted(counts.items()):
        print(f"{key}: {count} of {OTHERS if 'alarms' in key else EACH * len(LABELS)} mixtures")
    print(json.dumps({name: round(figure, 1) for name, figure in figures.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
