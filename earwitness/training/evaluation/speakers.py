"""Read RTTM files, and score who speaks when with pyannote.metrics."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm, load_uem
from pyannote.metrics.diarization import DiarizationErrorRate

from earwitness.audio.spans import flags_of
from earwitness.audio.units import STEPS_PER_SECOND
from earwitness.training.evaluation.events import during, steps_of
from earwitness.training.evaluation.figures import EXCERPT, Diarised, Figures, Mistake, Timed

COLLAR = 0.5  # seconds around each boundary, so a quarter on each side, as NIST scores
PARTS = {"missed": "missed detection", "false_alarm": "false alarm", "confusion": "confusion"}
MISTAKES = 3
READERS: dict[str, Callable[[Path], dict[str, Any]]] = {".rttm": load_rttm, ".uem": load_uem}


@dataclass(frozen=True)
class Turns:
    speakers: Annotation
    scored: Timeline | None  # from a UEM file


def read_turns(files: Sequence[Path], recordings: Sequence[Path], problems: list[str]) -> dict[Path, Turns]:
    """From RTTM and UEM files. A recording goes by the name in the lines, or else by that of their file."""
    named = dict[str, list[Path]]()
    for path in recordings:
        for name in {path.name, path.stem, "_".join(path.stem.split())}:
            named.setdefault(name, []).append(path)
    found: dict[str, dict[Path, Annotation | Timeline]] = {".rttm": {}, ".uem": {}}
    for file in files:
        suffix = file.suffix.lower()
        try:
            read = {name: one for name, one in READERS[suffix](file).items() if one}  # a comment has no turn
            if not all(math.isfinite(e) for one in read.values() for at in _segments(one) for e in at):
                raise ValueError
        except (ValueError, OSError):
            problems.append(f"{file}: cannot be read as {suffix[1:].upper()}")
            continue
        for name, one in (read or ({file.stem: Annotation()} if suffix == ".rttm" else {})).items():
            paths = named.get(name) or named.get(file.stem, []) * (len(read) == 1)
            paths = [path for path in paths if path.parent == file.parent] or paths
            if len(paths) != 1:
                problems.append(f"{file}: {len(paths) or 'no'} recordings are called {name}")
            elif found[suffix].setdefault(paths[0], one) is not one:
                problems.append(f"{file}: an earlier file already covers {name}")
    return {path: Turns(one, found[".uem"].get(path)) for path, one in found[".rttm"].items()}


def _segments(read: Annotation | Timeline) -> list[Segment]:
    return list(read if isinstance(read, Timeline) else read.itersegments())


def score_speakers(
    turns: Mapping[Path, Turns], heard: Mapping[Path, tuple[float, Sequence[Timed]]]
) -> Figures:
    """`heard` has each recording's duration and turns. Overlapping speech is scored."""
    lenient, strict = DiarizationErrorRate(collar=COLLAR), DiarizationErrorRate()
    rows, sides = list[Diarised](), {}
    for path, (duration, events) in heard.items():
        found = Annotation()
        for number, one in enumerate(events):
            found[Segment(one.start, one.end), number] = one.label
        sides[path] = truth, found = turns[path].speakers.support(), found.support()
        scored = turns[path].scored or Timeline([Segment(0, duration)])
        strict(truth, found, uem=scored)
        parts = lenient(truth, found, uem=scored, detailed=True)
        shares = {name: parts[part] / parts["total"] if parts["total"] else 0 for name, part in PARTS.items()}
        counts = {"speakers": len(truth.labels()), "speakers_found": len(found.labels())}
        rows.append(Diarised(path=path, der=parts[lenient.name], **shares, **counts))
    rows.sort(key=lambda row: -row.der)
    return {
        "der": abs(lenient),
        "der_no_collar": abs(strict),
        "speaker_count_right": np.mean([row.speakers == row.speakers_found for row in rows]),
        "diarised": rows,
        "mistakes": [
            _mistake(row, heard[row.path][0], *sides[row.path]) for row in rows[:MISTAKES] if row.der
        ],
    }


def _mistake(row: Diarised, duration: float, truth: Annotation, found: Annotation) -> Mistake:
    """The stretch with the most errors, with each speaker under the name of the one it is paired with."""
    paired = DiarizationErrorRate().optimal_mapping(truth, found)
    names = {name: paired.get(name, f"{name}, unpaired") for name in found.labels()}
    true, named = (
        [Timed(str(name), at.start, at.end) for at, _, name in side.itertracks(yield_label=True)]
        for side in (truth, found.rename_labels(names))
    )
    errors = np.zeros(math.ceil(duration * STEPS_PER_SECOND))
    for name in {one.label for one in (*true, *named)}:
        a, b = (
            flags_of([steps_of(e) for e in side if e.label == name], len(errors)) for side in (true, named)
        )
        errors += a ^ b
    window = np.ones(min(len(errors), EXCERPT * STEPS_PER_SECOND))
    start = int(np.convolve(errors, window, "valid").argmax()) / STEPS_PER_SECOND
    end = min(duration, start + EXCERPT)
    return Mistake(
        kind="speakers",
        path=row.path,
        start=start,
        end=end,
        label=row.path.name,
        summary=f"Error {row.der:.0%}. Speakers: {row.speakers}, and found: {row.speakers_found}",
        weight=row.der,
        truth=during(true, start, end),
        heard=during(named, start, end),
    )
