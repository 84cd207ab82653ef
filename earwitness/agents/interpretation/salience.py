"""The saliency that lies under each mask."""

from collections import defaultdict

import numpy as np

from earwitness.audio.saliency import BANDS, in_bands
from earwitness.audio.spectra import power_in
from earwitness.audio.tracks import Hearing, Track
from earwitness.audio.units import BINS, FRAMES_PER_STEP, Floats
from earwitness.scene.graph import SceneGraph
from earwitness.scene.stems import layer_masks


def sound_saliency(audio: Track, hearing: Hearing, saliency: Track) -> Floats:
    """For each step, the saliency under the sound layer's mask. The two maps count alike."""
    assert hearing.layers
    maps = np.concatenate(
        [
            _under(saliency.read(*block), power_in(audio, block), layer_masks(hearing.layers, block)["sound"])
            for block in audio.blocks()
        ]
    )
    return np.asarray((maps / (maps.sum(axis=0) + 1e-9)).mean(axis=1))


def shares(scene: SceneGraph, saliency: Track) -> dict[str, float]:
    """Each source's share of the conspicuity and of the surprise, averaged. The residue has the rest."""
    stems, whole = scene.stems, np.full(2, 1e-9)
    assert stems
    own = defaultdict[str, Floats](lambda: np.zeros(2, np.float32))
    for block in scene.audio.blocks():
        maps, power = saliency.read(*block), power_in(scene.audio, block)
        whole += maps.sum(axis=(0, 2))
        for id, mask in stems.masks(block).items():
            own[id] += _under(maps, power, mask).sum(axis=0)
    return {
        source.id: round(float((own[source.id] / whole).mean().clip(0, 1)), 3) for source in scene.sources
    }


def _under(maps: Floats, power: Floats, mask: Floats) -> Floats:
    """(step, map). A band's saliency is shared out as its power is."""
    own, whole = (in_bands(p.reshape(-1, FRAMES_PER_STEP, BINS).sum(axis=1)) for p in (power * mask, power))
    return np.asarray((maps * (own / (whole + 1e-20)).reshape(-1, 1, BANDS)).sum(axis=2))
