"""A mock Freesound of real clips with noisy tags, and crawls of it whose models never saw ten classes."""

import os
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from left_out import CLASSES, heard_clips, judge_without
from mock_site import KEY, MockFreesound, Sound, serving

from earwitness.agents.interpretation.crawl.sources.base import Source
from earwitness.agents.interpretation.crawl.sources.freesound import Freesound
from earwitness.agents.interpretation.novelty import Judge, Verdict
from earwitness.audio.units import Floats
from earwitness.library.prints import Prints
from earwitness.services.crawling import Expedition
from earwitness.training.clips import Clip, read_clips

WRONG = 0.2  # of the clips carry the title and the tags of a clip of another class
NAMED, BROAD = 0.8, 0.5  # the odds of a tag for each word of the class, and for other words
# ESC-50's five groups. The unseen classes are two of each.
GROUPS = ("animal", "nature", "human", "home", "city")
COMMON = (  # every clip has one to four of these, the first most often
    *("field-recording", "stereo", "ambience", "foley", "sfx", "mono", "loud", "outdoor", "close", "zoom"),
    *("indoor", "night", "short", "loop", "game", "old", "distant", "soft", "summer", "cinematic"),
)
CREDIT = re.compile(r"- \[(\S+)\.ogg\]: +clip derived from (.*?) ?\(http.*\) by (.*) \[")
_embedded: dict[str, Floats] = {}
_heard: dict[Path, Prints] = {}
_served: list[Path] = []


class Unhurried(Freesound):
    def pause(self, seconds: float, size: int) -> float:
        return 0


def clips_of(data: Path, fold: int = 5) -> list[Clip]:
    """The training clips of ESC-50, without those of a fold that is to be scored, and of UrbanSound8K."""
    clips = read_clips(data / "clips.csv", "train")
    return [
        c
        for c in clips
        if c.corpus == "urbansound8k" or (c.corpus == "esc50" and c.path.name[0] != str(fold))
    ]


def drawn(clips: Sequence[Clip], seed: int) -> list[Clip]:
    """As many as there are with nine familiar clips for each unseen one, shuffled."""
    rng = random.Random(seed)
    unseen, familiar = ([clip for clip in clips if (clip.label in CLASSES) == new] for new in (True, False))
    count = min(len(unseen), len(familiar) // 9)
    return rng.sample(rng.sample(unseen, count) + rng.sample(familiar, 9 * count), 10 * count)


def sounds_of(data: Path, clips: Sequence[Clip], seed: int) -> list[Sound]:
    """ESC-50's have the titles and authors that they have on Freesound. A title's words may be tags too."""
    rng = random.Random(seed)
    lines = CREDIT.finditer((data / "esc50/CREDITS.txt").read_text("utf-8"))
    credits = {line[1].split("-")[1]: (line[2], line[3]) for line in lines}  # by Freesound's id

    def about(clip: Clip) -> tuple[str, str, str]:
        """Its title, its author and its broad tag."""
        if clip.corpus != "esc50":
            return f"{clip.label.replace('_', ' ')} {clip.group}", f"recordist {clip.group}", GROUPS[-1]
        _, id, _, number = clip.path.stem.split("-")
        return *credits[id], GROUPS[int(number) // 10]

    def sound(clip: Clip) -> Sound:
        said = rng.choice([one for one in clips if one.label != clip.label]) if rng.random() < WRONG else clip
        title, _, broad = about(said)
        tags = [word for word in said.label.split("_") if rng.random() < NAMED]
        tags += [
            word for word in (*re.findall(r"[a-z]{4,}", title.lower())[:3], broad) if rng.random() < BROAD
        ]
        tags += rng.choices(COMMON, [1 / rank for rank in range(1, len(COMMON) + 1)], k=rng.randint(1, 4))
        return Sound(title, rng.sample(tags, len(tags)), partial(_serve, clip.path), about(clip)[1])

    return list(map(sound, clips))


def _serve(path: Path) -> bytes:
    _served[:] = [path]
    return path.read_bytes()


@contextmanager
def archive_of(sounds: Sequence[Sound]) -> Iterator[Source]:
    with serving(MockFreesound(sounds)) as site:
        os.environ.update(EARWITNESS_FREESOUND_URL=site.url, EARWITNESS_FREESOUND_KEY=KEY)
        yield Unhurried()


def place_of(url: str) -> int:
    return int(url.split("/")[-2])


def remembering(data: Path, work: Path) -> Callable[[], Judge]:
    """Makes judges for an empty library that hear no clip twice, so that many crawls are cheap."""
    clips, start = heard_clips(data, work), judge_without(work)
    stored = zip(clips["path"], map(str, clips["prints"]), strict=True)
    _heard.update((data / path, Prints.model_validate_json(text)) for path, text in stored)

    class Remembering(Judge):
        def hear(self, wave: Floats) -> Verdict | None:
            """With one crawler, the wave is the clip that was served last. It reads no embedding or odds."""
            if not _served:  # it is being warmed up
                return None
            if (path := _served.pop()) not in _heard and (verdict := super().hear(wave)):
                _heard[path] = verdict.prints
            prints = _heard.get(path)
            return Verdict(np.zeros(0, np.float32), {}, prints, self.rate(prints)) if prints else None

    def fresh() -> Judge:
        _served.clear()
        return Remembering(start.familiar, start.namer)

    return fresh


class Sceneless(Expedition):
    """Kept clips are not analysed: no figure depends on that, and the detector knows the ten classes."""

    def analyse(self, path: Path) -> None:
        pass

    def embed(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in texts if text not in _embedded]:
            _embedded.update(zip(new, super().embed(new), strict=True))
        return np.stack([_embedded[text] for text in texts])
