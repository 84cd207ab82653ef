import numpy as np

from earwitness.ontology.clusters import SAMPLE, clusters


def test_common_and_rare_sounds_are_found_beyond_the_sample_and_strays_are_left():
    rng = np.random.default_rng(0)
    kinds = rng.permutation(np.repeat([0, 1, 2, -1], [2 * SAMPLE, SAMPLE, 4, 300]))
    vectors = (
        rng.standard_normal((3, 256))[kinds] * (kinds >= 0)[:, None]
        + rng.standard_normal((len(kinds), 256)) / 2
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = [kinds[places] for places in clusters(vectors.astype(np.float32), 0.35, 3)]
    assert sorted((*set(own), len(own)) for own in found) == [(0, 2 * SAMPLE), (1, SAMPLE), (2, 4)]
