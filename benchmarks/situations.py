"""Score each shipped situation and setting on scenes that are mixed from known scripts.

Usage: situations.py DATA [WORK] [COUNT]    DATA holds clips.csv, whose `test` rows are mixed

WORK keeps the scenes, so that a second run only applies the rules again. COUNT is the scenes for each script.
"""

import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

import earwitness
from earwitness.agents.ontology.reasoning import reason
from earwitness.audio.encoding import write_audio
from earwitness.audio.spans import spans_of
from earwitness.audio.units import RATE, STEP, Floats
from earwitness.ontology.concepts import shipped_ontology
from earwitness.ontology.rules import settings, situations
from earwitness.scene.scene import Scene
from earwitness.training.augmentation import noise
from earwitness.training.clips import Clip, read_clips
from earwitness.training.mixtures import activity

# The scripts are model-labelled. A step, or a sound of a place, is any of these classes of clips.
ANGRY, CALM, TALK = "angry", "calm|neutral", "librispeech"
DOG, ENGINE = "dog|dog_bark", "engine|engine_idling"
SEQUENCES = {
    "ew:AngrySpeech": [ANGRY],
    "ew:Quarrel": [ANGRY, "door_wood_knock|glass_breaking", "crying_baby"],  # the corpora hold no slam
    "ew:BreakIn": ["glass_breaking", "footsteps"],
    "ew:CoughAfterDrinking": ["drinking_sipping", "coughing"],
    "ew:Oversleeping": ["clock_alarm", "snoring"],
    "ew:BabyWoken": [f"{DOG}|clock_alarm|siren|car_horn|thunderstorm|fireworks", "crying_baby"],
}
PLACES = {
    "ew:Street": ["car_horn", "siren", ENGINE, "jackhammer", "children_playing", "footsteps", "train"],
    "ew:Kitchen": ["pouring_water", "can_opening", "drinking_sipping", "water_drops", "washing_machine"],
    "ew:Garage": [ENGINE, "hand_saw", "drilling", "chainsaw", "vacuum_cleaner"],
    "ew:Farm": ["cow", "sheep", "pig", "hen", "rooster", DOG, "insects"],
}
DISTRACTORS = (
    "air_conditioner|airplane|breathing|brushing_teeth|cat|chirping_birds|church_bells|clapping|clock_tick|"
    "crackling_fire|crickets|crow|door_wood_creaks|frog|helicopter|keyboard_typing|laughing|mouse_click|rain|"
    "sea_waves|sneezing|toilet_flush|wind"
)
COUNT, SECONDS, LONGEST = 30, 15, 40  # scenes for a script; seconds in a scene; steps taken from a clip
SCRIPTED_DB, DISTRACTOR_DB, NOISE_DB = (-30, -22), (-36, -28), (-58, -50)  # while each sounds


@dataclass(frozen=True)
class Cue:
    clip: Clip
    at: float  # seconds
    level: float


@dataclass(frozen=True)
class Take:
    name: str
    script: list[Cue]  # in order of time
    extras: list[Cue]
    place: str | None = None
    harmless: str | None = None  # the situation whose clips it holds in a harmless order

    def holds(self, id: str) -> bool:
        """By the script alone. A quarrel holds angry speech too."""
        clips = (cue.clip for cue in self.script)
        return id == self.place or (
            id in SEQUENCES and all(any(fits(c, s) for c in clips) for s in SEQUENCES[id])
        )


def fits(clip: Clip, classes: str) -> bool:
    return not {clip.label, clip.corpus, *clip.marks}.isdisjoint(classes.split("|"))


def pick(clips: list[Clip], classes: str, rng: Generator) -> Clip:
    """Each source recording or speaker is as likely as any other."""
    groups = defaultdict(list)
    for clip in clips:
        if fits(clip, classes):
            groups[clip.group].append(clip)
    own = list(groups.values())[rng.integers(len(groups))]
    return own[int(rng.integers(len(own)))]


def sounding(clip: Clip) -> Floats:
    """Up to 4 s from where the clip sets in, at unit level while it sounds."""
    steps = np.pad(clip.wave, (0, -len(clip.wave) % STEP)).reshape(-1, STEP)
    active = activity(steps.ravel(), 25, 3)
    start, end = max(0, spans_of(active)[0][0] - 1), spans_of(active)[-1][1] + 2
    wave = steps[start : min(end, start + LONGEST)].ravel() / steps[active].std()
    return np.asarray(wave * np.minimum(1, np.arange(len(wave))[::-1] / 320), np.float32)


def in_order(clips: list[Clip], levels: list[float], pauses: list[float]) -> list[Cue]:
    cues, at = [], 0.0
    for clip, level, pause in zip(clips, levels, pauses, strict=True):
        cues.append(Cue(clip, at + pause, level))
        at += pause + len(sounding(clip)) / RATE
    return cues


def takes(clips: list[Clip], script: str, number: int) -> Iterator[Take]:
    """One scene of the script and, for a situation, its harmless twin. "none" has only distractors."""
    name = f"{script.removeprefix('ew:')}-{number}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))

    def anywhere(classes: str, levels: tuple[int, int]) -> Cue:
        return Cue(pick(clips, classes, rng), rng.uniform(0, SECONDS - 4), rng.uniform(*levels))

    extras = [anywhere(DISTRACTORS, DISTRACTOR_DB)]
    extras += [anywhere(TALK, DISTRACTOR_DB)] if rng.random() < 1 / 3 else []
    if script in PLACES:
        there = [classes for classes in PLACES[script] if any(fits(clip, classes) for clip in clips)]
        cues = [anywhere(there[n], SCRIPTED_DB) for n in rng.permutation(len(there))[:3]]
        yield Take(name, sorted(cues, key=lambda cue: cue.at), extras, place=script)
    elif script in SEQUENCES:
        cast = [pick(clips, classes, rng) for classes in SEQUENCES[script]]
        levels, pauses = (rng.uniform(low, high, len(cast)).tolist() for low, high in (SCRIPTED_DB, (0.3, 2)))
        yield Take(name, in_order(cast, levels, pauses), extras)
        if len(cast) == 1:
            cast = [pick([clip for clip in clips if clip.group == cast[0].group], CALM, rng)]
        yield Take(f"{name}-harmless", in_order(cast[::-1], levels[::-1], pauses), extras, harmless=script)
    else:
        yield Take(
            name,
            [],
            extras + [anywhere(classes, SCRIPTED_DB) for classes in (DISTRACTORS, DISTRACTORS, TALK)],
        )


def mix(take: Take) -> Floats:
    parts = [(round(c.at * RATE), sounding(c.clip) * 10 ** (c.level / 20)) for c in take.script + take.extras]
    rng = np.random.default_rng(zlib.crc32(take.name.encode()))
    length = max(SECONDS * RATE, *(at + len(part) for at, part in parts))
    wave = noise(length, rng) * 10 ** (rng.uniform(*NOISE_DB) / 20)
    for at, part in parts:
        wave[at : at + len(part)] += part
    return np.asarray(wave / max(1, np.abs(wave).max()), np.float32)


def found_in(take: Take, work: Path) -> set[str]:
    if not (kept := work / f"{take.name}.json").exists():
        with tempfile.TemporaryDirectory() as scratch:
            write_audio(audio := Path(scratch) / "scene.wav", [mix(take)])
            scene = earwitness.analyze(audio, transcript=False, models="compact", library=work / "library")
        kept.write_text(scene.model_dump_json(), encoding="utf-8")
    scene = reason(Scene.load(kept), shipped_ontology())
    return {one.id for one in (*scene.situations, scene.setting) if one}


def report(results: list[tuple[Take, set[str]]]) -> None:
    """A false alarm in any scene counts, whichever script it is of."""
    print(f"{len(results)} scenes\n| Rule | Scenes with it | Precision | Recall | F1 | Fires when harmless |")
    for rule in (*situations(shipped_ontology()), *settings(shipped_ontology())):
        truth, said = np.transpose([(take.holds(rule.id), rule.id in found) for take, found in results])
        harmless = [rule.id in found for take, found in results if take.harmless == rule.id]
        right = 100 * (truth & said).sum()
        scores = right / max(1, said.sum()), right / truth.sum(), 2 * right / (truth.sum() + said.sum())
        fired = f"{sum(harmless)} of {len(harmless)}" if harmless else ""
        print(f"| {rule.label} | {truth.sum()} | {' | '.join(f'{s:.0f}' for s in scores)} | {fired} |")


def all_takes(data: Path, count: int) -> list[Take]:
    clips = [clip for clip in read_clips(data / "clips.csv", "test") if clip.corpus != "effects"]
    scripts = (*SEQUENCES, *PLACES, "none")
    return [take for number in range(count) for script in scripts for take in takes(clips, script, number)]


def main(data: str, work: str | None = None, count: str | int = COUNT) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(work or scratch)).mkdir(parents=True, exist_ok=True)
        report([(take, found_in(take, folder)) for take in all_takes(Path(data), int(count))])


if __name__ == "__main__":
    main(*sys.argv[1:])
