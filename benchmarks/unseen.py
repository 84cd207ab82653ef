"""Score zero-shot and taught sounds on ten ESC-50 classes, with an embedding that was fitted without them.

Usage: unseen.py DATA LIKENESS [SCENES]    LIKENESS is what `recipes/likeness.py WORK LIKENESS CLASS...` wrote

Only the embedding names these sounds here. SCENES, from make_scenes.py, adds the analysis of other audio.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from left_out import CLASSES
from sounds import trimmed

import earwitness
from earwitness.agents.understanding.wishes import Wishes
from earwitness.agents.understanding.zero_shot import standing_out
from earwitness.audio.spans import join, total
from earwitness.models.checkpoints import load_weights
from earwitness.ontology.concepts import shipped_ontology
from earwitness.services.local import models_of
from earwitness.training.clips import Clip, read_clips
from earwitness.training.lessons import embed_example, learn

DRAWS = 5  # of five examples for each class


def fired(scenes: Path, examples: dict[str, list[Clip]]) -> Iterator[tuple[str, float]]:
    """Teaches all ten, and analyses the scenes that hold none of them."""
    with tempfile.TemporaryDirectory() as library:
        start = time.perf_counter()
        for label, clips in examples.items():
            earwitness.teach(f"taught {label}", [clip.path for clip in clips], library=library)
        yield "seconds to teach a class", (time.perf_counter() - start) / len(examples)
        each = some = whole = 0.0
        for truth in sorted(scenes.glob("truth/*.json")):
            if not {source["label"] for source in json.loads(truth.read_bytes())["sources"]} & set(CLASSES):
                path = scenes / "audio" / f"{truth.stem}.wav"
                scene = earwitness.analyze(path, transcript=False, models="compact", library=library)
                spans = [span for s in scene.sources if s.name.startswith("taught ") for span in s.spans]
                each, some = each + total(spans) / len(CLASSES), some + total(join(spans))
                whole += 10 * scene.recording.duration
    yield "% of other scenes' time in which one given class fires", 100 * each / whole
    yield "% in which any of the ten does", 100 * some / whole


def main(data: Path, likeness_file: Path, scenes: Path | None = None) -> None:
    models, rng = models_of("compact"), np.random.default_rng(0)
    likeness = load_weights(models.listener.likeness, likeness_file)
    train, test = (
        [c for c in read_clips(data / "clips.csv", s) if c.corpus == "esc50"] for s in ("train", "test")
    )
    embeddings = np.stack([models.namer.embed(trimmed(clip.wave)) for clip in test])
    truth = np.array([CLASSES.index(clip.label) if clip.label in CLASSES else -1 for clip in test])
    wishes = Wishes(shipped_ontology(), [], models).understand([label.replace("_", " ") for label in CLASSES])
    profiles = [wish.profile for wish in wishes if wish.profile]
    guesses = np.array([standing_out(one, profiles, likeness).argmax() for one in embeddings])
    figures, trials = {"zero-shot, % right among the ten": 100 * (guesses == truth)[truth >= 0].mean()}, []
    for _ in range(DRAWS):
        pools = {label: [clip for clip in train if clip.label == label] for label in CLASSES}
        examples = {
            label: [pool[at] for at in rng.permutation(len(pool))[:5]] for label, pool in pools.items()
        }
        rows = {
            k: np.concatenate([embed_example(c.wave, models.namer.embed) for c in own])
            for k, own in examples.items()
        }
        taught = learn(rows, likeness)
        odds = np.array([list(taught.odds(one).values()) for one in embeddings])
        right, fires = (odds.argmax(axis=1) == truth), odds > 0.5
        trials.append(
            [
                right[truth >= 0].mean(),
                (right & fires.any(axis=1))[truth >= 0].mean(),
                fires[truth < 0].mean(),
            ]
        )
    names = (
        "taught, % right among the ten",
        "% right and firing",
        "% of other clips on which one given class fires",
    )
    figures |= dict(zip(names, 100 * np.mean(trials, axis=0), strict=True))
    figures |= dict(fired(scenes, examples) if scenes else ())
    print(json.dumps({name: round(float(figure), 2) for name, figure in figures.items()}, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
