"""Mix clips into windows whose layers, events and speakers are known."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from earwitness.audio.levels import decibels, step_power
from earwitness.audio.spans import flags_of, spans_of
from earwitness.audio.units import RATE, STEP, Flags, Floats, Ints
from earwitness.models.classes import ANY_SOUND, MUSIC, OUTPUTS, OVERLAP, SOUNDS, SPEECH
from earwitness.models.frames import WINDOW
from earwitness.training.augmentation import change_speed, colour, hum, noise, recode, reverberate
from earwitness.training.clips import UNNAMED, Clip

STEPS = WINDOW // STEP
VOICE_SPEEDS = (1.0, 0.9, 1.1)  # each makes a new speaker of an old one
NOBODY = -1
MOST_SOUNDS = 3
SPEECH_TRACK, MUSIC_TRACK, NOISE_TRACK, FIRST_SOUND = range(4)
RECODED = 0.08  # the odds for each source


@dataclass(frozen=True)
class Style:
    """The odds of each ingredient. The defaults make busy scenes."""

    speech: float = 0.7
    music: float = 0.55
    sounds: tuple[float, ...] = (0.07, 0.3, 0.43, 0.2)  # of none, one, two and three
    unnamed: float = 0.12  # for a sound
    looped: float = 0.2  # for a steady sound
    hum: float = 0
    sung_weight: float = 5  # of the songs with vocals, against other music
    speed_spread: float = 0.11  # of a sound's log speed


# Without these, whatever lasts a whole window is mostly music, and singing is rare.
CALM = Style(
    speech=0.4, music=0.27, sounds=(0.12, 0.6, 0.28), looped=0.85, hum=0.25, sung_weight=30, speed_spread=0.17
)
BUSY = Style()


@dataclass
class Mixture:
    tracks: Floats = field(default_factory=lambda: np.zeros((FIRST_SOUND + MOST_SOUNDS, WINDOW), np.float32))
    events: Flags = field(default_factory=lambda: np.zeros((STEPS, len(OUTPUTS)), bool))
    speakers: Ints = field(default_factory=lambda: np.full(STEPS, NOBODY))  # who talks alone in each step
    # For each sound's track and step, its detector output while it sounds.
    sounds: Ints = field(default_factory=lambda: np.full((MOST_SOUNDS, STEPS), NOBODY))

    def add(self, track: int, wave: Floats, active: Flags, at: int, level_db: float) -> Flags:
        """Add `wave` from step `at`, which may lie before the window. Returns the steps that it fills."""
        gain = 10 ** (level_db / 20) / np.sqrt(step_power(wave)[active].mean() + 1e-12)
        part = wave[max(0, -at * STEP) :][: max(0, WINDOW - max(0, at * STEP))]
        self.tracks[track, max(0, at * STEP) :][: len(part)] += gain * part
        return flags_of([(at + start, at + end) for start, end in spans_of(active)], STEPS)

    def mark(self, output: str, steps: Flags) -> None:
        self.events[:, OUTPUTS.index(output)] |= steps


def activity(wave: Floats, range_db: float, bridge: int) -> Flags:
    """The steps within `range_db` of the loudest, with gaps of up to `bridge` steps closed."""
    levels = decibels(step_power(wave))
    return flags_of(spans_of(levels > levels.max() - range_db, bridge), len(levels))


def excerpt(wave: Floats, length: int, rng: Generator) -> Floats:
    start = rng.integers(max(1, len(wave) - length))
    return wave[start : start + length]


def loop(wave: Floats, length: int) -> Floats:
    """Repeat a steady sound, with equal-power cross-fades."""
    fade = np.sqrt(np.linspace(0, 1, RATE // 4, dtype=np.float32))
    joint = wave[-len(fade) :] * fade[::-1] + wave[: len(fade)] * fade
    return np.resize(np.concatenate([wave[len(fade) : -len(fade)], joint]), length)


def repeat(wave: Floats, rng: Generator) -> Floats:
    """A short sound several times over, no two alike."""
    gap = int(rng.uniform(0, 0.6) * RATE)
    copies = (change_speed(wave, rng.uniform(0.93, 1.07)) for _ in range(rng.integers(2, 6)))
    return np.concatenate([np.pad(copy, (0, gap)) * rng.uniform(0.5, 1) for copy in copies])


class Mixer:
    """Levels are in dB against the speech. A mixture depends on the clips and its seed alone."""

    def __init__(self, clips: Sequence[Clip], style: Style = BUSY) -> None:
        self.style = style
        concepts = {label: concept for concept, labels in SOUNDS.items() for label in labels}
        concepts[UNNAMED] = ANY_SOUND
        self.songs = [clip for clip in clips if clip.kind == "music"]
        self.sounds: dict[str, list[Clip]] = defaultdict(list)
        voices = defaultdict(list)
        for clip in clips:
            if clip.kind == "speech":
                voices[clip.group].append(clip)
            elif clip.kind == "sound":
                self.sounds[concepts[clip.label]].append(clip)
        self.unnamed = self.sounds.pop(ANY_SOUND, [])
        self.voices = list(voices.values())
        weights = np.sqrt([sum(clip.seconds for clip in clips) for clips in self.voices])
        self.voice_shares = weights / weights.sum()
        weights = np.array(
            [c.seconds * (style.sung_weight if c.corpus == "music" else 1) for c in self.songs]
        )
        self.song_shares = weights / weights.sum()

    def mix(self, seed: int) -> Mixture:
        rng, mixture = np.random.default_rng(seed), Mixture()
        if rng.random() < self.style.speech:
            self._converse(mixture, rng)
        if rng.random() < self.style.music:
            self._play(mixture, rng)
        for number in range(rng.choice(len(self.style.sounds), p=self.style.sounds)):
            self._sound(mixture, number, rng)
        if rng.random() < 0.9:
            mixture.tracks[NOISE_TRACK] += noise(WINDOW, rng) * 10 ** (rng.triangular(-50, -32, -10) / 20)
        if self.style.hum and rng.random() < self.style.hum:
            mixture.tracks[NOISE_TRACK] += hum(WINDOW, rng) * 10 ** (rng.uniform(-35, -10) / 20)
        if rng.random() < 0.08:  # a recording's last window ends in padding
            end = rng.integers(5, STEPS)
            mixture.tracks[:, end * STEP :], mixture.events[end:] = 0, False
            mixture.speakers[end:] = mixture.sounds[:, end:] = NOBODY
        return mixture

    def _converse(self, mixture: Mixture, rng: Generator) -> None:
        at, in_room = int(rng.integers(-20, 25)), rng.random() < 0.3
        talking = np.zeros(STEPS, int)
        for voice in rng.choice(len(self.voices), 3, replace=False, p=self.voice_shares).tolist():
            variant = int(rng.choice(len(VOICE_SPEEDS), p=[0.5, 0.25, 0.25]))
            clip = self.voices[voice][rng.integers(len(self.voices[voice]))]
            wave = change_speed(excerpt(clip.wave, int(rng.uniform(2, 8) * RATE), rng), VOICE_SPEEDS[variant])
            wave = _record(wave, rng, 4)
            active = activity(wave, 32, 4)
            wave = reverberate(wave, rng) if in_room else wave
            steps = mixture.add(SPEECH_TRACK, wave, active, at, rng.normal(0, 2.5))
            talking += steps
            mixture.speakers[steps] = voice * len(VOICE_SPEEDS) + variant
            at += len(active) + int(rng.integers(-20, 0) if rng.random() < 0.3 else rng.integers(0, 22))
            if at >= STEPS:
                break
        mixture.speakers[talking > 1] = NOBODY
        mixture.mark(SPEECH, talking > 0)
        mixture.mark(OVERLAP, talking > 1)

    def _play(self, mixture: Mixture, rng: Generator) -> None:
        clip = self.songs[rng.choice(len(self.songs), p=self.song_shares)]
        wave = change_speed(excerpt(clip.wave, 11 * RATE, rng), rng.uniform(0.8, 1.25))
        wave = _record(wave, rng, 5)
        wave = reverberate(wave, rng) if rng.random() < 0.25 else wave
        at = int(rng.integers(-60, 60)) if rng.random() < 0.35 else 0
        mixture.mark(MUSIC, mixture.add(MUSIC_TRACK, wave, activity(wave, 38, 20), at, rng.normal(-5, 4.5)))

    def _sound(self, mixture: Mixture, number: int, rng: Generator) -> None:
        concept, clips = list(self.sounds.items())[rng.integers(len(self.sounds))]
        if self.unnamed and rng.random() < self.style.unnamed:
            concept, clips = ANY_SOUND, self.unnamed
        wave = clips[rng.integers(len(clips))].wave
        if len(wave) < 1.5 * RATE and rng.random() < 0.6:
            wave = repeat(wave, rng)
        wave = change_speed(wave, float(np.exp(rng.normal(0, self.style.speed_spread))))
        if len(wave) > 3 * RATE and rng.random() < 0.25:
            wave = excerpt(wave, int(rng.uniform(1.5, 4) * RATE), rng) if _is_steady(wave) else wave
        if len(wave) > 2 * RATE and _is_steady(wave) and rng.random() < self.style.looped:
            wave, at, level_db = loop(wave, WINDOW), 0, rng.normal(-7, 4)
        else:
            steps = len(wave) // STEP
            at, level_db = int(rng.integers(-steps // 3, STEPS - 2 * steps // 3)), rng.normal(-1.5, 4.5)
        wave = _record(wave, rng, 6)
        active = activity(wave, 24, 9)
        wave = reverberate(wave, rng) if rng.random() < 0.3 else wave
        filled = mixture.add(FIRST_SOUND + number, wave, active, at, level_db)
        mixture.mark(concept, filled)
        mixture.mark(ANY_SOUND, filled)
        mixture.sounds[number, filled] = OUTPUTS.index(concept)


def _record(wave: Floats, rng: Generator, depth_db: float) -> Floats:
    """As some microphone and recorder would give it."""
    wave = colour(wave, rng, rng.uniform(0, depth_db))
    return recode(wave, rng) if rng.random() < RECODED and len(wave) > RATE else wave


def _is_steady(wave: Floats) -> bool:
    return bool(activity(wave, 20, 5).mean() > 0.9)
