"""What each source sounds like here and there, and what an example does, for search by example."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from earwitness.audio.spans import spread, total
from earwitness.audio.units import Floats, Span
from earwitness.library.prints import Impression, Prints
from earwitness.models.classes import ANY_SOUND, NAMES, NOTHING
from earwitness.models.naming import StemNamer
from earwitness.models.novelty import unit
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.scene.bouts import giving_way
from earwitness.scene.graph import SceneGraph
from earwitness.scene.stems import layer_for_ear

EXCERPT, EVERY = 24, 600  # steps: of speech and music, an excerpt is taken for each minute


def prints_of(scene: SceneGraph, models: Models) -> Prints:
    return Prints.of(models.space, _impressions(scene, models.namer))


def _impressions(scene: SceneGraph, namer: StemNamer) -> Iterator[tuple[str, Span, Impression]]:
    """With source ids and spans. A sound's bouts have been heard already, and a quick pass has none."""
    if not (scene.hearing and (layers := scene.hearing.layers)):
        return
    for source in scene.sources:
        if source.kind == "sound":
            for one in scene.members[source.id]:
                yield source.id, one.extent, Impression(one.embedding, _named(one.odds))
            continue
        starts = (at for start, end in source.spans for at in range(start, end - EXCERPT + 1, EXCERPT))
        excerpts = [(at, at + EXCERPT) for at in starts] or source.spans
        count = 1 + total(source.spans) // EVERY
        for span in spread(excerpts[len(excerpts) // (2 * count) :], count):
            yield (
                source.id,
                span,
                Impression(namer.embed(layer_for_ear(scene.audio, layers, source.kind, span)), {}),
            )


def impression_of(bouts: Sequence[Floats], namer: StemNamer, taught: Taught | None) -> Impression:
    """The mean over an example's bouts, by their length."""
    logits, vectors = map(np.stack, zip(*map(namer.hear, bouts), strict=True))
    odds, vector = (np.average(rows, 0, list(map(len, bouts))) for rows in (np.exp(logits), vectors))
    vector, named = unit(vector), dict(zip(NAMES, odds.tolist(), strict=True))
    return Impression(vector, _named(giving_way(named, taught.odds(vector) if taught else {})))


def mean_of(impressions: Sequence[Impression], lengths: Sequence[int]) -> Impression:
    vector = np.average([one.vector for one in impressions], 0, lengths)
    odds = np.average([list(one.odds.values()) for one in impressions], 0, lengths)
    return Impression(unit(vector), dict(zip(impressions[0].odds, odds.tolist(), strict=True)))


def _named(odds: Mapping[str, float]) -> dict[str, float]:
    return {name: own for name, own in odds.items() if name not in (ANY_SOUND, NOTHING)}
