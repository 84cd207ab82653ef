"""Score tempo, key and instruments on rendered pieces of 20 s. What the analysis leaves out counts as wrong.

Usage: music.py SOUNDFONT [COUNT]    a font that training and validation did not use. Needs fluidsynth
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import earwitness
from earwitness.audio.encoding import write_audio
from earwitness.audio.music import TONICS
from earwitness.models.classes import BASS, FAMILIES, INSTRUMENTS
from earwitness.scene.nodes import listed
from earwitness.training.compositions import compose, render


def main(font: Path, count: int = 150) -> None:
    rng, tally = np.random.default_rng(2027), Counter[str]()
    pieces = [compose(20, rng) for _ in range(count)]
    said, played, right = Counter[str](), Counter[str](), Counter[str]()
    for piece, wave in zip(pieces, render(pieces, font), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            write_audio(path := Path(folder, "piece.flac"), [0.7 * wave / np.abs(wave).max()], "flac")
            scene = earwitness.analyze(path, models="compact", library=folder)
        found = [pair for s in scene.sources if s.kind == "music" for pair in listed(s.traits | s.states)]
        values, truth = {name: one.value for name, one in found}, {part.instrument for part in piece.parts}
        named = [str(one.value) for name, one in found if name == "instruments"]
        fitting = truth | {family for family, members in FAMILIES.items() if truth & set(members)}
        tally["heard as music"] += any(source.kind == "music" for source in scene.sources)
        tally["tempo within 4%"] += abs(float(values.get("tempo", 0)) / piece.tempo - 1) <= 0.04
        tally["key"] += values.get("key") == f"{TONICS[piece.tonic]} {piece.mode}"
        tally["first instrument"] += bool(named) and named[0] in fitting
        tally["said to be vocal"] += values.get("vocals") == "vocal"
        tally["with words"] += any(event.text for _, event in scene.timeline())
        for counter, names in ((said, named), (played, truth), (right, fitting & set(named))):
            counter.update(names)
    figures = {name: hits / count for name, hits in tally.items()}
    figures |= {
        "instrument precision": right.total() / said.total(),
        "instrument recall": right.total() / played.total(),
    }
    print(json.dumps({name: round(100 * figure, 1) for name, figure in figures.items()}))
    for name in (name for name in (*INSTRUMENTS, *FAMILIES) if name not in FAMILIES[BASS]):
        pieces_with = sum(played[member] for member in FAMILIES.get(name, [name]))
        print(f"| {name} | {right[name]} of {said[name]} | {pieces_with} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
