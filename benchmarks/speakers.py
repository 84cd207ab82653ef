"""Score voice type and emotion on a table's test speakers.

Usage: speakers.py DATA    the folder that holds clips.csv
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from earwitness.agents.decomposition.events import SPEECH_RULE
from earwitness.agents.understanding.traits.speech import SURE_OF_EMOTION, SURE_OF_VOICE, odds_of
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEP
from earwitness.models.classes import DETECTED, EMOTIONS, SPEECH, VOICE_TYPES
from earwitness.models.sets import Models
from earwitness.training.clips import read_clips

TRAITS = {"voice type": (VOICE_TYPES, SURE_OF_VOICE), "emotion": (EMOTIONS, SURE_OF_EMOTION)}


def main(data: Path) -> None:
    listener, trials = Models().listener, defaultdict(list)
    for clip in (clip for clip in read_clips(data / "clips.csv", "test") if clip.kind == "speech"):
        (audio := Track(STEP)).append(clip.wave)
        hearing = listener.hear(audio, [(0, audio.steps)], ["traits"], lambda _: None)
        spans = SPEECH_RULE.spans(hearing.scores.column(DETECTED.index(SPEECH))) or [(0, audio.steps)]
        assert hearing.traits
        for (trait, (outputs, sure)), truth in zip(TRAITS.items(), clip.marks, strict=False):
            odds = odds_of(outputs, hearing.traits, spans)
            best = max(odds, key=odds.__getitem__)
            for part in ("all", clip.corpus):
                trials[trait, part].append((truth, best == truth, odds[best] >= sure))
    for (trait, part), rows in sorted(trials.items()):
        truths, right, stated = map(np.array, zip(*rows, strict=True))
        figures = {
            "unweighted recall": np.mean([right[truths == truth].mean() for truth in set(truths)]),
            "stated": stated.mean(),
            "right when stated": right[stated].mean(),
        }
        print(
            json.dumps({trait: part, "clips": len(rows)} | {k: round(100 * v, 1) for k, v in figures.items()})
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
