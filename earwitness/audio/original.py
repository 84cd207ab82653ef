"""A recording at its own rate and channel count. It is decoded anew for each pass, so it takes no disk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from earwitness.audio.decoding import read_channels, stream_format
from earwitness.audio.units import STEPS_PER_SECOND, Floats, Span

MARGIN = 2  # steps on each side of a block; a filter's or a window's edge effects end within them
BLOCK_SAMPLES = 2**19  # over all channels


@dataclass(frozen=True)
class Block:
    wave: Floats  # (channel, sample), with the margins
    rate: int
    second: int  # at which the block proper starts
    length: int  # samples, without the margins

    @property
    def margin(self) -> int:
        return self.rate * MARGIN // STEPS_PER_SECOND

    @property
    def reach(self) -> Span:
        """The steps that it touches, margins included. They may lie outside the recording."""
        first = self.second * STEPS_PER_SECOND
        return first - MARGIN, first + math.ceil(self.length * STEPS_PER_SECOND / self.rate) + MARGIN

    def trim(self, wave: Floats) -> Floats:
        return wave[:, self.margin : self.margin + self.length]


class Original:
    def __init__(self, path: Path, channel: int | None = None) -> None:
        self.path, self.channel = path, channel

    @cached_property
    def format(self) -> tuple[int, str]:
        """The sample rate, and FFmpeg's name for the channel layout."""
        return stream_format(self.path, self.channel)

    def blocks(self) -> Iterator[Block]:
        """Each starts on a whole second. The recording's first and last samples fill the outer margins."""
        rate, pieces = self.format[0], read_channels(self.path, *self.format, self.channel)
        held = next(pieces)
        margin, second = rate * MARGIN // STEPS_PER_SECOND, 0
        seconds = max(1, BLOCK_SAMPLES // (rate * held.shape[1]))
        waiting = [held[:1].repeat(margin, axis=0), held]
        for piece in chain(pieces, [None]):
            waiting.append(waiting[-1][-1:].repeat(margin, axis=0) if piece is None else piece)
            while (length := sum(map(len, waiting)) - 2 * margin) > (0 if piece is None else seconds * rate):
                held, length = np.concatenate(waiting), min(length, seconds * rate)
                yield Block(np.ascontiguousarray(held[: length + 2 * margin].T), rate, second, length)
                waiting, second = [held[length:]], second + seconds
