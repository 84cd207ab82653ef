"""A scene's events in the text formats that other tools read."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import PurePath

from earwitness.audio.units import RATE
from earwitness.scene.nodes import Event
from earwitness.scene.scene import Scene

FORMULA = ("=", "+", "-", "@", "\t", "\r")  # how text starts that a spreadsheet would run


def inert(value: object) -> object:
    """A cell that a spreadsheet shows as it is."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(' "').startswith(FORMULA) else value


def rttm(scene: Scene) -> str:
    file, names = _word(PurePath(scene.recording.path).stem), scene.names()
    return "".join(
        f"SPEAKER {file} 1 {e.start:.3f} {e.end - e.start:.3f} <NA> <NA> {_word(names[s.id])} <NA> <NA>\n"
        for s, e in scene.timeline()
        if s.kind == "speech"
    )


def dcase(scene: Scene) -> str:
    """Readers in this field also split on commas and semicolons, so a label is the concept's first name."""
    file = PurePath(scene.recording.path).name
    if file.lstrip(" ").startswith((*FORMULA, '"')):
        file = f"./{file}"  # the same file, but no formula to a spreadsheet
    rows = [
        (file, f"{event.start:.3f}", f"{event.end:.3f}", source.concept.short_label)
        for source, event in scene.timeline()
        if source.concept
    ]
    return _table([("filename", "onset", "offset", "event_label"), *rows])


def audacity(scene: Scene) -> str:
    names = scene.names()
    return _table(
        (
            f"{event.start:.6f}",
            f"{event.end:.6f}",
            names[source.id] + (f": {event.text}" if event.text else ""),
        )
        for source, event in scene.timeline()
    )


def raven(scene: Scene) -> str:
    """Each box spans the whole band that the models hear."""
    names = scene.names()
    box = ("Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)")
    rows = [
        (number, "Spectrogram 1", 1, event.start, event.end, 0, RATE // 2, names[source.id], event.confidence)
        for number, (source, event) in enumerate(scene.timeline(), 1)
    ]
    return _table([("Selection", "View", "Channel", *box, "Annotation", "Confidence"), *rows])


def webvtt(scene: Scene) -> str:
    """Captions: words under their speaker's name, and everything else in brackets."""
    names = scene.names()
    cues = [
        f"{_clock(e.start)} --> {_clock(e.end)}\n{_caption(names[s.id], e)}\n" for s, e in scene.timeline()
    ]
    return "\n".join(["WEBVTT\n", *cues])


def jams(scene: Scene) -> str:
    """One annotation for each source."""
    names = scene.names()
    annotations = [
        {
            "namespace": "tag_open",
            "annotation_metadata": {"data_source": "Earwitness, model-labelled"},
            "sandbox": {"source": source.id, "concept": source.concept and source.concept.id},
            "data": [_observation(names[source.id], event) for event in source.events],
        }
        for source in scene.sources
    ]
    metadata = {"duration": scene.recording.duration, "jams_version": "0.3.5"}
    return json.dumps({"file_metadata": metadata, "annotations": annotations}, indent=1) + "\n"


def _observation(name: str, event: Event) -> dict[str, float | str]:
    duration = round(event.end - event.start, 6)
    return {"time": event.start, "duration": duration, "value": name, "confidence": event.confidence}


def _word(text: str) -> str:
    return re.sub(r"\s", "_", text)


def _line(text: str) -> str:
    return re.sub(r"[^\S ]", " ", text)


def _table(rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(_line(str(inert(cell))) for cell in row) + "\n" for row in rows)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _caption(name: str, event: Event) -> str:
    name, text = (html.escape(_line(part), quote=False) for part in (name, event.text or ""))
    return f"<v {name}>{text}" if text else f"[{name}]"
