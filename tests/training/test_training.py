import numpy as np
import pytest
import soundfile
import torch

from earwitness.audio.units import RATE, STEP
from earwitness.models.classes import MUSIC, OUTPUTS, SPEECH
from earwitness.training.clips import Clip
from earwitness.training.mixtures import Mixer
from earwitness.training.trainer import Plan, train
from tests.builders import hiss


def test_mixtures_follow_their_seed_and_their_labels_follow_the_audio(tmp_path):
    soundfile.write(tmp_path / "a.wav", hiss(12), RATE)
    kinds = [("speech", "speech")] * 3 + [("music", "music"), ("sound", "dog")]
    mixer = Mixer([Clip(tmp_path / "a.wav", "made", *kind, str(n), 12) for n, kind in enumerate(kinds)])
    np.testing.assert_array_equal(mixer.mix(1).tracks, mixer.mix(1).tracks)
    mixtures = [mixer.mix(seed) for seed in range(12)]
    for layer, output in enumerate((SPEECH, MUSIC)):
        sounding = np.concatenate([m.tracks[layer].reshape(-1, STEP).any(axis=1) for m in mixtures])
        labelled = np.concatenate([m.events[:, OUTPUTS.index(output)] for m in mixtures])
        assert labelled.any()
        assert (sounding == labelled).mean() > 0.98


def test_training_resumes_from_its_checkpoint_and_learns(tmp_path):
    drawn = []

    def batches(seed):
        while len(drawn) != 120 or seed:
            drawn.append(seed)
            inputs = torch.randn(16, 3)
            yield [inputs, inputs @ torch.tensor([[1.0], [-2.0], [0.5]])]
        raise KeyboardInterrupt

    def run():
        def loss(network, inputs, targets):
            return (network(inputs) - targets).square().mean()

        plan = Plan(steps=700, learning_rate=0.05, weight_decay=0, report_every=100)
        return train(torch.nn.Linear(3, 1), loss, batches, lambda network: {}, plan, tmp_path / "run.pt")

    with pytest.raises(KeyboardInterrupt):
        run()
    assert run().weight.tolist()[0] == pytest.approx([1, -2, 0.5], abs=0.05)
    assert drawn.count(100) == 600
