import numpy as np
from hypothesis import given

from earwitness.agents.understanding.transcripts import ROOM, Passage, pack, passages
from earwitness.audio.spans import join, total
from earwitness.audio.units import RATE
from tests.builders import hiss, source, spans, track

NOISE = track(hiss(200))


def packed_spans(speech, audio):
    chunks = pack([Passage(span, []) for span in speech], lambda span: audio.read(*span).ravel())
    return [[passage.span for passage in chunk] for chunk in chunks]


@given(spans(2000))
def test_packing_keeps_all_speech_once_in_chunks_that_fit(speech):
    chunks = packed_spans(speech, NOISE)
    packed = [span for chunk in chunks for span in chunk]
    assert all(0 < total(chunk) <= ROOM for chunk in chunks)
    assert (join(packed), total(packed), sorted(packed)) == (speech, total(speech), packed)


def test_long_speech_is_cut_in_a_pause():
    wave = hiss(40)
    wave[25 * RATE : int(25.1 * RATE)] = np.float32(0)
    assert packed_spans([(0, 400)], track(wave)) == [[(0, 250)], [(250, 400)]]


def test_turns_that_overlap_are_heard_apart_and_turns_that_follow_together():
    first, second = source("a", "speech", [(1, 4), (9.2, 12)]), source("b", "speech", [(3, 9)])
    found = passages(first.events + second.events, 200)
    assert [[event.id for event in passage.events] for passage in found] == [["ae1"], ["be1", "ae2"]]
