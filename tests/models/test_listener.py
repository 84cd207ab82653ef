import numpy as np
import torch

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.models.checkpoints import whisper_folder
from earwitness.models.listener import Listener
from earwitness.services.local import models_of
from tests.builders import GARAGE, track


def hear(listener, wave, spans):
    hearing = listener.hear(track(wave), spans, ["layers"], lambda done: None)
    return hearing.scores.read(), hearing.layers.read()


def test_the_batch_size_changes_nothing_and_unwanted_windows_are_skipped():
    listener, wave = Listener(whisper_folder()), read_whole(GARAGE)
    results = []
    for size in (1, 3):
        listener.batch = size
        results.append(hear(listener, wave, [(0, 100)]))
    for alone, batched in zip(*results, strict=True):
        np.testing.assert_allclose(alone, batched, atol=0.02)
        assert alone[:100].any()
        assert not alone[140:].any()


def test_bfloat16_agrees_with_full_precision(monkeypatch):
    listener, wave = Listener(whisper_folder()), read_whole(GARAGE)[: 8 * RATE]
    results = []
    for native in (False, True):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda native=native: {"avx512_bf16": native})
        results.append(hear(listener, wave, [(0, 80)]))
    (scores, layers), (reduced_scores, reduced_layers) = results
    assert np.abs(scores - reduced_scores).max() < 0.1
    assert (layers - reduced_layers).std() < 0.05 * layers.std()


def test_windows_of_several_recordings_give_in_one_batch_what_they_give_alone(monkeypatch):
    listener = models_of("compact").listener
    waves = list(read_whole(GARAGE)[: 24 * RATE].reshape(3, -1) * np.float32([[1], [0.01], [3]]))
    alone = listener.run(waves, ("layers",), None)
    monkeypatch.setattr(listener, "batch", 16)
    for one, other in zip(alone, listener.run(waves, ("layers",), None), strict=True):
        assert all(np.abs(one[part] - other[part]).mean() < 0.002 for part in ("scores", "layers"))
