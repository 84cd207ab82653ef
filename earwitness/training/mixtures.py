"""Mix clips into windows whose layers, events and speakers are known."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earwitness.audio.levels import decibels, step_power
from earwitness.audio.spans import flags_of, spans_of
from earwitness.audio.units import RATE, STEP, Flags, Floats, Ints
from earwitness.models.classes import (
    ANY_SOUND,
    EMOTIONS,
    INSTRUMENTS,
    MUSIC,
    OUTPUTS,
    OVERLAP,
    SINGING,
    SOUNDS,
    SPEECH,
    VOICE_TYPES,
    columns,
)
from earwitness.models.frames import WINDOW
from earwitness.training.augmentation import (
    change_speed,
    colour,
    hum,
    noise,
    recode,
    reverberate,
    squash,
    stretch,
)
from earwitness.training.clips import UNNAMED, Clip

STEPS = WINDOW // STEP
VOICE_SPEEDS = (1.0, 0.9, 1.1)  # each makes a new speaker of an old one
NOBODY = -1
MOST_SOUNDS = 3
SPEECH_TRACK, MUSIC_TRACK, NOISE_TRACK, FIRST_SOUND = range(4)
RECODED, SQUASHED = 0.06, 0.15  # the odds for each source
CALLED_NEUTRAL = 0.15  # the odds for read speech, which would otherwise drown the acted emotions
SUNG_OVER = 0.15  # the odds that singing is added to music
WELL_KNOWN = 20  # recordings; a sound that has fewer is drawn less often


@dataclass(frozen=True)
class Style:
    """The odds of each ingredient. The defaults make busy scenes."""

    speech: float = 0.7
    music: float = 0.55
    sounds: tuple[float, ...] = (0.07, 0.3, 0.43, 0.2)  # of none, one, two and three
    unnamed: float = 0.08  # for a sound
    looped: float = 0.2  # for a steady sound
    hum: float = 0
    sung_weight: float = 5  # of the songs with vocals, against other music
    speed_spread: float = 0.13  # of a sound's log speed


# Without these, whatever lasts a whole window is mostly music, and singing is rare.
CALM = Style(
    speech=0.4, music=0.27, sounds=(0.12, 0.6, 0.28), looped=0.85, hum=0.25, sung_weight=30, speed_spread=0.17
)
BUSY = Style()


@dataclass
class Mixture:
    tracks: Floats = field(default_factory=lambda: np.zeros((FIRST_SOUND + MOST_SOUNDS, WINDOW), np.float32))
    events: Flags = field(default_factory=lambda: np.zeros((STEPS, len(OUTPUTS)), bool))
    # Which events are sure.
    known: Flags = field(default_factory=lambda: np.ones((STEPS, len(OUTPUTS)), bool))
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

    def choose(self, outputs: Collection[str], marks: Collection[str], steps: Flags) -> None:
        """Mark those of the outputs that are among the marks. If none is, all are unknown."""
        self.known[np.flatnonzero(steps)[:, None], columns(outputs)] = not set(outputs).isdisjoint(marks)
        for output in set(outputs) & set(marks):
            self.mark(output, steps)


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
        self.singing = [clip for clip in clips if clip.kind == "singing"]
        voices, sounds = defaultdict(list), defaultdict(list)
        for clip in clips:
            if clip.kind == "speech":
                voices[clip.group].append(clip)
            elif clip.kind == "sound":
                sounds[concepts[clip.label]].append(clip)
        self.sounds = {concept: (own, _shares_by_group(own)) for concept, own in sounds.items()}
        self.named = [concept for concept in sounds if concept != ANY_SOUND]
        weights = np.sqrt(
            [min(WELL_KNOWN, len({clip.group for clip in sounds[name]})) for name in self.named]
        )
        self.sound_shares = weights / weights.sum()
        self.voices = list(voices.values())
        weights = np.sqrt([sum(clip.seconds for clip in clips) for clips in self.voices])
        self.voice_shares = weights / weights.sum()
        weights = np.array(
            [
                c.seconds * (style.sung_weight if c.corpus == "music" else 2 if c.marks else 1)
                for c in self.songs
            ]
        )
        self.song_shares = weights / weights.sum()

    def mix(self, seed: int) -> Mixture:
        rng, mixture = np.random.default_rng(seed), Mixture()
        mixture.known[:, columns((*VOICE_TYPES, *EMOTIONS))] = False  # until someone talks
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
            assumed = clip.marks[1:] or ["neutral"] * (rng.random() < CALLED_NEUTRAL)
            mixture.choose(VOICE_TYPES, clip.marks, steps)
            mixture.choose(EMOTIONS, assumed, steps)
            mixture.speakers[steps] = voice * len(VOICE_SPEEDS) + variant
            at += len(active) + int(rng.integers(-20, 0) if rng.random() < 0.3 else rng.integers(0, 22))
            if at >= STEPS:
                break
        mixture.speakers[talking > 1] = NOBODY
        mixture.choose((*VOICE_TYPES, *EMOTIONS), (), talking > 1)
        mixture.mark(SPEECH, talking > 0)
        mixture.mark(OVERLAP, talking > 1)

    def _play(self, mixture: Mixture, rng: Generator) -> None:
        clip = self.songs[rng.choice(len(self.songs), p=self.song_shares)]
        # An instrument keeps its size.
        speed = rng.uniform(0.92, 1.03) if clip.marks else rng.uniform(0.8, 1.25)
        wave = _record(change_speed(excerpt(clip.wave, 11 * RATE, rng), speed), rng, 5)
        wave = reverberate(wave, rng) if rng.random() < 0.25 else wave
        at = int(rng.integers(-60, 60)) if rng.random() < 0.35 else 0
        level_db = rng.normal(-5, 4.5)
        playing = mixture.add(MUSIC_TRACK, wave, activity(wave, 38, 20), at, level_db)
        mixture.mark(MUSIC, playing)
        mixture.choose(INSTRUMENTS, clip.marks, playing)
        mixture.mark(SINGING, playing & (clip.corpus == "music"))
        mixture.known[playing, OUTPUTS.index(SINGING)] = clip.label != "street_music"
        if self.singing and playing.all() and rng.random() < SUNG_OVER:
            wave = _record(self.singing[rng.integers(len(self.singing))].wave, rng, 5)
            active, at = activity(wave, 32, 10), int(rng.integers(-20, 30))
            wave = reverberate(wave, rng) if rng.random() < 0.7 else wave
            mixture.mark(SINGING, mixture.add(MUSIC_TRACK, wave, active, at, level_db + rng.normal(0, 3)))

    def _sound(self, mixture: Mixture, number: int, rng: Generator) -> None:
        concept = self.named[rng.choice(len(self.named), p=self.sound_shares)]
        if ANY_SOUND in self.sounds and rng.random() < self.style.unnamed:
            concept = ANY_SOUND
        clips, shares = self.sounds[concept]
        wave, other = (clips[at].wave for at in rng.choice(len(clips), 2, p=shares))
        if concept != ANY_SOUND and rng.random() < 0.12:  # two of a kind
            wave = wave + np.pad(other, (0, len(wave)))[: len(wave)] * (wave.std() / (other.std() + 1e-9))
        if len(wave) > 2 * RATE and rng.random() < 0.2:
            wave = _highlight(wave, rng)
        if rng.random() < 0.15:
            wave = stretch(wave, rng)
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
    wave = squash(wave, rng) if rng.random() < SQUASHED else wave
    return recode(wave, rng) if rng.random() < RECODED and len(wave) > RATE else wave


def _highlight(wave: Floats, rng: Generator) -> Floats:
    """One or two seconds around a loud moment, as a sound library would cut it."""
    power = step_power(wave).astype(float) + 1e-20
    start = max(0, rng.choice(len(power), p=power / power.sum()) - int(rng.integers(2, 8))) * STEP
    part = wave[start : start + int(rng.uniform(1, 2.2) * RATE)]
    return part * np.minimum(np.arange(len(part), dtype=np.float32)[::-1] / STEP, 1)


def _shares_by_group(clips: list[Clip]) -> NDArray[np.float64]:
    """Many slices of one recording count for little more than one."""
    sizes = Counter(clip.group for clip in clips)
    weights = np.array([sizes[clip.group] ** -0.7 for clip in clips])
    return np.asarray(weights / weights.sum())


def _is_steady(wave: Floats) -> bool:
    return bool(activity(wave, 20, 5).mean() > 0.9)
