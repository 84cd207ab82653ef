"""Count the unseen-class clips that a crawl keeps for each download, with its policy and with a random walk.

Usage: crawl.py DATA WORK [FIRST_SEED]    WORK is as for left_out.py

A tenth of the archive is of the unseen classes. A crawl keeps only what is plainly novel.
"""

import json
import random
import sys
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from left_out import CLASSES, heard_clips
from mock_archive import Sceneless, archive_of, clips_of, drawn, place_of, remembering, sounds_of

from earwitness.agents.interpretation.crawl.policy import Policy
from earwitness.agents.interpretation.crawl.sources.base import Source
from earwitness.agents.interpretation.crawl.trail import Trail
from earwitness.agents.interpretation.novelty import Judge
from earwitness.library.plans import Plan
from earwitness.models.classes import MUSIC, SOUNDS, SPEECH
from earwitness.services.archive import Archive
from earwitness.services.crawling import NOVEL
from earwitness.training.clips import read_clips

SEEDS, DOWNLOADS = 5, 100
NAMES = [SPEECH, MUSIC, *(name for name, classes in SOUNDS.items() if set(classes).isdisjoint(CLASSES))]


class RandomWalk(Policy):
    """From neighbour to neighbour of the same graph, until it stands on a step that it may take."""

    def __init__(self, trail: Trail, seed: int) -> None:
        self.trail, self.rng, self.at = trail, random.Random(seed), next(iter(trail.steps))

    def choose(self, keys: Sequence[str]) -> str:
        allowed = set(keys)
        while (at := self.rng.choice(list(self.trail.graph[self.at]))) not in allowed:
            self.at = at
        self.at = at
        return self.at

    def learn(self, key: str, score: float) -> None:
        pass


class Unlearning(Policy):
    def learn(self, key: str, score: float) -> None:
        pass


class Trial(Sceneless):
    kind, seed = "", 0

    @cached_property
    def policy(self) -> Policy:
        if self.kind == "random walk":
            return RandomWalk(self.trail, self.seed)
        policy = (Unlearning if self.kind == "its prior alone" else Policy)(self.trail, self.embed, NAMES)
        policy.weights[-3] *= self.kind != "without its prior"
        return policy


def trial(kind: str, seed: int, source: Source, judge: Judge, labels: Sequence[str]) -> dict[str, float]:
    """With one crawler, so that it comes out the same each time."""
    budget = min(DOWNLOADS, len(labels) // 10)
    plan = Plan(sources=("freesound",), keep=budget, downloads=budget, least_novelty=NOVEL)
    with tempfile.TemporaryDirectory() as library:
        expedition = Trial(Archive.at(library), plan, [source], crawlers=1)
        expedition.kind, expedition.seed, expedition.judge = kind, seed, judge
        crawl = expedition.run()
        kept = [labels[place_of(clip.url)] for clip in expedition.logbook.kept(crawl.id)]
    unseen = [label for label in kept if label in CLASSES]
    counts = {
        "downloads": crawl.downloaded,
        "listings": crawl.pages,
        "kept": len(kept),
        "unseen": len(unseen),
    }
    return counts | {
        "unseen classes": len(set(unseen)),
        "unseen for each download": len(unseen) / crawl.downloaded,
    }


def main(data: Path, work: Path, first: int) -> None:
    heard, judges, train = heard_clips(data, work), remembering(data, work), clips_of(data)
    fitted = {data / path for path in heard["path"][heard["fitted"]]}
    fresh = [clip for clip in train if clip.path not in fitted]
    fresh += [clip for clip in read_clips(data / "clips.csv", "test") if clip.label not in CLASSES]
    archives = {
        "the training clips of ESC-50 and UrbanSound8K": train,
        "ESC-50's clips that no model was fitted on": [clip for clip in fresh if clip.corpus == "esc50"],
    }
    kinds = ("random walk", "the policy", "its prior alone", "without its prior")
    for name, pool in archives.items():
        runs: dict[str, list[dict[str, float]]] = {kind: [] for kind in kinds}
        for seed in range(first, first + SEEDS):
            clips = drawn(pool, seed)
            labels = [clip.label for clip in clips]
            with archive_of(sounds_of(data, clips, seed)) as source:
                for kind in kinds:
                    runs[kind].append(trial(kind, seed, source, judges(), labels))
        print(f"{len(clips)} of {name}")
        for kind, own in runs.items():
            means = {figure: round(float(np.mean([run[figure] for run in own])), 3) for figure in own[0]}
            times = means["unseen"] / np.mean([run["unseen"] for run in runs[kinds[0]]])
            print(
                f"  {kind}: {times:.1f} times",
                json.dumps(means | {"by seed": [r["unseen"] for r in own]}),
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
