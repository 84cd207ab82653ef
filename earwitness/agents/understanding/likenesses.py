"""What each source sounds like here and there, for search by example."""

from collections.abc import Iterator

from earwitness.audio.spans import spread, total
from earwitness.audio.units import Floats, Span
from earwitness.models.naming import StemNamer
from earwitness.scene.graph import SceneGraph
from earwitness.scene.stems import layer_for_ear

EXCERPT, EVERY = 24, 600  # steps: of speech and music, an excerpt is taken for each minute


def likenesses(scene: SceneGraph, namer: StemNamer) -> Iterator[tuple[str, Span, Floats]]:
    """Source ids, spans and unit vectors. A sound's bouts have theirs already, and a quick pass has none."""
    if not (scene.hearing and (layers := scene.hearing.layers)):
        return
    for source in scene.sources:
        if source.kind == "sound":
            yield from ((source.id, one.extent, one.embedding) for one in scene.members[source.id])
            continue
        starts = (at for start, end in source.spans for at in range(start, end - EXCERPT + 1, EXCERPT))
        excerpts = [(at, at + EXCERPT) for at in starts] or source.spans
        count = 1 + total(source.spans) // EVERY
        for span in spread(excerpts[len(excerpts) // (2 * count) :], count):
            yield source.id, span, namer.embed(layer_for_ear(scene.audio, layers, source.kind, span))
