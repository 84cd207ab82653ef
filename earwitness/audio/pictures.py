"""A spectrogram for the eye, with its saliency: a byte for each cell, in columns of any length.

A picture is (column, row), with the spectrum's ROWS first and then the saliency's BANDS. Both run from 40 Hz
to 8 kHz on the saliency map's scale, so one lies over the other.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from earwitness.audio.decoding import read_blocks
from earwitness.audio.saliency import BANDS, CONTEXT, saliency_of
from earwitness.audio.seeking import probe, read_mono
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP, Floats

Picture = NDArray[np.uint8]
ROWS = 6 * BANDS
WINDOW, LONGEST_HOP = 640, 400  # samples at 16 kHz; 40 ms resolves a low voice's harmonics
SPACING = RATE // WINDOW  # hertz between bins
FLOOR, DB_PER_BYTE = -150, 0.625  # so a byte reaches from below 24-bit noise to above full scale
SALIENT = np.array([4, 0.15], np.float32)  # conspicuity and surprise; set by eye, so that onsets glow
MARGIN = CONTEXT * STEP  # samples on each side of a wave that is drawn
PIECE = 60 * RATE  # samples that a survey draws at once


def _filters() -> Floats:
    """(bin, row). Wider rows gather more, which keeps pink noise about level."""
    edges, hertz = np.geomspace(240, 8220, ROWS + 1) - 200, np.arange(WINDOW // 2 + 1)[:, None] * SPACING
    centres, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    triangles = np.maximum(0, 1 - abs(hertz - centres) / np.maximum(widths, SPACING))
    return np.asarray(triangles / triangles.sum(axis=0) * widths / SPACING, np.float32)


FILTERS = _filters()
POWERS = (10 ** ((FLOOR + DB_PER_BYTE * np.arange(256)) / 10)).astype(np.float32)  # by byte


def draw(path: Path, first: int, count: int, column: int, channel: int | None = None) -> Picture:
    """`count` columns of `column` samples, from the `first`. They must start and end on a step."""
    start, end = first * column - MARGIN, (first + count) * column + MARGIN
    wave = read_mono(path, max(0, start) / RATE, end / RATE, channel)
    return _drawn(wave, MARGIN + min(0, start), count, column)


def survey(path: Path, column: int, channel: int | None = None) -> Iterator[Picture]:
    """The whole recording, piece by piece."""
    waiting, lead = list[Floats](), 0
    for block in chain(read_blocks(path, channel=channel), [None]):
        waiting += [] if block is None else [block]
        while (ahead := sum(map(len, waiting)) - lead) > (0 if block is None else PIECE + MARGIN):
            wave = np.concatenate(waiting)
            yield _drawn(wave[: lead + PIECE + MARGIN], lead, -(-min(ahead, PIECE) // column), column)
            waiting, lead = [wave[lead + PIECE - MARGIN :]], MARGIN


def sketch(path: Path, times: Iterable[float], channel: int | None = None) -> Picture:
    """A column from a moment at each time. It misses what lies between them, and has no saliency."""
    powers = []
    for wave, rate in probe(path, times, channel):
        size = rate // SPACING
        frames = sliding_window_view(np.pad(wave, (0, max(0, size - len(wave)))), size)[:: size // 2]
        powers.append(_power(frames[-2:]).mean(axis=0))
    return np.pad(_bytes(np.reshape(powers, (-1, ROWS))), ((0, 0), (0, BANDS)))


def pooled(picture: Picture, count: int) -> Picture:
    """Each `count` columns as one: their mean power, and the root mean square of their saliency."""
    groups = np.pad(picture, ((0, -len(picture) % count), (0, 0)), "edge").reshape(-1, count, ROWS + BANDS)
    saliency = np.sqrt(np.square(groups[..., ROWS:], dtype=np.float32).mean(axis=1))
    return np.hstack([_bytes(POWERS[groups[..., :ROWS]].mean(axis=1)), saliency.astype(np.uint8)])


def _drawn(wave: Floats, lead: int, count: int, column: int) -> Picture:
    """The columns start `lead` samples into the wave. Those past its end are empty."""
    hop = min(column, LONGEST_HOP)
    padded = np.pad(wave, (WINDOW, WINDOW + max(0, lead + count * column - len(wave))))
    frames = sliding_window_view(padded, WINDOW)[lead + (WINDOW + hop) // 2 :: hop][: count * column // hop]
    levels = _bytes(_power(frames).reshape(count, -1, ROWS).mean(axis=1))
    (audio := Track(STEP)).append(np.pad(wave, (0, max(0, 2 * STEP - len(wave)))))
    maps = saliency_of(audio).read(lead // STEP, (lead + count * column + STEP - 1) // STEP)
    steps = (maps / SALIENT[:, None]).mean(axis=1).clip(0, 1) * 255
    saliency = steps.repeat(max(1, STEP // column), axis=0).reshape(count, -1, BANDS).max(axis=1)
    return np.hstack([levels, saliency.astype(np.uint8)])


def _power(frames: Floats) -> Floats:
    """(frame, sample) to (frame, row). A frame lasts as long as the WINDOW, at any rate."""
    size = frames.shape[1]
    window = (np.hanning(size) * 4 / size).astype(np.float32)
    spectra = rfft((frames - frames.mean(axis=1, keepdims=True)) * window)[:, : len(FILTERS)]
    return np.asarray(np.square(abs(spectra)) @ FILTERS[: spectra.shape[1]])


def _bytes(power: Floats) -> Picture:
    return np.asarray(((10 * np.log10(power + 1e-20) - FLOOR) / DB_PER_BYTE).round().clip(0, 255), np.uint8)
