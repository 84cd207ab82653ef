"""The scene view as one HTML file, which holds its audio and its spectrogram and needs no server."""

from base64 import b64encode
from contextlib import suppress
from itertools import count, islice
from pathlib import Path, PurePath

import numpy as np

from earwitness.errors import RecordingError
from earwitness.scene.scene import Scene
from earwitness.services.dashboard.documents import document
from earwitness.services.dashboard.listening import pieces
from earwitness.services.dashboard.tiles import SURVEYED, Spectrogram

PIECE = 20  # seconds; the page decodes only those that it is about to play
LONGEST_AUDIO, LONGEST_WITH_STEMS = 3600, 600  # seconds; either makes a file of about 30 MB
MOST_TILES = 24  # at the finest zoom. With the coarser ones they take about 4 MB


def page(scene: Scene, recording: Path | None, stems: Path | None) -> str:
    """`stems` is their folder. Without the recording, the page has neither sound nor spectrogram."""
    about, audio, tiles = scene.recording, dict[str, list[str | None]](), dict[int, list[str]]()
    with suppress(RecordingError):
        if recording:
            tiles = _tiles(Spectrogram(recording, about.id, about.duration, about.channel))
            audio = {"mix": _audio(recording, about.channel)}
    if audio and stems and about.duration <= LONGEST_WITH_STEMS:
        names = ["residue", *(source.id for source in scene.sources)]
        audio |= {name: _audio(stems / f"{name}.wav") for name in names}
    name = PurePath(about.path).name  # whoever gets the file need not learn the sender's folders
    told = scene.model_copy(update={"recording": about.model_copy(update={"path": name})})
    data = {"scene": told.model_dump(mode="json"), "piece": PIECE, "audio": audio, "tiles": tiles}
    return document("scene.html", ("base.css", "scene.css"), "standalone.js", name=name, data=data)[0]


def _audio(path: Path, channel: int | None = None) -> list[str | None]:
    kept = islice(pieces(path, PIECE, channel), LONGEST_AUDIO // PIECE)
    return [b64encode(one).decode() if one else None for one in kept]


def _tiles(spectrogram: Spectrogram) -> dict[int, list[str]]:
    """By level."""
    finest, coarsest = (next(n for n in count(1) if spectrogram.count(n) <= most) for most in (MOST_TILES, 1))
    survey = np.concatenate(list(spectrogram.survey()))

    def tile(level: int, index: int) -> str:
        png = spectrogram.drawn(level, index) if level < SURVEYED else spectrogram.cut(survey, level, index)
        return b64encode(png).decode()

    return {n: [tile(n, index) for index in range(spectrogram.count(n))] for n in range(finest, coarsest + 1)}
