"""Recordings of any length, and folders of short ones, made from the benchmark's scenes of 30 s."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from earwitness.audio.decoding import read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE

SECONDS, SHORT = 30, 2  # of a scene, and of a short file


def joined(scenes: Sequence[Path], seconds: int, path: Path) -> Path:
    """The scenes end to end, and round again if they run out."""
    waves = (read_whole(scene)[: seconds * RATE] for scene in islice(cycle(scenes), -(-seconds // SECONDS)))
    write_audio(path, waves, "pcm_s16le")
    return path


def pieces(scenes: Sequence[Path], count: int, folder: Path) -> list[Path]:
    folder.mkdir(parents=True)
    waves = (piece for scene in scenes for piece in np.split(read_whole(scene), SECONDS // SHORT))
    paths = [folder / f"{number:04}.wav" for number in range(count)]
    for path, wave in zip(paths, islice(waves, count), strict=True):
        write_audio(path, [wave], "pcm_s16le")
    return paths


def spoil(files: Sequence[Path]) -> None:
    """Four of them: emptied, cut short, overwritten with text, and with the header zeroed."""
    damages = (lambda _: b"", lambda c: c[:20001], lambda _: b"words " * 999, lambda c: bytes(64) + c[64:])
    for file, damage in zip(files[1 :: len(files) // 4], damages, strict=True):
        file.write_bytes(damage(file.read_bytes()))  # type: ignore[no-untyped-call]
