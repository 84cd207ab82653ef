import numpy as np

from earwitness.agents.interpretation.familiar import shipped_start
from earwitness.models.checkpoints import shipped_name
from earwitness.models.novelty import Autoencoder, Scale
from tests.sounds import takes


def test_the_shipped_start_was_fitted_to_the_shipped_embedding():
    assert shipped_start().space == shipped_name("likeness")


def test_training_lowers_the_error_of_new_takes_of_a_sound_and_of_no_other():
    before = Autoencoder(takes("old", 1))
    after = before.trained(takes("fox", 20))
    assert after.errors(takes("fox", 50, seed=1)).max() < 0.5 < before.errors(takes("fox", 50, seed=1)).min()
    assert after.errors(takes("owl", 50)).min() > 0.7
    assert np.array_equal(after.units[:1], before.units)


def test_a_scale_spreads_familiar_values_evenly_and_still_ranks_those_beyond_them():
    rng = np.random.default_rng(0)
    scale = Scale.of(rng.lognormal(size=5000))
    shares = np.histogram(scale(rng.lognormal(size=5000)), 5, (0, 1))[0] / 5000
    assert np.allclose(shares, 0.2, atol=0.03)
    beyond = scale(np.array([50, 100, 1000.0]))
    assert 0.99 < beyond[0] < beyond[1] < beyond[2] < 1


def test_a_scale_of_equal_values_is_usable():
    assert np.allclose(Scale.of(np.ones(20))(np.array([0, 2.0])), [0, 1], atol=0.01)
