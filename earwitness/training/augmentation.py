"""Make a clip sound as if it came from another source, room and microphone."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d

from earwitness.audio.decoding import read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats

CODECS = (("mp3", "libmp3lame"), ("m4a", "aac"), ("wma", "wmav2"), ("wav", "pcm_mulaw"))


def change_speed(wave: Floats, speed: float) -> Floats:
    """Faster is also higher, as on tape."""
    changed: Floats = signal.resample_poly(wave, 40, round(40 * speed)).astype(np.float32)
    return changed


def colour(wave: Floats, rng: Generator, depth_db: float) -> Floats:
    """A smooth random frequency response, at times with the bass or the treble cut off."""
    size = fft.next_fast_len(len(wave) + 512, real=True)
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32) + 1
    knots = np.linspace(np.log(50), np.log(RATE / 2), 8)
    gain = 10 ** (np.interp(np.log(hertz), knots, rng.normal(0, depth_db, len(knots))) / 20)
    if rng.random() < 0.2:
        gain /= np.sqrt(1 + (rng.uniform(60, 350) / hertz) ** 4)
    if rng.random() < 0.2:
        gain /= np.sqrt(1 + (hertz / rng.uniform(2800, 7500)) ** rng.choice([8, 64]))
    coloured: Floats = fft.irfft(fft.rfft(wave, size) * gain.astype(np.float32), size)[: len(wave)]
    return coloured


def room_response(decay: float, rng: Generator) -> Floats:
    """Direct sound and a noise tail whose treble dies sooner. `decay` is the time to -60 dB, in seconds."""
    time = np.arange(int(decay * RATE)) / RATE
    bright, dark = rng.standard_normal((2, len(time)))
    dark = signal.lfilter([0.5], [1, -0.85], dark)
    response = dark * 10 ** (-3 * time / decay) + bright * 10 ** (-5 * time / decay)
    response[: rng.integers(30, 200)] = 0
    response *= 10 ** (rng.uniform(-14, 3) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(response, np.float32)


def convolve(wave: Floats, response: Floats) -> Floats:
    wet: Floats = signal.fftconvolve(wave, response)[: len(wave)]
    return wet


def reverberate(wave: Floats, rng: Generator) -> Floats:
    return convolve(wave, room_response(rng.uniform(0.15, 0.9), rng))


def overdrive(wave: Floats, drive: float) -> Floats:
    """The peak goes `drive` times past the knee of an input stage."""
    return np.asarray(np.tanh(wave / (np.abs(wave).max() + 1e-9) * np.float32(drive)))


def compress(wave: Floats, seconds: float, strength: float) -> Floats:
    """A recorder's automatic gain, which takes out this share of each change in level."""
    wave = wave / (np.abs(wave).max() + 1e-9)
    envelope = uniform_filter1d(np.abs(wave), int(seconds * RATE)) + 0.003
    compressed: Floats = wave * envelope ** np.float32(-strength)
    return compressed


def squash(wave: Floats, rng: Generator) -> Floats:
    if rng.random() < 0.4:
        return overdrive(wave, rng.uniform(1.5, 8))
    return compress(wave, rng.uniform(0.03, 0.3), rng.uniform(0.15, 0.55))


def stretch(wave: Floats, rng: Generator, ratio: float | None = None) -> Floats:
    """Longer or shorter at one pitch, by overlapping grains of 64 ms that are each slid into phase."""
    grain, slide, ratio = 1024, 128, ratio or np.exp(rng.uniform(-0.4, 0.4))
    padded, window = np.pad(wave, (slide, 3 * grain)), signal.get_window("hann", grain).astype(np.float32)
    result, last = np.zeros(int(len(wave) * ratio) + 2 * grain, np.float32), slide - grain // 2
    for at in range(0, int(len(wave) * ratio), grain // 2):
        follows, near = padded[last + grain // 2 :][: grain // 2], int(at / ratio)
        last = near + int(np.correlate(padded[near : near + 2 * slide + grain // 2], follows).argmax())
        result[at : at + grain] += window * padded[last : last + grain]
    return result[: int(len(wave) * ratio)]


def recode(wave: Floats, rng: Generator, kbps: int | None = None) -> Floats:
    """There and back through a lossy codec: by default at 24 to 40 kbit/s, where it has a rate."""
    suffix, codec = CODECS[rng.integers(len(CODECS))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"clip.{suffix}")
        options = {"b": str(1000 * (kbps or 8 * rng.integers(3, 6)))}
        write_audio(path, [0.5 * wave / (np.abs(wave).max() + 1e-9)], codec, options)
        return np.pad(read_whole(path), (0, len(wave)))[: len(wave)]


def noise(length: int, rng: Generator) -> Floats:
    """Steady noise of unit level, anywhere from white to brown."""
    spectrum = fft.rfft(rng.standard_normal(length, np.float32))
    hertz = fft.rfftfreq(length, 1 / RATE) + rng.uniform(10, 100)
    wave = fft.irfft(spectrum * hertz ** -rng.uniform(0, 1), length).astype(np.float32)
    if rng.random() < 0.5:
        wave = colour(wave, rng, 3)
    scaled: Floats = wave / wave.std()
    return scaled


def hum(length: int, rng: Generator) -> Floats:
    """The steady harmonics of the mains or of a fan, at unit level."""
    pitch = rng.choice([50, 60, 100, 120, rng.uniform(30, 400)])
    phase = (2 * np.pi * pitch / RATE * np.arange(length)).astype(np.float32)
    slope = rng.uniform(0.5, 2)
    wave = np.zeros(length, np.float32)
    for harmonic in range(1, rng.integers(3, 19)):
        wave += rng.lognormal() / harmonic**slope * np.sin(harmonic * phase + rng.uniform(0, 7))
    scaled: Floats = wave / wave.std()
    return scaled


def ambience(length: int, rng: Generator) -> Floats:
    """Noise that swells and fades as wind or traffic does, over a hum."""
    knots = np.arange(0, length + RATE, RATE)
    swell = np.exp(np.interp(np.arange(length), knots, rng.normal(0, 0.5, len(knots)))).astype(np.float32)
    return swell * noise(length, rng) + hum(length, rng) * rng.uniform(0, 0.7)
