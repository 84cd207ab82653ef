import numpy as np
import pytest
import soundfile

from earwitness.audio.decoding import read_blocks, read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE
from earwitness.errors import RecordingError
from tests.builders import encode, hiss, tone

CODECS = {
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "caf": "pcm_s16le",
    "w64": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "opus": "libopus",
    "webm": "libopus",
    "wma": "wmav2",
    "avi": "pcm_s16le",
}


def assert_is_the_tone(wave, seconds=2.0):
    assert len(wave) / RATE == pytest.approx(seconds, abs=0.1)
    assert np.abs(np.fft.rfft(wave)).argmax() * RATE / len(wave) == pytest.approx(440, abs=2)
    assert wave.std() == pytest.approx(tone().std(), rel=0.1)


@pytest.mark.parametrize(("suffix", "codec"), [*CODECS.items(), ("aac", "aac"), ("ac3", "ac3")])
def test_each_container_gives_the_same_audio(tmp_path, suffix, codec):
    assert_is_the_tone(read_whole(encode(tmp_path / f"a.{suffix}", tone(rate=48000), codec)))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_video_may_outlast_its_sound(tmp_path, suffix):
    path = encode(tmp_path / f"a.{suffix}", tone(rate=48000), "libmp3lame", video_seconds=6)
    assert_is_the_tone(read_whole(path))


@pytest.mark.parametrize(
    ("subtype", "rate", "channels"),
    [
        ("PCM_U8", 8000, 1),
        ("ULAW", 8000, 1),
        ("IMA_ADPCM", 22050, 2),
        ("PCM_24", 96000, 6),
        ("FLOAT", 384000, 8),
        ("PCM_16", 44100, 11),
    ],
)
def test_any_rate_depth_and_channel_count(tmp_path, subtype, rate, channels):
    soundfile.write(tmp_path / "a.wav", np.tile(tone(rate=rate)[:, None], channels), rate, subtype)
    assert_is_the_tone(read_whole(tmp_path / "a.wav"))


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([tone(), -tone()], axis=1), RATE)
    assert_is_the_tone(read_whole(tmp_path / "a.wav"))


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    wave = tone(rate=44100)
    wave[[100, 5000]] = np.nan, np.inf
    soundfile.write(tmp_path / "a.wav", wave, 44100, "FLOAT")
    assert_is_the_tone(read_whole(tmp_path / "a.wav"))


def test_the_rate_may_change_midway(tmp_path):
    parts = [
        encode(tmp_path / f"{rate}.mp2", tone(rate=rate), "mp2", rate).read_bytes() for rate in (48000, 32000)
    ]
    (tmp_path / "a.mp2").write_bytes(b"".join(parts))
    assert len(read_whole(tmp_path / "a.mp2")) / RATE == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_is_not_truncated(tmp_path, size):
    soundfile.write(tmp_path / "a.wav", tone(), RATE)
    data = bytearray((tmp_path / "a.wav").read_bytes())
    data[4:8] = data[40:44] = size.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(data)
    assert_is_the_tone(read_whole(tmp_path / "a.wav"))


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.85])
@pytest.mark.parametrize(("suffix", "codec"), CODECS.items())
def test_a_truncated_file_is_refused(tmp_path, suffix, codec, kept):
    path = encode(tmp_path / f"a.{suffix}", hiss(10, rate=48000), codec)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(RecordingError, match="truncated"):
        read_whole(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "not a regular file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("a shopping list\n" * 99), "not audio"),
        (lambda path: soundfile.write(path, [], RATE), "no audio samples"),
        (
            lambda path: encode(path.with_suffix(".mp4"), None, None, video_seconds=1).rename(path),
            "no audio stream",
        ),
        (lambda path: soundfile.write(path, np.zeros(49 * 3600), 1), "limit of 48 hours"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    with pytest.raises(RecordingError, match=rf"a\.wav: .*{cause}"):
        read_whole(tmp_path / "a.wav")


def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write(tmp_path / "concat:%d.wav", tone(), RATE)
    assert_is_the_tone(read_whole((tmp_path / "concat:%d.wav").relative_to(tmp_path)))


def test_written_audio_reads_back_exactly_in_blocks_of_a_second(tmp_path):
    wave = hiss(3.3, level_db=3)
    write_audio(tmp_path / "a.wav", np.array_split(wave, 2))
    blocks = list(read_blocks(tmp_path / "a.wav"))
    assert max(map(len, blocks)) == RATE
    np.testing.assert_array_equal(np.concatenate(blocks), wave)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav", dtype="float32")[0], wave)


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", RATE, 1) as file:
        file.title = "cafe noir"
        file.write(tone())
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"cafe", b"caf\xe9"))
    assert_is_the_tone(read_whole(tmp_path / "a.wav"))


@pytest.mark.parametrize("tail", [b"LIST" + (9000).to_bytes(4, "little"), b"ID3\3\0\0\0\0"])
def test_a_tag_past_a_wavs_end_is_no_audio(tmp_path, tail):
    soundfile.write(tmp_path / "a.wav", tone(), RATE)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes() + tail + b"\x7f" * 9000)
    assert len(read_whole(tmp_path / "a.wav")) == len(tone())
