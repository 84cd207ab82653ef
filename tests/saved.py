"""One recording, as recorders, editors and phones save it. Each saver takes a path and a 16 kHz wave."""

import struct
from functools import partial

import av
import numpy as np
import soundfile
from scipy.signal import resample_poly

from earwitness.audio.units import RATE
from tests.builders import encode, hiss


def at(rate, wave):
    return resample_poly(wave, rate, RATE).astype(np.float32)


def pcm(path, wave, subtype="PCM_16", rate=48000, gains=(1,), format=None):
    soundfile.write(path, at(rate, wave)[:, None] * np.float32(gains), rate, subtype, format=format)


def lossy(path, wave, codec, rate=44100, **more):
    encode(path, at(rate, wave), codec, rate, **more)


def broadcast(path, wave):
    """With chunks before the format, of which one has an odd size, and one after the samples."""
    pcm(path, wave, "PCM_24", gains=(1, 1))
    bext = b"a scene".ljust(320, b"\0") + b"2026-05-0106:30:00" + bytes(264)
    chunks = (b"bext", bext), (b"iXML", b"<BWFXML><SCENE>1</SCENE></BWFXML>")
    head = b"".join(name + struct.pack("<I", len(own)) + own + bytes(len(own) % 2) for name, own in chunks)
    body = b"WAVE" + head + path.read_bytes()[12:] + b"JUNK" + struct.pack("<I", 4000) + b"\x7f" * 4000
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def misdeclared(path, wave, size):
    """`size` turns the true size of the samples into the one in the header."""
    pcm(path, wave)
    data = bytearray(path.read_bytes())
    declared = size(len(data) - 44)
    data[4:8], data[40:44] = (struct.pack("<I", min(n, 2**32 - 1)) for n in (declared + 36, declared))
    path.write_bytes(data)


def with_cover(path, wave):
    """An MP3 of variable rate, with a picture in its ID3 tag."""
    soundfile.write(
        path, at(44100, wave), 44100, format="MP3", bitrate_mode="VARIABLE", compression_level=0.3
    )
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = 64, 64, "rgb24"
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    picture = b"".join(map(bytes, [*codec.encode(av.VideoFrame.from_ndarray(pixels)), *codec.encode(None)]))
    frame = b"\0image/png\0\3\0" + picture
    tag = b"APIC" + struct.pack(">IH", len(frame), 0) + frame
    size = bytes(len(tag) >> shift & 0x7F for shift in (21, 14, 7, 0))
    path.write_bytes(b"ID3\3\0\0" + size + tag + path.read_bytes())


def with_gaps(path, wave):
    wave = at(48000, wave)
    wave[1000::50_000], wave[2000::170_000] = np.nan, np.inf
    soundfile.write(path, wave, 48000, "FLOAT")


def one_live_channel(path, wave):
    """A field recorder with one microphone plugged in."""
    dead = [hiss(len(wave) / RATE, -85, seed=seed) for seed in range(3)]
    soundfile.write(path, np.stack([dead[0], wave, *dead[1:]], axis=1), RATE, "PCM_24")


def clipped(path, wave):
    """One sample in a thousand is."""
    soundfile.write(path, (wave / np.quantile(np.abs(wave), 0.999)).clip(-1, 1), RATE)


KEEPING = {
    "16 bit.wav": pcm,
    "24 bit, 96 kHz, 6 channels.wav": partial(pcm, subtype="PCM_24", rate=96000, gains=(1,) * 6),
    "32 bit.wav": partial(pcm, subtype="PCM_32", rate=44100),
    "float, 384 kHz.wav": partial(pcm, subtype="FLOAT", rate=384000),
    "double, 8 channels.wav": partial(pcm, subtype="DOUBLE", rate=RATE, gains=np.linspace(0.3, 1, 8)),
    "µ-law.wav": partial(pcm, subtype="ULAW", rate=RATE),
    "IMA ADPCM.wav": partial(pcm, subtype="IMA_ADPCM", rate=44100),
    "MS ADPCM.wav": partial(pcm, subtype="MS_ADPCM", rate=44100),
    "RF64.wav": partial(pcm, format="RF64"),
    "broadcast.WAV": broadcast,
    "size of zero.wav": partial(misdeclared, size=lambda _: 0),
    "size unknown.wav": partial(misdeclared, size=lambda _: 2**32 - 1),
    "size not updated.wav": partial(misdeclared, size=lambda size: size // 8 * 2),
    "opposite phase.wav": partial(pcm, gains=(1, -1)),
    "one live channel.wav": one_live_channel,
    "very quiet.wav": partial(pcm, subtype="PCM_24", gains=(0.003,)),
    "clipped.wav": clipped,
    "DC offset.wav": lambda path, wave: pcm(path, 0.7 * wave + 0.25),
    "NaN.wav": with_gaps,
    "'quoted', \"twice\".flac": partial(pcm, subtype="PCM_24", gains=(1, 0.5)),
    "запись 録音.aiff": partial(pcm, rate=44100),
    "variable rate, cover art.mp3": with_cover,
    "constant rate.mp3": partial(lossy, codec="libmp3lame"),
    "AAC.m4a": partial(lossy, codec="aac"),
    "raw.aac": partial(lossy, codec="aac"),
    "Opus.opus": partial(lossy, codec="libopus", rate=48000),
    "Vorbis.ogg": lambda path, wave: soundfile.write(path, at(32000, wave), 32000, "VORBIS"),
    "WMA.wma": partial(lossy, codec="wmav2"),
    "video.mp4": partial(lossy, codec="aac", rate=48000, video_seconds=30),
    "video.mkv": partial(lossy, codec="libopus", rate=48000, video_seconds=30),
}
# These add a hiss of their own, or lose the upper half of the band.
LOSING = {
    "8 bit.wav": partial(pcm, subtype="PCM_U8", rate=22050),
    "8 kHz.wav": partial(pcm, rate=8000),
    "telephone µ-law.wav": partial(pcm, subtype="ULAW", rate=8000),
}
