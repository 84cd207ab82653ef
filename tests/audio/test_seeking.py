import numpy as np
import pytest
from scipy.signal import correlate

from earwitness.audio import pictures
from earwitness.audio.decoding import read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.pictures import DB_PER_BYTE, ROWS
from earwitness.audio.seeking import read_mono
from earwitness.audio.units import RATE
from tests.builders import amid, encode, hiss, tone

FORMATS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "m4a": "aac", "webm": "libopus", "ts": "mp2"}


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_span_lies_within_two_milliseconds_of_where_the_analysis_hears_it(tmp_path, suffix):
    path = encode(tmp_path / f"a.{suffix}", hiss(12, rate=48000), FORMATS[suffix])
    whole = read_whole(path)
    for start in (0, 0.3, 7.5):
        span, wanted = read_mono(path, start, start + 2), whole[round(start * RATE) :][: 2 * RATE]
        assert len(span) == len(wanted)
        assert abs(correlate(span, wanted).argmax() - len(wanted) + 1) <= RATE // 500
    assert len(read_mono(path, 11, 14)) == pytest.approx(RATE, abs=RATE // 10)
    assert not len(read_mono(path, 30, 31))


def test_a_tone_is_drawn_at_its_time_and_pitch_at_any_zoom_and_its_onset_is_salient(tmp_path):
    write_audio(path := tmp_path / "a.wav", [amid(tone(1, hertz=1000), 130, at=61)])
    row = ROWS * np.log(1200 / 240) / np.log(8220 / 240)
    survey = np.concatenate(list(pictures.survey(path, 3200)))
    assert len(survey) == 650
    views = [
        (pictures.draw(path, 9600, 512, 100), 60, 100),
        (pictures.draw(path, 512, 512, 1600), 51.2, 1600),
    ]
    for picture, start, column in [*views, (survey, 0, 3200), (pictures.pooled(survey, 5), 0, 16000)]:
        loudest = picture[:, :ROWS].max(axis=1)
        times = start + np.flatnonzero(loudest > loudest.max() - 6 / DB_PER_BYTE) * column / RATE
        assert (times[0], times[-1] + column / RATE) == pytest.approx((61, 62), abs=0.02)
        assert picture[loudest.argmax(), :ROWS].argmax() == pytest.approx(row, abs=2)
        assert start + picture[:, ROWS:].sum(axis=1).argmax() * column / RATE == pytest.approx(61.4, abs=0.65)
    quiet, loud = pictures.sketch(path, [20, 61.3])[:, :ROWS].max(axis=1)
    assert loud == pytest.approx(survey[:, :ROWS].max(), abs=2) and quiet < loud - 40 / DB_PER_BYTE
