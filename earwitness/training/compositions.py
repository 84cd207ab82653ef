"""Compose short pieces whose key, tempo and instruments are known, and render them with FluidSynth."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
from numpy.random import Generator

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE, Floats
from earwitness.models.classes import INSTRUMENTS

SCALES = {"major": (0, 2, 4, 5, 7, 9, 11), "minor": (0, 2, 3, 5, 7, 8, 10)}
# The degrees of each bar's chord, counted from 0.
PROGRESSIONS = {
    "major": (
        (0, 4, 5, 3),
        (0, 3, 4, 0),
        (0, 5, 3, 4),
        (0, 1, 4, 0),
        (0, 3, 0, 4),
        (0, 5, 1, 4),
        (0, 2, 3, 4),
    ),
    "minor": (
        (0, 3, 4, 0),
        (0, 5, 6, 0),
        (0, 6, 5, 4),
        (0, 5, 3, 4),
        (0, 3, 0, 4),
        (0, 5, 2, 6),
        (0, 3, 5, 4),
    ),
}
DRUMS, DRUM_CHANNEL = "Drum kit", 9
BASSES = ("Bass guitar", "Double bass")
CHORDAL = {"Accordion", "Acoustic guitar", "Banjo", "Choir", "Electric guitar", "Electric piano", "Harp"}
CHORDAL |= {"Harpsichord", "Organ", "Piano", "String section", "Synthesizer", "Vibraphone"}
# The middle of an instrument's range as a MIDI note, where it is not 65.
MIDDLES = {
    "Bass guitar": 38,
    "Double bass": 38,
    "Bassoon": 50,
    "Cello": 52,
    "Trombone": 53,
    "French horn": 59,
}
MIDDLES |= {"Acoustic guitar": 58, "Electric guitar": 58, "Saxophone": 61, "Trumpet": 69, "Harmonica": 72}
MIDDLES |= {"Oboe": 73, "Violin, fiddle": 73, "Marimba, xylophone": 73, "Flute": 79, "Glockenspiel": 86}
# Where notes start in a bar of four beats.
RHYTHMS = (
    *((0,), (0, 2), (0, 1, 2, 3), (0, 1.5, 2, 3), (0, 1, 1.5, 2, 3, 3.5), (0, 0.5, 1, 2, 2.5, 3)),
    *((0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5), (0, 1, 2, 2.5), (0, 0.75, 1, 2, 2.75, 3), (0, 2, 3)),
)
REST = 3  # seconds between pieces, in which their echoes die
TICKS = 1000  # a second


class Note(NamedTuple):
    start: float  # seconds
    length: float
    pitch: int
    velocity: int


class Part(NamedTuple):
    instrument: str
    program: int
    notes: list[Note]


@dataclass(frozen=True)
class Piece:
    seconds: float
    tempo: float = 0  # beats a minute
    tonic: int = 0  # semitones above C
    mode: str = "major"
    parts: Sequence[Part] = ()


def compose(seconds: float, rng: Generator) -> Piece:
    """One or two instruments, often with a bass and drums, on a common progression in four-four time."""
    tempo, tonic, mode = rng.uniform(70, 160), int(rng.integers(12)), str(rng.choice(list(SCALES)))
    progression = PROGRESSIONS[mode][rng.integers(len(PROGRESSIONS[mode]))]
    chords = np.resize(progression, int(seconds * tempo / 240) + 1).tolist()
    upper = [name for name in INSTRUMENTS if name not in (DRUMS, *BASSES)]
    band = rng.choice(upper, rng.integers(1, 3), replace=False).tolist()
    band += [str(rng.choice(BASSES))] * (rng.random() < 0.45) + [DRUMS] * (rng.random() < 0.45)
    parts = []
    for number, instrument in enumerate(band):
        if instrument == DRUMS:
            beats = list(_drums(len(chords), rng))
        else:
            accompanies = instrument in CHORDAL and rng.random() < (0.8 if number else 0.5)
            role = "bass" if instrument in BASSES else "chords" if accompanies else "tune"
            middle = MIDDLES.get(instrument, 65) + rng.normal(0, 2.5)
            beats = list(_line(chords, role, tonic + 12 * round((middle - tonic - 4) / 12), mode, rng))
        force, beat = rng.uniform(70, 110), 60 / tempo
        notes = [
            Note(at * beat + rng.uniform(0, 0.015), length * beat, pitch, _velocity(at, force, rng))
            for at, length, pitch in beats
            if at * beat < seconds
        ]
        parts.append(Part(instrument, int(rng.choice(INSTRUMENTS[instrument])), notes))
    return Piece(seconds, tempo, tonic, mode, parts)


def _velocity(beat: float, force: float, rng: Generator) -> int:
    return int(np.clip(force + rng.normal(0, 7) - 14 * (beat % 1 > 0), 30, 127))


def _line(
    chords: list[int], role: str, root: int, mode: str, rng: Generator
) -> Iterator[tuple[float, float, int]]:
    """Each note's start and length in beats, and its pitch. A tune takes a note of the chord on the beat."""
    rhythms = [RHYTHMS[n] for n in rng.integers(0 if role == "chords" else 1, len(RHYTHMS), 2)]
    held, broken, raised, degree = rng.uniform(0.55, 1), rng.random() < 0.4, rng.random() < 0.6, 2
    for bar, chord in enumerate(chords):
        rhythm = rhythms[bar % 2 if role == "tune" else 0]
        triad = [chord - 7 * (chord > 3) + step for step in (0, 2, 4)]
        for number, (at, end) in enumerate(zip(rhythm, (*rhythm[1:], 4), strict=True)):
            if role == "tune":
                degree = int(np.clip(degree + rng.choice([-3, -2, -1, -1, 1, 1, 2, 3]), -3, 9))
                near = [degree + step for step in (0, -1, 1) if (degree + step - chord) % 7 in (0, 2, 4)]
                degrees = [near[0] if at % 1 == 0 else degree]
            elif role == "bass":
                degrees = [triad[2 if number and rng.random() < 0.3 else 0]]
            else:
                degrees = [[*triad, triad[0] + 7][number % 4]] if broken and len(rhythm) > 3 else triad
            for one in degrees:
                leading = mode == "minor" and raised and chord == 4 and one % 7 == 6
                yield (
                    4 * bar + at,
                    held * (end - at),
                    root + 12 * (one // 7) + SCALES[mode][one % 7] + leading,
                )


def _drums(bars: int, rng: Generator) -> Iterator[tuple[float, float, int]]:
    kicks = ((0, 2), (0, 1, 2, 3), (0, 2, 2.5), (0, 1.5, 2), (0, 2.5))[rng.integers(5)]
    cymbal, spacing = int(rng.choice([42, 42, 44, 51])), rng.choice([1, 0.5, 0.5, 0.25])
    hits = [(at, 36) for at in kicks] + [(at, 38) for at in (1, 3)]
    hits += [(at, cymbal) for at in np.arange(0, 4, spacing).tolist()]
    for bar in range(bars):
        fill = [(3.25, 48), (3.5, 45), (3.75, 43), (4, 49)] if rng.random() < 0.2 else []
        yield from ((4 * bar + at, 0.2, drum) for at, drum in hits + fill)


def render(pieces: Sequence[Piece], font: Path) -> list[Floats]:
    """All in one call, as loading a SoundFont takes longer than playing a piece."""
    starts = np.cumsum([0, *(piece.seconds + REST for piece in pieces)]).tolist()
    timed = [pair for piece, start in zip(pieces, starts, strict=False) for pair in _messages(piece, start)]
    track, last = mido.MidiTrack(), 0
    for seconds, message in sorted(timed, key=lambda pair: pair[0]):
        track.append(message.copy(skip_checks=True, time=round(seconds * TICKS) - last))
        last = round(seconds * TICKS)
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = Path(folder, "pieces.mid"), Path(folder, "pieces.wav")
        # At MIDI's default of 120 a minute.
        mido.MidiFile(ticks_per_beat=TICKS // 2, tracks=[track]).save(midi)
        subprocess.run(
            ["fluidsynth", "-niq", "-O", "float", "-r", "32000", "-F", wav, font, midi], check=True
        )
        wave = read_whole(wav)
    return [
        wave[int(at * RATE) :][: int(piece.seconds * RATE)] for piece, at in zip(pieces, starts, strict=False)
    ]


def _messages(piece: Piece, start: float) -> Iterator[tuple[float, mido.Message]]:
    for number, part in enumerate(piece.parts):
        channel = DRUM_CHANNEL if part.instrument == DRUMS else number
        yield start, mido.Message("program_change", channel=channel, program=part.program)
        for at, length, pitch, velocity in part.notes:
            yield start + at, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
            yield (
                start + min(at + length, piece.seconds),
                mido.Message("note_off", channel=channel, note=pitch),
            )
        yield start + piece.seconds + REST - 1, mido.Message("control_change", channel=channel, control=120)
