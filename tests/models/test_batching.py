"""With the batches of a GPU, on the processor."""

import numpy as np
import pytest
import torch

from earwitness.audio.units import BINS, FRAMES_PER_STEP
from earwitness.models import batching
from earwitness.models.checking import example
from earwitness.models.sets import SLOTS
from earwitness.services.local import models_of

WAVES = [example(span) for span in ((1, 3), (6, 9), (13, 15), (21.5, 23.5))]
CALLS = {
    "tagger": ("score_all", lambda wave: wave),
    "zero_shot": ("logits_all", lambda wave: (wave, ["music", f"{wave[0]}"])),
    "overlaps": ("run", lambda wave: torch.from_numpy(wave)[None]),
    "voices": ("embed_all", lambda wave: wave),
}


@pytest.fixture(autouse=True)
def large_batches(monkeypatch):
    monkeypatch.setattr(batching, "batch_size", lambda: 3)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # exact arithmetic


def assert_as_alone(run, items, view=lambda result: result):
    results = list(map(view, run(items)))
    for item, result in zip(items, results, strict=True):
        np.testing.assert_allclose(result, view(run([item])[0]), rtol=1e-3, atol=1e-3)
    assert not np.allclose(results[0], results[2], rtol=1e-3, atol=1e-3)


def test_equal_shapes_make_one_call_up_to_the_batch_size():
    inputs, sizes = [torch.rand(shape) for shape in ((1, 4), (1, 5), (2, 4), (1, 4), (1, 4))], []

    def double(batch):
        sizes.append(tuple(batch.shape))
        return 2 * batch

    results = batching.together(double, inputs)
    assert all(torch.equal(result, 2 * one) for result, one in zip(results, inputs, strict=True))
    assert sizes == [(4, 4), (1, 4), (1, 5)]


def test_stems_are_named_together_as_alone():
    assert_as_alone(models_of("compact").namer.hear_all, WAVES, np.concatenate)


def test_sounds_are_pulled_out_together_as_alone():
    torch.manual_seed(0)
    calls = [
        (
            *torch.rand(2, 1, BINS, steps * FRAMES_PER_STEP),
            torch.rand(1, 2, steps) > 0.5,
            torch.tensor([steps]),
        )
        for steps in (20, 30, 20)
    ]
    assert_as_alone(lambda some: models_of("compact").extractors.run(some, "sounds"), calls)


@pytest.mark.parametrize("slot", CALLS)
def test_the_full_set_hears_together_as_alone(small_checkpoints, slot):
    method, item = CALLS[slot]
    assert_as_alone(getattr(SLOTS[slot].kind(small_checkpoints[slot]), method), list(map(item, WAVES)))
