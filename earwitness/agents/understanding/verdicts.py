"""Name a bout from its stem, from the detector's scores at its times, and from what is expected there."""

import numpy as np
from scipy.special import softmax

from earwitness.audio.spans import flags_in
from earwitness.audio.spectra import masked
from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats
from earwitness.models.classes import ANY_SOUND, DETECTED, NAMES, SOUNDS
from earwitness.models.naming import StemNamer
from earwitness.scene.bouts import Bout, Expectation, Heard

# The weights of the log odds, chosen on the validation scenes.
STEM, MIXTURE, PRIOR = 1.1, 0.9, 1.0
UNNAMED = 0.03  # the detector has no say on whether a sound has a name, so it always gives these odds
QUIET_FACTOR, QUIET_POWER = 4, 2.3  # turn its doubt that there is any sound into odds for nothing
FLOOR = 2e-3  # no score rules a name out
COLUMNS = [DETECTED.index(name) for name in SOUNDS]


def stem_of(bout: Bout, audio: Track) -> Floats:
    return masked(audio, bout.patch.span, bout.patch.read())


def judge(bout: Bout, audio: Track, scores: Track, expected: list[Expectation], namer: StemNamer) -> Heard:
    from_stem, embedding = namer.hear(stem_of(bout, audio))
    logits = STEM * from_stem + MIXTURE * _from_mixture(bout, scores) + PRIOR * _prior(bout, expected)
    odds = softmax(logits)
    return Heard(bout, {}, embedding).with_odds(dict(zip(NAMES, odds.tolist(), strict=True)))


def _from_mixture(bout: Bout, scores: Track) -> Floats:
    means = scores.read(*bout.patch.span)[flags_in(bout.spans, bout.patch.span)].mean(axis=0)
    named, quiet = means[COLUMNS] + FLOOR, 1.01 - means[DETECTED.index(ANY_SOUND)]
    odds = np.append(named / named.sum(), [UNNAMED, QUIET_FACTOR * quiet**QUIET_POWER])
    return np.asarray(np.log(odds), np.float32)


def _prior(bout: Bout, expected: list[Expectation]) -> Floats:
    """A bout is no evidence for its own second try."""
    weights = np.zeros(len(NAMES), np.float32)
    for one in expected:
        if one.origin not in bout.lead.former:
            weights[NAMES.index(one.name)] = max(weights[NAMES.index(one.name)], one.weight)
    return weights
