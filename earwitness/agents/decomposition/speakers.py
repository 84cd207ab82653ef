"""Diarisation: who speaks when, from the voice vectors."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from earwitness.audio.spans import cut, flags_of, join, shift, spans_of, total
from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats, Ints, Span

# Chosen on the validation scenes, for diarisation error and the count of speakers.
PIECE = 10  # steps of speech to an embedding
SAME_PIECES = 0.45  # the mean cosine at which groups of pieces are one voice
SURELY_SAME = 0.8  # the likeness at which two such groups, each summed, are one voice
SAME_VOICE = 0.63  # and at which they are, once their turns are known
NOISY = 30  # steps of speech whose sum is as much noise as voice
FAIR = 3  # times another's speech; each factor of e beyond this raises their likeness by MINOR
MINOR = 0.25
LEAST_SPEECH = 11  # steps; a voice with less is given to the others
TWO_AT_ONCE = 0.04  # the share of speech in overlaps, from which there must be two speakers
SWITCH = 0.9  # what a change of speaker must gain, in steps that fit the new one perfectly
GROUP = 500  # pieces clustered at a time, since clustering costs their square
LONGEST_RUN = 3000  # steps followed at a time

Likeness = Callable[[Floats, Floats], Floats]  # of one tally to each of several


def diarise(
    voices: Track, speech: list[Span], overlaps: list[Span], count: int | None = None
) -> list[list[Span]]:
    """The spans of each speaker. Where two speak at once, both hold the span.

    With a `count` there are that many, unless no more can be told apart.
    """
    if not speech:
        return []
    mixed = flags_of(overlaps, voices.steps)
    fewest = count or (2 if total(overlaps) >= max(PIECE // 2, TWO_AT_ONCE * total(speech)) else 1)

    def alone(spans: list[Span]) -> list[Span]:
        return [part for a, b in spans for part in shift(spans_of(~mixed[a:b]), a)] or spans

    pieces = [piece for span in alone(speech) for piece in _cut(span, PIECE)]
    groups = (pieces[at : at + GROUP] for at in range(0, len(pieces), GROUP))
    spare = 2 * fewest - 1  # some will turn out to be no voices
    tallies = np.concatenate([_voices_in(voices, group, spare) for group in groups])
    tallies = _merge(tallies, _alike, SURELY_SAME, spare)
    runs = [run for span in speech for run in _cut(span, LONGEST_RUN)]
    while True:
        turns = _follow(voices, runs, _unit(tallies[:, 1:]))
        least = max(1, min(LEAST_SPEECH, sorted(map(total, turns))[-min(fewest, len(turns))]))
        tallies = np.stack([_tally(voices, alone(spans)) for spans in turns if total(spans) >= least])
        if len(tallies) == len(turns):
            for measure in [_harmless] if count else [_alike, _alike_or_minor]:
                tallies = _merge(tallies, measure, -np.inf if count else SAME_VOICE, fewest)
        if len(tallies) == len(turns):
            return _add_overlaps(turns, overlaps)


def _cut(span: Span, length: int) -> list[Span]:
    return cut(span, round((span[1] - span[0]) / length))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return unit


def _tally(voices: Track, spans: list[Span]) -> Floats:
    """The count of steps, then the sum of their vectors. Tallies of one voice simply add up."""
    return np.insert(np.sum([voices.read(*span).sum(axis=0) for span in spans], axis=0), 0, total(spans))


def _voices_in(voices: Track, pieces: list[Span], fewest: int) -> Floats:
    tallies = np.stack([_tally(voices, [piece]) for piece in pieces])
    if len(tallies) <= fewest:
        return tallies
    tree = linkage(_unit(tallies[:, 1:]) + 1e-9, "average", "cosine")
    groups = fcluster(tree, max(fewest, 1 + (tree[:, 2] > 1 - SAME_PIECES).sum()), "maxclust")
    summed = np.stack([tallies[groups == group].sum(axis=0) for group in np.unique(groups)])
    return _merge(summed, _alike, SURELY_SAME, fewest)


def _merge(tallies: Floats, measure: Likeness, same: float, fewest: int) -> Floats:
    """Add up the two most alike, again and again."""
    tallies, alive = tallies.copy(), np.ones(len(tallies), bool)
    likeness = np.stack([measure(one, tallies) for one in tallies])
    np.fill_diagonal(likeness, -np.inf)
    while alive.sum() > fewest and likeness.max() > same:
        kept, gone = np.unravel_index(likeness.argmax(), likeness.shape)
        tallies[kept] += tallies[gone]
        alive[gone] = False
        likeness[kept] = likeness[:, kept] = np.where(alive, measure(tallies[kept], tallies), -np.inf)
        likeness[gone] = likeness[:, gone] = likeness[kept, kept] = -np.inf
    return tallies[alive]


def _alike(one: Floats, others: Floats) -> Floats:
    """The cosine, raised for a short tally's noise."""
    noise = (1 + NOISY / (one[0] + PIECE)) * (1 + NOISY / (others[:, 0] + PIECE))
    return np.asarray(_unit(others[:, 1:]) @ _unit(one[1:]) * np.sqrt(noise))


def _alike_or_minor(one: Floats, others: Floats) -> Floats:
    """Whoever talks much sounds odd now and then, which makes no new speaker."""
    minor = (np.abs(np.log(one[0] / others[:, 0])) - np.log(FAIR)).clip(0)
    return np.asarray(_alike(one, others) + MINOR * minor)


def _harmless(one: Floats, others: Floats) -> Floats:
    """Where some must merge, a wrong merge costs more the more speech it touches."""
    steps = one[0] * others[:, 0] / (one[0] + others[:, 0])
    return np.asarray((_unit(others[:, 1:]) @ _unit(one[1:]) - 1) * np.sqrt(steps))


def _follow(voices: Track, runs: list[Span], centres: Floats) -> list[list[Span]]:
    turns: list[list[Span]] = [[] for _ in centres]
    for start, end in runs:
        vectors = voices.read(start, end)
        path = _best_path(vectors @ centres.T / (np.linalg.norm(vectors, axis=1).mean() + 1e-12))
        for speaker in np.unique(path):
            turns[speaker] += [(start + first, start + last) for first, last in spans_of(path == speaker)]
    return turns


def _best_path(fit: Floats) -> Ints:
    """Viterbi over (step, speaker), with one cost for any change."""
    best = fit.copy()
    for step in range(1, len(fit)):
        best[step] += np.maximum(best[step - 1], best[step - 1].max() - SWITCH)
    path: Ints = best.argmax(axis=1)
    for step in range(len(fit) - 2, -1, -1):
        if best[step, path[step + 1]] >= best[step, path[step]] - SWITCH:
            path[step] = path[step + 1]
    return path


def _add_overlaps(turns: list[list[Span]], overlaps: list[Span]) -> list[list[Span]]:
    """The two voices in an overlap are taken to be the two that speak nearest to it."""
    edges = [np.array(spans).T for spans in turns]
    shares: list[list[Span]] = [[] for _ in turns]
    for start, end in overlaps:
        gaps = [np.maximum(starts - end, start - ends).min() for starts, ends in edges]
        for speaker in np.argsort(gaps)[:2]:
            shares[speaker].append((start, end))
    return [join(own + extra) for own, extra in zip(turns, shares, strict=True)]
