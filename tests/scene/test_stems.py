import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earwitness.audio.spans import flags_of, widen
from earwitness.audio.units import BINS, FRAMES_PER_STEP
from earwitness.scene.bouts import Patch, mask_track
from earwitness.scene.stems import MARGIN, Stems, layer_masks
from tests.builders import sources, track

STEPS = 120
RNG = np.random.default_rng(0)
LAYERS = track(
    RNG.dirichlet([1, 1, 1], (STEPS * FRAMES_PER_STEP, BINS))[..., :2].transpose(0, 2, 1), 5, 2, BINS
)


def stems_of(found):
    masks = mask_track()
    patches = {
        s.id: [Patch.store(masks, a, np.full(((b - a) * FRAMES_PER_STEP, BINS), 0.6)) for a, b in s.spans]
        for s in found
        if s.kind == "sound"
    }
    return Stems(LAYERS, found, patches)


@given(sources(limit=STEPS))
def test_stems_keep_to_their_events_and_take_no_more_than_there_is(found):
    masks = stems_of(found).masks((0, STEPS))
    assert np.max(sum(masks.values())) <= 1 + 1e-5
    for source in found:
        sounding = masks[source.id].reshape(STEPS, -1).any(axis=1)
        assert sounding[flags_of(source.spans, STEPS)].all()
        assert not sounding[~flags_of(widen(source.spans, MARGIN, STEPS), STEPS)].any()


@given(sources(limit=STEPS), st.integers(1, STEPS - 1))
def test_a_mask_is_the_same_whichever_span_is_asked_for(found, cut):
    stems = stems_of(found)
    whole = stems.masks((0, STEPS))
    for id, mask in stems.masks((cut, STEPS)).items():
        np.testing.assert_allclose(mask, whole[id][cut * FRAMES_PER_STEP :], atol=1e-6)


def test_the_layers_share_everything():
    np.testing.assert_allclose(sum(layer_masks(LAYERS, (-2, STEPS + 2)).values()), 1, atol=1e-6)
