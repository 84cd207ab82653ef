"""What plays in the music, how fast and in which key."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from earwitness.agents.understanding.opinions import Opinions
from earwitness.agents.understanding.traits.estimates import consensus, estimate, likeliest, present
from earwitness.audio.music import SHORTEST, key, tempo
from earwitness.audio.spans import cut, spread, total
from earwitness.audio.spectra import masked
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEP, Floats, Span
from earwitness.models.classes import BASS, FAMILIES, INSTRUMENTS, SINGING, TRAITS
from earwitness.ontology.concepts import Ontology
from earwitness.scene.nodes import Estimate, Estimates, Source
from earwitness.scene.stems import layer_for_ear, layer_masks

EXCERPT = 300  # steps
MOST_EXCERPTS = 6  # of one event
PHRASE = 80  # steps over which an instrument's scores are averaged
# Set by judgement.
PLAYS, TRACE = 0.5, 0.05  # the odds from which an instrument is named, and counts towards its family
# The odds of singing above and below which the music is said to have vocals or none.
SUNG, UNSUNG = 0.6, 0.2
TAGGED, TAGGED_STEPS = 3, 100  # excerpts that a tagger hears, and their length
NOTICED = 0.1  # added to the sum of its scores for genres or moods, which are low even when right


def pulse_and_key(source: Source, audio: Track, layers: Track) -> tuple[Estimates, dict[str, Estimates]]:
    """For the source and for each event. Where pieces differ, the source has none."""
    votes: dict[str, list[tuple[Estimate | None, Estimate | None, int]]] = {}
    for event in source.events:
        votes[event.id] = []
        for span in _excerpts([event.span], EXCERPT, MOST_EXCERPTS):
            if total([span]) * STEP >= SHORTEST:
                wave = masked(audio, span, layer_masks(layers, span)["music"])
                beats, sure = tempo(wave)
                votes[event.id].append((estimate(round(beats), sure), estimate(*key(wave)), total([span])))

    def agreed(rows: Sequence[tuple[Estimate | None, Estimate | None, int]]) -> Estimates:
        return present(tempo=consensus((a, n) for a, _, n in rows), key=consensus((b, n) for _, b, n in rows))

    return agreed([row for rows in votes.values() for row in rows]), {
        id: agreed(rows) for id, rows in votes.items()
    }


def playing(spans: Sequence[Span], traits: Track) -> dict[str, float]:
    """The odds of singing and of each instrument. The upper quartile looks past its rests."""
    phrases = [piece for span in spans for piece in cut(span, round(total([span]) / PHRASE))]
    scores = np.percentile([traits.read(*span).mean(axis=0) for span in phrases], 75, axis=0)
    return {name: float(expit(scores[TRAITS.index(name)])) for name in (SINGING, *INSTRUMENTS)}


def line_up(heard: Mapping[str, float], tags: Mapping[str, float]) -> Estimates:
    """The tagger's word adds to the portrayer's. Its silence means little: AudioSet's labels are sparse."""
    odds = {name: _either([own, tags.get(name, 0)]) for name, own in heard.items()}
    sung = odds.pop(SINGING)
    for family, members in FAMILIES.items():
        if family == BASS or all(odds[member] < PLAYS for member in members):
            odds[family] = _either([own for own in map(odds.pop, members) if own >= TRACE])
    found = (estimate(name, odds[name], PLAYS) for name in sorted(odds, key=lambda name: -odds[name]))
    vocals = estimate("vocal", sung, SUNG) or estimate("instrumental", 1 - sung, 1 - UNSUNG)
    return present(instruments=[one for one in found if one], vocals=vocals)


def _either(odds: Sequence[float]) -> float:
    return 1 - math.prod(1 - own for own in odds)


def tag(source: Source, audio: Track, layers: Track, opinions: Opinions) -> dict[str, float]:
    waves: list[Floats] = [
        layer_for_ear(audio, layers, "music", s) for s in _excerpts(source.spans, TAGGED_STEPS, TAGGED)
    ]
    return opinions.scores(np.concatenate(waves))


def sort_of(branch: str, tags: Mapping[str, float], ontology: Ontology) -> Estimate | None:
    """The likeliest concept directly under the branch, with the scores of those under it."""
    scores: dict[str, float] = {}
    for label, score in tags.items():
        if branch in (lineage := ontology.lineage(label))[1:]:
            sort = lineage[lineage.index(branch) - 1]
            scores[sort] = max(score, scores.get(sort, 0))
    whole = NOTICED + sum(sorted(scores.values())[-2:])
    return likeliest({sort: score / whole for sort, score in scores.items()})


def _excerpts(spans: Sequence[Span], length: int, most: int) -> list[Span]:
    pieces = [piece for span in spans for piece in cut(span, -(-total([span]) // length))]
    return spread(pieces, most)
