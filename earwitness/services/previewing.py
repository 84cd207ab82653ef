"""Preview a preset by ear and eye: variants of a few clips as audio files, and one page that shows them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from earwitness.audio.encoding import write_audio
from earwitness.audio.seeking import read_mono
from earwitness.audio.spans import spread
from earwitness.audio.units import RATE, Floats
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.folder import explaining
from earwitness.services.inputs import find_recordings
from earwitness.services.spans import split_span
from earwitness.training.effects import EFFECTS
from earwitness.training.evaluation.media import audio_uri, check_page, mel_of, picture_uri, write_page
from earwitness.training.presets import Preset, WaveStep

MOST_CLIPS, LONGEST = 8, 10  # and the seconds of each
PAGE, OURS = "index.html", "preview-*.wav"
UNITS = {
    "semitones": "{:+.1f} semitones",
    "length": "{:.2f} times as long",
    "rate": "{:.2f} times as fast",
    "share": "{:+.0%}",
    "seconds": "{:.2f} s",
    "snr_db": "at {:.0f} dB SNR",
    "db": "{:.1f} dB",
    "hertz": "{:.0f} Hz",
    "ratio": "{:.1f}:1",
    "drive": "at a drive of {:.1f}",
    "kbps": "at about {:.0f} kbit/s",
    "": "inverted",
}


def preview(given: Sequence[str], preset: Preset, out: Path, count: int, seed: int) -> Path:
    """Of files, folders or spans such as "yard.wav@1:02-1:05". Returns the page."""
    check_page(out / PAGE)
    if any(out.glob(OURS)) and not (out / PAGE).exists():
        raise EarwitnessError(f"would overwrite {next(out.glob(OURS))}; choose another output folder")
    clips = _clips(given, out)
    with explaining(out):
        out.mkdir(parents=True, exist_ok=True)
        write_page(out / PAGE, "preview.html", preset=preset, clips=[])  # marks the files as ours
        for earlier in out.glob(OURS):
            earlier.unlink()
        shown = [
            {
                "name": name,
                "seconds": len(wave) / RATE,
                "variants": _variants(clips, at, preset, out, count, seed),
            }
            for at, (name, wave) in enumerate(clips)
        ]
    write_page(out / PAGE, "preview.html", preset=preset, clips=shown)
    return out / PAGE


def _clips(given: Sequence[str], out: Path) -> list[tuple[str, Floats]]:
    spans = [
        (path, start, min(end or np.inf, start + LONGEST))
        for name, start, end in map(split_span, given)
        for path in find_recordings([Path(name)])
        if not (path.match(OURS) and path.parent.resolve() == out.resolve())
    ]
    if not spans:
        raise EarwitnessError(f"the files of a preview in {out} cannot be previewed into the same folder")
    clips = []
    for at, _ in spread([(at, at) for at in range(len(spans))], MOST_CLIPS):
        path, start, end = spans[at]
        if not len(wave := read_mono(path, start, end)):
            raise RecordingError(path, f"holds no audio from {start:g} to {end:g} s")
        clips.append((path.name + f" from {start:g} s" * bool(start), wave))
    return clips


def _variants(
    clips: Sequence[tuple[str, Floats]], at: int, preset: Preset, out: Path, count: int, seed: int
) -> list[dict[str, Any]]:
    wave = clips[at][1]
    traces = [(wave, []), *(preset.trace_wave(wave, (seed, at, number)) for number in range(count))]
    mels = [mel_of(changed) for changed, _ in traces]
    partner = mel_of(np.resize(clips[at - 1][1], len(wave)))
    mels[1:] = [
        preset.change_batch(torch.stack([mel, partner]), torch.zeros(2), (seed, at, number))[0]
        for number, mel in enumerate(mels[1:])
    ]
    top = max(float(mel.max()) for mel in mels)
    headroom = min(1, 0.95 / (max(float(np.abs(changed).max()) for changed, _ in traces) + 1e-9))
    variants = []
    for number, ((changed, steps), mel) in enumerate(zip(traces, mels, strict=True)):
        file = OURS.replace("*", f"{at + 1}-{number or 'original'}")
        write_audio(out / file, [changed * headroom])
        pictured = {"picture": picture_uri(mel, top), "audio": audio_uri(changed * headroom)}
        variants.append({"file": file, "steps": [_told(*step) for step in steps]} | pictured)
    return variants


def _told(step: WaveStep, amount: float) -> str:
    recorded = step.recordings and step.name == "impulse_response"
    how = "from your folder" if recorded else UNITS[EFFECTS[step.name].unit].format(amount)
    return f"{step.name.replace('_', ' ')} {how}"
