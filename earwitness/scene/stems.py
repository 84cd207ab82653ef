"""Every layer and stem is a mask on the recording's spectrogram. This works the masks out, span by span."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from earwitness.audio.spans import Timetable, clip, widen
from earwitness.audio.spectra import masked
from earwitness.audio.tracks import Track
from earwitness.audio.units import BINS, FRAMES_PER_STEP, Floats, Span
from earwitness.scene.bouts import Patch
from earwitness.scene.nodes import KINDS, Kind, Source

MARGIN = 2  # steps kept around each event, for its attack and decay
LEFT_IN = 0.4  # of the other layers; chosen on the validation scenes, for word error
SOUNDING = 100  # a source's claim during an event, against 1 in the margins, which so give way


def layer_masks(layers: Track, span: Span) -> dict[Kind, Floats]:
    """Masks (frame, bin) that add up to one."""
    speech, music = layers.read(*span).reshape(-1, 2, BINS).transpose(1, 0, 2)
    return dict(zip(KINDS, (speech, music, (1 - speech - music).clip(0)), strict=True))


def layer_for_ear(audio: Track, layers: Track, kind: Kind, span: Span) -> Floats:
    """A layer's wave for a network that was trained on whole recordings, and so minds a mask's artefacts."""
    return masked(audio, span, softened(layer_masks(layers, span)[kind]))


def softened(mask: Floats) -> Floats:
    return LEFT_IN + (1 - LEFT_IN) * mask


class Stems:
    """A source has its patches. Where it has none, it has its layer during its events."""

    def __init__(self, layers: Track, sources: Sequence[Source], patches: Mapping[str, list[Patch]]) -> None:
        self.layers = layers
        self._kinds = {source.id: source.kind for source in sources}
        self._patches = Timetable((patch.span, (id, patch)) for id, own in patches.items() for patch in own)
        self._claims = Timetable(
            (span, (source.id, claim))
            for source in sources
            if source.kind != "sound"  # which is patches throughout
            for claim, spans in ((SOUNDING, source.spans), (1, widen(source.spans, MARGIN, layers.steps)))
            for span in spans
        )

    def masks(self, span: Span) -> dict[str, Floats]:
        """By id, for the sources that touch the span. Together they take no more than the whole."""
        layers, shares = layer_masks(self.layers, span), self._shares(span)
        masks = {id: layers[self._kinds[id]] * share[:, None] for id, share in shares.items()}
        patches = [(id, patch, clip([at], span)[0]) for at, (id, patch) in self._patches.during(span)]
        for id, _, part in patches:
            masks.setdefault(id, np.zeros_like(layers["sound"]))[frames_of(part, span)] = 0
        for id, patch, part in patches:
            own = masks[id][frames_of(part, span)]
            np.maximum(own, patch.read(part), out=own)
        if patches:
            whole = np.maximum(sum(masks.values()), 1)
            for mask in masks.values():
                mask /= whole
        return masks

    def _shares(self, span: Span) -> dict[str, Floats]:
        """Each source's share of its layer, frame by frame."""
        claims = defaultdict[str, Floats](lambda: np.zeros((span[1] - span[0]) * FRAMES_PER_STEP, np.float32))
        for at, (id, claim) in self._claims.during(span):
            claims[id][frames_of(clip([at], span)[0], span)] += claim
        totals = {kind: sum(c for id, c in claims.items() if self._kinds[id] == kind) for kind in KINDS}
        return {id: np.divide(claim, np.maximum(totals[self._kinds[id]], 1)) for id, claim in claims.items()}


def frames_of(part: Span, whole: Span) -> slice:
    """Where a part lies among the frames of the whole."""
    return slice((part[0] - whole[0]) * FRAMES_PER_STEP, (part[1] - whole[0]) * FRAMES_PER_STEP)
