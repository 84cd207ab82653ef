"""Cut a recording's spectrogram into PNG tiles, for any zoom.

A tile has COLUMNS columns of 6.25 ms times 2 ** level. The spectrogram is on top, and its saliency below.
Fine tiles are drawn from the audio. Coarse ones come from a survey, which reads the whole recording once.
"""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from earwitness.audio import pictures
from earwitness.audio.pictures import DB_PER_BYTE, ROWS, Picture
from earwitness.audio.units import RATE

COLUMNS, FINEST = 512, 100  # of a tile; samples in a column of level 0
SURVEYED = 5  # the first level that comes from the survey. A tile below it holds at most 51 s
COARSEST = 16  # its one tile holds the longest recording
PROBES = 96  # moments from which a recording's colours are set
RANGE_DB, HEADROOM_DB = 72, 30  # that the colours span; the least by which their top lies above the median
SKETCHED = 4  # columns that share a probe; more would not be drawn within a second
LEVEL_COLOURS, SALIENCY_COLOURS = 96, 32
GLOW = (110, 255, 235)  # of saliency; the hue that the levels' colours lack


@dataclass(frozen=True)
class Spectrogram:
    path: Path
    id: str  # of its content, so that nothing is recalled of another file at that path
    duration: float
    channel: int | None

    def count(self, level: int) -> int:
        return math.ceil(self.duration * RATE / (COLUMNS * FINEST << level))

    def survey(self) -> Iterator[Picture]:
        return pictures.survey(self.path, FINEST << SURVEYED, self.channel)

    def drawn(self, level: int, index: int) -> bytes:
        return self._png(pictures.draw(self.path, index * COLUMNS, COLUMNS, FINEST << level, self.channel))

    def cut(self, survey: Picture, level: int, index: int) -> bytes:
        count = 1 << (level - SURVEYED)
        part = survey[index * COLUMNS * count :][: COLUMNS * count]
        return self._png(pictures.pooled(part, min(count, len(part))) if len(part) else part)

    def sketched(self, level: int, index: int) -> bytes:
        times = (index * COLUMNS + np.arange(0, COLUMNS, SKETCHED) + SKETCHED / 2) * (FINEST << level) / RATE
        sketch = pictures.sketch(self.path, times[times < self.duration], self.channel)
        return self._png(sketch.repeat(SKETCHED, axis=0))

    def _png(self, picture: Picture) -> bytes:
        cells = np.pad(picture, ((0, COLUMNS - len(picture)), (0, 0))).T.astype(np.float32)
        levels = (1 + (cells[:ROWS] - _top(self)) * DB_PER_BYTE / RANGE_DB).clip(0, 1) * (LEVEL_COLOURS - 1)
        saliency = LEVEL_COLOURS + cells[ROWS:] * SALIENCY_COLOURS // 256
        image = Image.fromarray(np.vstack([levels[::-1], saliency[::-1]]).astype(np.uint8))
        image.putpalette(_palette(), "RGBA")
        image.save(content := io.BytesIO(), "PNG", compress_level=3)
        return content.getvalue()


@lru_cache(256)
def _top(spectrogram: Spectrogram) -> float:
    """The level, as a byte, that gets the brightest colour. The recording's gain so does not matter."""
    times = (np.arange(PROBES) + 0.5) * spectrogram.duration / PROBES
    levels = pictures.sketch(spectrogram.path, times, spectrogram.channel)[:, :ROWS]
    least = max(float(np.median(levels)) + HEADROOM_DB / DB_PER_BYTE, RANGE_DB / DB_PER_BYTE)
    return max(float(levels.max()), least)


@cache
def _palette() -> bytes:
    """Ever lighter, from black through violet and orange to pale yellow. Then the saliency's glow."""
    stops = [(6, 6, 14), (34, 16, 74), (112, 32, 120), (196, 60, 104), (248, 136, 92), (253, 246, 190)]
    shares = np.linspace(0, 1, LEVEL_COLOURS) ** 1.25 * (len(stops) - 1)
    levels = [np.interp(shares, range(len(stops)), channel) for channel in zip(*stops, strict=True)]
    glow = [(*GLOW, alpha) for alpha in np.linspace(-30, 235, SALIENCY_COLOURS).clip(0)]
    return (
        np.vstack([np.column_stack([*levels, np.full(LEVEL_COLOURS, 255)]), glow]).astype(np.uint8).tobytes()
    )
