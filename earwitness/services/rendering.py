"""Write layers, stems and mixes of them, at the recording's own rate and channel count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from earwitness.audio.encoding import LOSSLESS, audio_writer
from earwitness.audio.masking import MaskedBlock
from earwitness.audio.original import Block
from earwitness.audio.spans import Timetable, shared
from earwitness.audio.units import Floats
from earwitness.scene.bouts import Patch
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import KINDS
from earwitness.scene.scene import Scene
from earwitness.scene.stems import Stems, layer_masks

RESIDUE = "residue"
Waves = Callable[[Block], Iterator[tuple[str, Floats]]]  # each file's (channel, sample), with the margins


def stems_for(scene: Scene, graph: SceneGraph) -> Stems:
    """A bout that a person has renamed follows its event, and one that was struck out goes to the residue."""
    assert graph.hearing and graph.hearing.layers, "stems need depth 'scene'"
    patches, heard = defaultdict[str, list[Patch]](list), {source.id: source for source in graph.sources}
    events = Timetable((event.span, (source, event)) for source in scene.sources for event in source.events)
    kept = {source.id: (source.concept, source.spans) for source in scene.sources}
    for id, own in graph.patches.items():
        if kept.get(id) == (heard[id].concept, heard[id].spans):
            patches[id] += own
            continue
        for patch in own:
            heirs = [
                (shared([patch.span], [span]), source.id)
                for span, (source, event) in events.during(patch.span)
                if source.id == id or event.guess == heard[id].concept
            ]
            if heirs:
                patches[max(heirs)[1]].append(patch)
    return Stems(graph.hearing.layers, scene.sources, patches)


def write_stems(graph: SceneGraph, stems: Stems, ids: Collection[str], folder: Path) -> None:
    """Writes NAME.wav for each layer, each source and the residue."""

    def waves(block: Block) -> Iterator[tuple[str, Floats]]:
        masked, layers = MaskedBlock(block), layer_masks(stems.layers, block.reach)
        # The last of each set is what the others leave, so that the set adds up exactly.
        sets = {"sound": {str(kind): layers[kind] for kind in KINDS[:2]}, RESIDUE: stems.masks(block.reach)}
        for last, masks in sets.items():
            left = block.wave.copy()
            for name, mask in masks.items():
                left -= (wave := masked.wave(mask))
                yield name, wave
            yield last, left
        yield from ((id, np.zeros_like(block.wave)) for id in ids if id not in sets[RESIDUE])

    _write(graph, {name: folder / f"{name}.wav" for name in (*KINDS, *ids, RESIDUE)}, waves)


def write_mix(graph: SceneGraph, stems: Stems, ids: Collection[str], remove: bool, path: Path) -> None:
    """These sources alone, or the recording without them."""

    def waves(block: Block) -> Iterator[tuple[str, Floats]]:
        masks = [mask for id, mask in stems.masks(block.reach).items() if id in ids]
        wave = MaskedBlock(block).wave(np.sum(masks, axis=0)) if masks else np.zeros_like(block.wave)
        yield "mix", block.wave - wave if remove else wave

    _write(graph, {"mix": path}, waves)


def _write(graph: SceneGraph, paths: dict[str, Path], waves: Waves) -> None:
    with ExitStack() as files:
        writers = {
            name: files.enter_context(
                audio_writer(path, *graph.original.format, LOSSLESS[path.suffix.lower()])
            )
            for name, path in paths.items()
        }
        for block in graph.original.blocks():
            for name, wave in waves(block):
                writers[name](block.trim(wave).T)
            graph.progress("Writing stems", block.second / graph.recording.duration)
