"""The path model: a contextual bandit (LinUCB, Li et al. 2010) that chooses a step from its metadata."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from earwitness.agents.interpretation.crawl.trail import Trail
from earwitness.audio.units import Floats
from earwitness.library.plans import Step
from earwitness.models.text import TEXT_WIDTH

HASHED = 256
WIDTH = TEXT_WIDTH + HASHED + 3  # then: nearness to the names, the reward of the clips that led here, and 1
MOST_WORDS, BATCH = 32, 128  # of a step, and that are embedded at a time
# These were chosen on the titles of ESC-50's training clips, with eight familiar classes cast as novel and
# simulated scores. Halving or doubling one changes the yield there by about a tenth at most.
TEXT, TOKENS, OTHERS = 0.3, 0.15, 0.3  # the prior's deviations of the weights of those three parts
NEARNESS, NEAR = 0.7, 0.7  # the prior's weight of the cosine with the nearest name, and the usual cosine
INHERITED, USUAL, NOISE = 0.5, 0.3, 0.3  # its next two weights, and the deviation that no metadata explains
ORIGIN = 0.4  # the size of the token of an author or a list, against all of a step's words
DARING = 0.5  # deviations by which a step is taken to be better than predicted
SHARPNESS = 4  # the power of a score that is the reward, as familiar sounds spread from 0 to 1


class Policy:
    """At first it prefers words that are far from the `names` or, if those are `wanted`, near to them.

    Every step's variance is kept up to date, so that a choice and a reward each cost one pass over them.
    """

    def __init__(
        self,
        trail: Trail,
        embed: Callable[[Sequence[str]], Floats],
        names: Sequence[str],
        wanted: bool = False,
    ) -> None:
        self.trail, self.embed, self.names = trail, embed, embed(names)
        self.weights = np.zeros(WIDTH, np.float32)
        self.weights[-3:] = NEARNESS if wanted else -NEARNESS, INHERITED, USUAL
        deviations = np.repeat([TEXT, TOKENS, OTHERS], [TEXT_WIDTH, HASHED, 3])
        self.covariance = np.diag(deviations**2).astype(np.float32)
        self.meanings: dict[str, Floats] = {}
        self.clips, self.degrees = 0, Counter[str]()  # how many clips there are, and how many have each word
        self.rows: dict[str, int] = {}
        self.features, self.variances = np.zeros((0, WIDTH), np.float32), np.zeros(0, np.float32)
        for key, step in trail.steps.items():  # of a crawl that goes on
            if step.reward is not None:
                self.learn(key, step.reward)

    def choose(self, keys: Sequence[str]) -> str:
        """A query or a tag is worth what a clip would be that had only its words."""
        self._catch_up()
        hopes = self.features @ self.weights + DARING * np.sqrt(self.variances.clip(0))
        return keys[int(hopes[[self.rows[key] for key in keys]].argmax())]

    def learn(self, key: str, score: float) -> None:
        self._catch_up()
        row = self.features[self.rows[key]]
        spread = self.covariance @ row
        variance = row @ spread + NOISE**2
        self.weights += spread * (score**SHARPNESS - row @ self.weights) / variance
        self.covariance -= np.outer(spread, spread / variance)
        self.variances -= (self.features @ spread) ** 2 / variance

    def _catch_up(self) -> None:
        if len(self.rows) == len(self.trail.steps):
            return
        new = [(step, _words(step)) for step in islice(self.trail.steps.values(), len(self.rows), None)]
        for step, words in new:
            self.rows[step.key] = len(self.rows)
            if step.kind == "clip":
                self.clips += 1
                self.degrees.update(words)
        strange = sorted({word for _, words in new for word in words}.difference(self.meanings))
        for batch in (strange[at : at + BATCH] for at in range(0, len(strange), BATCH)):
            self.meanings.update(zip(batch, self.embed(batch), strict=True))
        rows = np.stack([self._describe(step, words) for step, words in new])
        self.features = np.concatenate([self.features, rows])
        self.variances = np.append(self.variances, ((rows @ self.covariance) * rows).sum(axis=1))

    def _describe(self, step: Step, words: list[str]) -> Floats:
        """A word counts for less, the more clips have it."""
        row, meanings = np.zeros(WIDTH, np.float32), np.stack([self.meanings[word] for word in words])
        rarities = np.log([(self.clips + 20) / (self.degrees[word] + 1) for word in words])
        row[:TEXT_WIDTH] = (meaning := rarities @ meanings) / np.linalg.norm(meaning)
        lists = [one for one in (step, *self.trail.around(step.key)) if one.kind == "related"]
        origins = [one.key for one in lists] + ([f"by {step.listing.credit.author}"] if step.listing else [])
        sizes = [*rarities / np.linalg.norm(rarities), *[ORIGIN] * len(origins)]
        for token, size in zip((*words, *origins), sizes, strict=True):
            code = zlib.crc32(token.encode())
            row[TEXT_WIDTH + code % HASHED] += size if code >> 31 else -size
        led_here = (self.trail.steps[one.model_copy(update={"kind": "clip"}).key] for one in lists)
        gains = [
            one.reward**SHARPNESS - USUAL for one in led_here if one.reward is not None and one is not step
        ]
        row[-3:] = (meanings @ self.names.T).max() - NEAR, np.mean(gains or 0), 1
        return row


def _words(step: Step) -> list[str]:
    said = [*step.listing.credit.tags, step.listing.credit.title] if step.listing else [step.words]
    words = re.findall(r"[^\W\d_]{3,40}", " ".join(said).casefold())
    return list(dict.fromkeys(words))[:MOST_WORDS] or ["sound"]
