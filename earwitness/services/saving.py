"""Write a scene file, its stems and its exports."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rdf import turtle
from earwitness.scene import exports
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import KINDS
from earwitness.scene.scene import Scene
from earwitness.services.destination import Destination
from earwitness.services.rendering import RESIDUE, write_stems


def printable(path: str | Path) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def save(scene: Scene, graph: SceneGraph, destination: Destination, ontology: Ontology) -> Scene:
    """Returns the scene as written, with its paths relative to the scene file."""
    writers: dict[str, Callable[[Scene], str]] = {
        "json": lambda scene: scene.model_dump_json(indent=1) + "\n",
        "rttm": exports.rttm,
        "dcase": exports.dcase,
        "audacity": exports.audacity,
        "raven": exports.raven,
        "vtt": exports.webvtt,
        "jams": exports.jams,
        "turtle": partial(turtle, ontology=ontology),
    }
    path = Path(scene.recording.path)
    with suppress(ValueError):  # on another drive, the path stays absolute
        path = Path(os.path.relpath(path.parent.resolve() / path.name, destination.folder.resolve()))
    recording = scene.recording.model_copy(update={"path": printable(path.as_posix())})
    scene = scene.model_copy(update={"recording": recording})
    with destination.staging() as folder:
        if destination.stems and (stems := graph.stems):
            (folder / destination.name).mkdir()
            scene = _with_stems(scene, destination.name, write_stems(graph, stems, folder / destination.name))
        for format in {"json", *destination.formats}:
            (folder / destination.file(format).name).write_text(writers[format](scene), "utf-8", newline="\n")
    return scene


def _with_stems(scene: Scene, folder: str, names: list[str]) -> Scene:
    paths = {name: printable(f"{folder}/{name}.wav") for name in names}
    sources = [source.model_copy(update={"stem": paths[source.id]}) for source in scene.sources]
    layers = {kind: paths[kind] for kind in KINDS}
    return scene.model_copy(update={"layers": layers, "residue": paths[RESIDUE], "sources": sources})
