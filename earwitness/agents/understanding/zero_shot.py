"""Recognise what a user listens for, although no network was trained on it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from earwitness.agents.understanding.verdicts import stem_of
from earwitness.agents.understanding.wishes import Profile, Wish
from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats
from earwitness.models.classes import NOTHING, QUALITIES, SOUNDS
from earwitness.models.full.clap import Clap
from earwitness.models.likeness import Likeness
from earwitness.scene.bouts import Heard

# All set by judgement. The bar is in deviations of the bank's resemblance: on validation clips,
# three quarters of the sounds that were meant reach it, and an eighth of the others.
SLOPE, BAR = 3, 1.3  # turn a resemblance into odds against "none of these"
FAMILIAR = 1.6  # how far a sure name for the sound raises that bar
CLAP_WEIGHT = 0.75
HOLDS, HOLDS_SLOPE = 0.4, 12  # the estimate from which a quality holds


def standing_out(embedding: Floats, profiles: Sequence[Profile], likeness: Likeness) -> Floats:
    """How much more like each profile the sound is than others are, since some fit a great many."""
    [own] = likeness.resemblance(embedding[None], np.stack([profile.values for profile in profiles]))
    means, spreads = np.transpose([profile.usual for profile in profiles])
    return np.asarray((own - means) / spreads)


def recognise(
    heard: Heard, audio: Track, wishes: Sequence[Wish], likeness: Likeness, clap: Clap | None
) -> Heard:
    """The wishes compete with each other, and with the sound being none of them."""
    profiles = [wish.profile for wish in wishes if wish.profile]
    bar = BAR + FAMILIAR * heard.sure**2 * (heard.name in SOUNDS)
    odds = softmax(np.append(SLOPE * (standing_out(heard.embedding, profiles, likeness) - bar), 0))[:-1]
    if clap:
        odds += CLAP_WEIGHT * (_by_clap(stem_of(heard.bout, audio), wishes, clap) - odds)
    there = 1 - heard.odds.get(NOTHING, 0)
    return heard.giving_way(
        {wish.concepts[0]: there * float(own) for wish, own in zip(wishes, odds, strict=True)}
    )


def has_qualities(embedding: Floats, terms: Sequence[str], likeness: Likeness) -> float:
    """The geometric mean of the odds for each."""
    estimates = likeness.qualities(embedding)[[QUALITIES.index(term) for term in terms]]
    return float(np.exp(np.log(expit(HOLDS_SLOPE * (estimates - HOLDS))).mean()))


def _by_clap(stem: Floats, wishes: Sequence[Wish], clap: Clap) -> Floats:
    """Among the wishes alone one would always win, so the trained sounds stand for "none of these"."""
    rivals = [name.split(",")[0].lower() for name in SOUNDS]
    return np.asarray(softmax(clap.logits(stem, [wish.words for wish in wishes] + rivals))[: len(wishes)])
