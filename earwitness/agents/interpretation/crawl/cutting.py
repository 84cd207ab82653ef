"""Cut a long find into clips that each hold one thing."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from earwitness.audio.audibility import audible_spans
from earwitness.audio.levels import decibels
from earwitness.audio.saliency import BANDS, in_bands
from earwitness.audio.spectra import power_in
from earwitness.audio.tracks import Track
from earwitness.audio.units import FRAMES_PER_STEP, Floats, Span

LONGEST, SHORTEST = 150, 20  # steps of a clip, and between two cuts
CONTEXT = 20  # steps before and after a cut that are compared
RANGE = 1e-4  # of the loudest band's power nearby; what is fainter makes no change
CHANGE_DB = 6  # in the mean over the bands. Of ESC-50's training clips end to end, cuts are then 90% pure


def coherent_spans(audio: Track) -> list[Span]:
    """Cuts fall in silence, where the spectrum changes and, if a clip is still too long, in its lulls."""
    if not (audible := audible_spans(audio)) or audio.steps <= LONGEST:
        return [(0, audio.steps)] * bool(audible)
    blocks = (in_bands(power_in(audio, span)).reshape(-1, FRAMES_PER_STEP, BANDS) for span in audio.blocks())
    power = np.concatenate([block.mean(axis=1) for block in blocks])  # (step, band)
    spans, levels = [], uniform_filter1d(power.sum(axis=1), 3)
    for start, end in audible:
        for span in pairwise([start, *(start + at for at in _changes(power[start:end])), end]):
            spans += _at_lulls(span, levels)
    return spans


def _changes(power: Floats) -> list[int]:
    if len(power) <= 2 * CONTEXT:
        return []
    means = np.lib.stride_tricks.sliding_window_view(power, CONTEXT, axis=0).mean(axis=-1)
    before, after = means[:-CONTEXT], means[CONTEXT:]
    floor = RANGE * np.maximum(before, after).max(axis=1, keepdims=True)
    change = np.abs(decibels(before + floor) - decibels(after + floor)).mean(axis=1)
    return [int(at) + CONTEXT for at in find_peaks(change, CHANGE_DB, distance=SHORTEST)[0]]


def _at_lulls(span: Span, levels: Floats) -> list[Span]:
    (start, end), spans = span, []
    while end - start > LONGEST:
        first = start + LONGEST // 3
        lull = first + int(levels[first : min(start + LONGEST, end - LONGEST // 3)].argmin())
        spans.append((start, start := lull))
    return [*spans, (start, end)]
