"""Learn the ten unseen classes by their names from the mock archive, and score them on ESC-50's fifth fold.

Usage: learn.py DATA WORK [FIRST_SEED FOLD]    WORK is as for left_out.py

FOLD is scored, and is not in the archive. A class is detected in a clip if its odds are over a half.
"""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from left_out import CLASSES, heard_clips, models_without
from mock_archive import Sceneless, archive_of, clips_of, drawn, place_of, remembering, sounds_of
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import Floats
from earwitness.library.finds import Clip
from earwitness.library.lessons import Lessons
from earwitness.models.classes import NAMES, SOUNDS
from earwitness.models.taught import Taught
from earwitness.services.archive import Archive
from earwitness.services.foraging import plan_of
from earwitness.services.learning import Hunt, lesson_plan
from earwitness.services.local import study
from earwitness.training.lessons import embed_example, learn

SEEDS = 5
_talk: dict[str, bool] = {}
_embeddings: dict[bytes, Floats] = {}


def _remembered(embed: Callable[[Floats], Floats], wave: Floats) -> Floats:
    if (key := hashlib.sha256(wave.tobytes()).digest()) not in _embeddings:
        _embeddings[key] = embed(wave)
    return _embeddings[key]


class Trial(Sceneless, Hunt):
    def is_talk_or_music(self, clip: Clip) -> bool:
        if clip.scene not in _talk:
            _talk[clip.scene] = super().is_talk_or_music(clip)
        return _talk[clip.scene]


def scored(odds: Floats, names: list[str], truth: NDArray[np.str_]) -> list[float]:
    """Precision, recall and F1, as means over the ten. `names` gives the class of each column."""
    said = np.where(odds.max(axis=1) > 0.5, np.array(names)[odds.argmax(axis=1)], "")
    figures = precision_recall_fscore_support(truth, said, labels=CLASSES, average="macro", zero_division=0)
    return [100 * figure for figure in figures[:3]]


def main(data: Path, work: Path, first: int = 0, fold: int = 5) -> None:
    clips, judges, models = heard_clips(data, work), remembering(data, work), models_without(work)
    truth = clips["label"][test := clips["fold"] == str(fold)]
    models.namer.embed = partial(_remembered, models.namer.embed)  # type: ignore[method-assign]
    rows_of = cache(lambda path: embed_example(read_whole(path), models.namer.embed))

    def score(taught: Taught | None, names: list[str]) -> list[float]:
        assert taught
        return scored(
            np.array([list(taught.odds(one).values()) for one in clips["embedding"][test]]), names, truth
        )

    def taught_from(examples: dict[str, list[Path]]) -> list[float]:
        rows = {name: np.concatenate(list(map(rows_of, own))) for name, own in examples.items() if own}
        return score(learn(rows, models.likeness), list(rows))

    figures = {"before": [scored(clips["odds"][test], [SOUNDS.get(name, [""])[0] for name in NAMES], truth)]}
    for seed in range(first, first + SEEDS):
        offered = drawn(clips_of(data, fold), seed)
        paths, labels = [one.path for one in offered], [one.label for one in offered]
        fetched, kept, classes = dict[str, list[int]](), dict[str, list[int]](), dict[str, str]()
        with (
            tempfile.TemporaryDirectory() as folder,
            archive_of(sounds_of(data, offered, seed)) as source,
        ):
            archive = Archive.at(folder)
            for name in CLASSES:
                plan = lesson_plan(archive, plan_of("freesound", name.replace("_", " "), 20, None))
                hunt = Trial(archive, plan, [source], crawlers=1)
                hunt.judge, classes[hunt.label] = judges(), name
                kept[name] = [place_of(clip.url) for clip in hunt.logbook.kept(hunt.run().id)]
                steps = (step for step in hunt.trail.steps.values() if step.reward is not None)
                print(seed, hunt.label, dict(+hunt.tally), file=sys.stderr, flush=True)
                fetched[name] = [place_of(step.listing.credit.url) for step in steps if step.listing]
            lessons = Lessons(archive.library).all()
            now = {
                "after learn": score(
                    study(lessons, archive.library, models), [classes[one.label] for one in lessons]
                )
            }
        now["from all downloads, unweeded"] = taught_from(
            {k: [paths[at] for at in own] for k, own in fetched.items()}
        )
        right = {name: [paths[at] for at in own if labels[at] == name] for name, own in fetched.items()}
        now["from the rightly tagged downloads"] = taught_from(right)
        for title, chosen in (("downloads", fetched), ("examples", kept)):
            rights = [labels[at] == name for name, own in chosen.items() for at in own]
            now[f"{title} of a class, and % right"] = [
                len(rights) / len(CLASSES),
                100 * float(np.mean(rights)),
            ]
        for title, own in now.items():
            figures.setdefault(title, []).append(own)
    print("Precision, recall and F1 in %. F1 by seed:", [round(own[2], 1) for own in figures["after learn"]])
    for title, runs in figures.items():
        print(f"  {title}:", json.dumps(np.mean(runs, axis=0).round(1).tolist()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
