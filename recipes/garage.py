"""Mix examples/garage.flac: two people, music and an engine. None of its parts is in the training data.

Usage: garage.py WORK    needs `pip install piper-tts`, apt-get and dpkg-deb
"""

import sys
import wave as wav
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import butter, sosfilt

from earwitness.audio.decoding import read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.models.checkpoints import SHIPPED
from earwitness.training.augmentation import noise
from earwitness.training.debian import unpack
from earwitness.training.mixtures import excerpt

EXAMPLES = Path(__file__).parent.parent / "examples"
SECONDS = 24
SEED = 0
VOICES = {"Speaker 1": "john", "Speaker 2": "ljspeech"}
LINES = [
    ("Speaker 1", "I have changed the battery and cleaned the filter, so she should start now."),
    ("Speaker 2", "Good, because the customer is coming back for it at four."),
    ("Speaker 1", "There we go. That sounds a lot better than it did this morning."),
    ("Speaker 2", "Let it run for a while, and then we can check the oil."),
]
LINE_STARTS = (0.8, 5.8, 13.0, 17.8)
ENGINE_START, ENGINE_SECONDS = 9.6, 14
MUSIC_SECONDS = 10
ENGINE_DB, MUSIC_DB = -23, -33
RUNNING = 0.9, 1.9  # seconds into the truck's recording
FIRINGS = 27  # a second, of four cylinders
PULSE_DEPTH = 0.3
BAND = 30, 6000  # Hz
GRAIN = 8000  # samples


def speak(voice: str, text: str, work: Path) -> Floats:
    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json"))
    with wav.open(str(work / "line.wav"), "wb") as file:
        PiperVoice.load(model, config).synthesize_wav(text, file)
    return read_whole(work / "line.wav")


def engine(work: Path) -> Floats:
    """A second of a running truck, drawn out in overlapping grains and given back its firing pulses."""
    catalogue = next(unpack("openttd-opensfx", work / "debs").rglob("opensfx.cat")).read_bytes()
    start = catalogue.index(b"RIFF", catalogue.index(b'"Truck/old bus start, pull away". '))
    size = 8 + int.from_bytes(catalogue[start + 4 : start + 8], "little")
    (work / "truck.wav").write_bytes(catalogue[start : start + size])
    truck = read_whole(work / "truck.wav")
    running, rng = truck[int(RUNNING[0] * RATE) : int(RUNNING[1] * RATE)], np.random.default_rng(0)
    wave, window = np.zeros(ENGINE_SECONDS * RATE), np.sqrt(np.hanning(GRAIN))
    for at in range(0, len(wave) - GRAIN + 1, GRAIN // 2):
        grain = excerpt(running, GRAIN, rng)
        wave[at : at + GRAIN] += window * grain / grain.std()
    phase = np.arange(len(wave)) * FIRINGS / RATE
    pulses = np.resize([1, 0.7, 0.9, 0.6], len(wave))[phase.astype(int)] * np.sin(np.pi * phase) ** 4
    wave *= 1 + PULSE_DEPTH * (pulses / pulses.mean() - 1)
    return np.asarray(sosfilt(butter(2, BAND, "bandpass", fs=RATE, output="sos"), wave), np.float32)


def music(work: Path) -> Floats:
    bars = read_whole(next(unpack("sonic-pi-samples", work / "debs").rglob("loop_garzul.flac")))
    return np.resize(bars, MUSIC_SECONDS * RATE)


def main(work: Path) -> None:
    onnxruntime.set_seed(SEED)  # Piper varies its delivery at random
    parts = [(0.0, MUSIC_DB, "Music", music(work)), (ENGINE_START, ENGINE_DB, "Engine", engine(work))]
    for start, (speaker, text) in zip(LINE_STARTS, LINES, strict=True):
        level_db = -18 if start > ENGINE_START else -22  # people speak up over an engine
        parts.append((start, level_db, f"{speaker}: {text}", speak(VOICES[speaker], text, work)))
    mixture, labels = noise(SECONDS * RATE, np.random.default_rng(0)) * 10 ** (-58 / 20), ""
    for start, level_db, label, wave in sorted(parts, key=lambda part: part[0]):
        fade = np.minimum(1, np.arange(len(wave))[::-1] / (0.05 * RATE))
        mixture[int(start * RATE) :][: len(wave)] += wave * fade * 10 ** (level_db / 20) / wave.std()
        labels += f"{start:.2f}\t{start + len(wave) / RATE:.2f}\t{label}\n"
    mixture = 0.7 * mixture / np.abs(mixture).max()
    write_audio(EXAMPLES / "garage.flac", [mixture], "flac")
    write_audio(SHIPPED / "example.opus", [mixture], "libopus", {"b": "48000"})  # for the models' checks
    (EXAMPLES / "garage.truth.txt").write_text(labels, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
