"""Weigh raters' answers by their trust, and their trust by their agreement: one-coin Dawid-Skene, by EM."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.library.ratings import Vote
from earwitness.scene.nodes import Node

# All set by judgement.
TRUST = 0.9  # the share of a new rater's answers that are taken to be right
EVIDENCE = 5  # answers that this, or a stated trust, counts for
CHOICES = 10  # names that a rater may mix up: far fewer than the ontology has, as errors are not random
SETTLED = 0.7  # the odds from which an answer stands. One new rater's do, and two who differ do not
STEPS, STILL = 100, 1e-4  # of EM at most, and the change in trust at which it ends


class Verdict(Node):
    label: str | None = None  # the likeliest answer
    odds: float = 0
    answers: int = 0  # without those who cannot tell
    settled: bool = False


class Rater(Node):
    name: str
    answers: int
    shared: int  # those on clips that another has answered too
    agreement: float | None  # the share of others' answers on those clips that are the same
    trust: float
    stated: float | None  # the trust that they start from, if it is not the usual


@dataclass(frozen=True)
class Weighed:
    verdicts: dict[str, Verdict]  # by clip
    raters: list[Rater]

    @property
    def settled(self) -> dict[str, str]:
        """The labels that stand, by clip."""
        return {clip: one.label for clip, one in self.verdicts.items() if one.settled and one.label}


def weigh(votes: Sequence[Vote], stated: Mapping[str, float]) -> Weighed:
    """An answer that nobody else has checked says nothing of its rater, so one person alone stays trusted."""
    votes = [vote for vote in votes if vote.label]
    names = {name: at for at, name in enumerate(sorted({*stated, *(vote.rater for vote in votes)}))}
    sizes, options = Counter(vote.clip for vote in votes), Counter((vote.clip, vote.label) for vote in votes)
    clips, places = ({key: at for at, key in enumerate(keys)} for keys in (sizes, options))
    rater = np.array([names[vote.rater] for vote in votes], int)
    option = np.array([places[vote.clip, vote.label] for vote in votes], int)
    clip = np.array([clips[id] for id, _ in options], int)  # of each option
    others = np.array([sizes[vote.clip] - 1 for vote in votes], int)

    def by_rater(values: np.ndarray) -> np.ndarray:
        return np.bincount(rater, values, len(names))

    trust = prior = np.array([stated.get(name, TRUST) for name in names])
    for _ in range(STEPS):
        odds = _odds(np.bincount(option, np.log(trust / (1 - trust) * (CHOICES - 1))[rater]), clip)
        right, checked = by_rater(odds[option] * (others > 0)), by_rater(others > 0)
        trust, former = (right + EVIDENCE * prior) / (checked + EVIDENCE), trust
        if np.allclose(trust, former, atol=STILL):
            break
    best = defaultdict[str, tuple[float, str | None]](lambda: (-1, None))
    for (id, label), own in zip(options, odds.round(3).tolist(), strict=True):
        best[id] = max(best[id], (own, label), key=lambda pair: pair[0])
    verdicts = {
        id: Verdict(label=label, odds=own, answers=sizes[id], settled=own >= SETTLED)
        for id, (own, label) in best.items()
    }
    same, pairs = by_rater(np.bincount(option)[option] - 1), by_rater(others)
    raters = [
        Rater(
            name=name,
            answers=int((rater == at).sum()),
            shared=int(checked[at]),
            agreement=round(same[at] / pairs[at], 3) if pairs[at] else None,
            trust=round(trust[at], 3),
            stated=stated.get(name),
        )
        for name, at in names.items()
    ]
    return Weighed(verdicts, raters)


def _odds(scores: np.ndarray, clip: np.ndarray) -> np.ndarray:
    """Of each option, from its log evidence. A choice that nobody gave has none, and may be right."""
    counts = np.bincount(clip)
    np.maximum.at(top := np.zeros(len(counts)), clip, scores)
    weights = np.exp(scores - top[clip])
    return np.asarray(
        weights / (np.bincount(clip, weights) + (CHOICES - counts).clip(1) * np.exp(-top))[clip]
    )
