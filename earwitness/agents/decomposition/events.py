"""Turn the detector's scores into events."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from earwitness.audio.spans import flags_of, join, spans_of, total, widen
from earwitness.audio.units import Floats, Span
from earwitness.models.classes import ANY_SOUND, MUSIC, SOUNDS, SPEECH, confidence
from earwitness.scene.nodes import Kind


@dataclass(frozen=True)
class Rule:
    """An event lasts while the smoothed score is above `hold`, and counts if it is surer than `least`."""

    least: float
    hold: float
    smoothing: int  # steps
    bridge: int  # steps; a gap no longer than this does not end an event
    shortest: int  # steps

    def spans(self, scores: Floats) -> list[Span]:
        return [
            (start, end)
            for start, end in spans_of(uniform_filter1d(scores, self.smoothing) > self.hold, self.bridge)
            if end - start >= min(self.shortest, len(scores)) and confidence(scores[start:end]) > self.least
        ]


# Chosen on the validation scenes, for F1 and diarisation error.
SPEECH_RULE = Rule(least=0.7, hold=0.35, smoothing=1, bridge=4, shortest=3)
OVERLAP_RULE = Rule(least=0.5, hold=0.25, smoothing=3, bridge=3, shortest=3)
MUSIC_RULE = Rule(least=0.6, hold=0.3, smoothing=11, bridge=15, shortest=15)
SOUND_RULE = Rule(least=0.2, hold=0.1, smoothing=3, bridge=7, shortest=2)
TAUGHT_RULE = Rule(least=0.5, hold=0.3, smoothing=1, bridge=7, shortest=2)  # by judgement
PLAIN_SPEECH = 0.7  # of a turn's highest score; a turn starts a step before that, and ends a step after
SOUNDING = 0.15  # the score for anything at all that trims a taught sound, whose own times are coarse
COVERED = 0.7  # of its time; an event this far under a stronger one is probably a second name for it
STANDS_ALONE = 0.7  # the confidence at which it is kept all the same
SURE_OF_A_SOUND = 0.8  # lower values add unknown sources, and name no more sounds rightly
SHORTEST = 10  # steps of a sound that no event explains
TAIL = 3  # steps beside an event that still belong to it
FAIR_GUESS = 0.2  # the mean score at which such a sound goes to its likeliest class


def find_events(
    scores: Mapping[str, Floats], taught: Mapping[str, Floats], kinds: Collection[Kind], quick: bool
) -> dict[str, list[Span]]:
    """The spans of speech, music and each sound. What a taught sound is mistaken for gives way."""
    found = {SPEECH: SPEECH_RULE.spans(scores[SPEECH])} if "speech" in kinds else {}
    others = {MUSIC: MUSIC_RULE.spans(scores[MUSIC])}
    if "sound" in kinds:
        sounds = sound_events(scores)
        others |= with_leftovers(sounds, scores) if quick else sounds
    sounding = np.maximum.reduce([scores[output] for output in (ANY_SOUND, MUSIC, SPEECH)]) > SOUNDING
    known = {label: TAUGHT_RULE.spans(own * sounding) for label, own in taught.items()}
    taken = flags_of((span for spans in known.values() for span in spans), len(sounding))
    found |= {name: [s for s in spans if taken[slice(*s)].mean() < COVERED] for name, spans in others.items()}
    found |= {label: join(spans + found.get(label, [])) for label, spans in known.items()}
    return {name: spans for name, spans in found.items() if spans}


def trimmed(turns: list[Span], speech: Floats) -> list[Span]:
    """Without their doubtful ends, which the least noise would move."""
    scores = (speech[slice(*turn)] for turn in turns)
    plain = (np.flatnonzero(own >= PLAIN_SPEECH * own.max()).tolist() for own in scores)
    pairs = zip(turns, plain, strict=True)
    return [(start + max(0, at[0] - 1), min(end, start + at[-1] + 2)) for (start, end), at in pairs]


def sound_events(scores: Mapping[str, Floats]) -> dict[str, list[Span]]:
    """The spans of each sound that is heard, in order of first appearance."""
    candidates = []
    for sound in SOUNDS:
        own = scores[sound]
        candidates += [(confidence(own[slice(*span)]), sound, span) for span in SOUND_RULE.spans(own)]
    kept, taken = [], np.zeros(len(own), bool)
    candidates.sort(key=lambda candidate: -candidate[0] * total([candidate[2]]) ** 0.5)  # length is evidence
    for sure, sound, span in candidates:
        if sure >= STANDS_ALONE or taken[slice(*span)].mean() < COVERED:
            kept.append((span, sound))
            taken[slice(*span)] = True
    found = defaultdict(list)
    for span, sound in sorted(kept):
        found[sound].append(span)
    return found


def with_leftovers(events: dict[str, list[Span]], scores: Mapping[str, Floats]) -> dict[str, list[Span]]:
    """For the quick pass. Scores too low to show a sound step by step may still agree over its whole span."""
    sounding = scores[ANY_SOUND] > SURE_OF_A_SOUND
    explained = widen((span for spans in events.values() for span in spans), TAIL, len(sounding))
    left = [(a, b) for a, b in spans_of(sounding & ~flags_of(explained, len(sounding))) if b - a >= SHORTEST]
    found = defaultdict(list, {sound: list(spans) for sound, spans in events.items()})
    means = [[own[slice(*span)].mean() for span in left] for own in map(scores.__getitem__, SOUNDS)]
    for span, row in zip(left, np.transpose(means), strict=True):
        found[list(SOUNDS)[row.argmax()] if row.max() > FAIR_GUESS else ANY_SOUND].append(span)
    joined = {sound: join(spans, SOUND_RULE.bridge) for sound, spans in found.items()}
    return dict(sorted(joined.items(), key=lambda pair: pair[1][0]))
