from collections import Counter

import pytest

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.services.local import models_of
from tests.builders import GARAGE, hiss


def test_chunks_of_several_recordings_give_in_one_batch_what_they_give_alone():
    transcriber, wave = models_of("compact").transcriber, read_whole(GARAGE)
    chunks = [(own, Counter()) for own in (wave[: 10 * RATE], hiss(2, -60), wave[13 * RATE : 17 * RATE])]
    together = transcriber.hear_all(chunks)
    assert ["battery" in "".join(word.text for word in one.words) for one in together] == [True, False, False]
    for one, chunk in zip(together, chunks, strict=True):
        alone = transcriber.hear(*chunk).words
        assert [word.text for word in one.words] == [word.text for word in alone]
        assert [word.time for word in one.words] == pytest.approx([word.time for word in alone], abs=0.1)
