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
from earwitness.scene.scene import Scene
from earwitness.services.destination import PAGE, Destination, printable
from earwitness.services.rendering import stems_for, write_stems


def export(scene: Scene, format: str, ontology: Ontology) -> str:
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
    return writers[format](scene)


def save(scene: Scene, graph: SceneGraph | None, destination: Destination, ontology: Ontology) -> Scene:
    """Returns the scene as written, with paths relative to its file. Without a graph, the stems stay."""
    recording = graph.original.path if graph else Path(scene.recording.path)
    scene = _as_written(scene, destination)
    with destination.staging(new_stems=bool(destination.stems and graph)) as folder:
        if destination.stems and graph:
            (folder / destination.name).mkdir()
            ids = [source.id for source in scene.sources]
            write_stems(graph, stems_for(scene, graph), ids, folder / destination.name)
        for format in {"json", *destination.formats}:
            if format == PAGE:
                from earwitness.services.dashboard.standalone import page

                stems = (folder if graph else destination.folder) / destination.name
                text = page(scene, recording, stems if destination.stems else None)
            else:
                text = export(scene, format, ontology)
            (folder / destination.file(format).name).write_text(text, "utf-8", newline="\n")
    return scene


def has_stems(scene: Scene, destination: Destination) -> bool:
    """Whether those of these very sources are there already."""
    wanted = _as_written(scene, destination)
    try:
        there = Scene.load(destination.file())
    except (OSError, ValueError):
        return False

    def cast(one: Scene) -> object:
        sources = [(source.stem, source.concept, source.spans) for source in one.sources]
        return one.recording.id, one.models, one.layers, one.trace, sources

    files = (destination.folder / destination.name / f"{name}.wav" for name in scene.stem_names())
    return cast(there) == cast(wanted) and all(file.is_file() for file in files)


def _as_written(scene: Scene, destination: Destination) -> Scene:
    path = Path(scene.recording.path)
    with suppress(ValueError):  # on another drive, the path stays absolute
        path = Path(os.path.relpath(path.parent.resolve() / path.name, destination.folder.resolve()))
    recording = scene.recording.model_copy(update={"path": printable(path.as_posix())})
    scene = scene.model_copy(update={"recording": recording})
    return scene.with_stems(printable(destination.name)) if destination.stems else scene
