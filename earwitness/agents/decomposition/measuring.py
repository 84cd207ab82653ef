"""Measure each source on its own stem: its attributes, and its levels at the recording's own rate."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from earwitness.audio.attributes import LOUD_DB, QUIET_DB, Contours, attributes, contours, direction, grade
from earwitness.audio.levels import decibels
from earwitness.audio.masking import MaskedBlock
from earwitness.audio.meter import Reading, by_second, read_meter, statistics, third_octaves
from earwitness.audio.spans import Timetable, clip
from earwitness.audio.spectra import power_in
from earwitness.audio.units import FRAME_RATE, FRAMES_PER_STEP, Facts, Floats, Span
from earwitness.scene.edits import Edit, Measurement, Metering
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Levels, LoggedLevels, Source
from earwitness.scene.stems import Stems, frames_of


def measure(scene: SceneGraph) -> Iterator[Edit]:
    """The recording's levels and, where there are stems, each source's measurement."""
    stems, calibration = scene.stems, scene.options.calibration
    whole, readings = _read_meters(scene, stems)
    power = np.concatenate([reading.power for reading in whole.values()])
    overall, log = _levels(whole, [power], calibration), by_second(power.mean(axis=1), calibration or 0)
    yield Metering("recording", LoggedLevels(**dict(overall), by_second=log))
    if not stems:
        return
    events = _contours(scene, stems)
    for source in scene.sources:
        runs = _runs(source, readings[source.id])
        levels = _levels(readings[source.id], runs, calibration)
        relative = round(levels.LAeq - overall.LAeq, 1)
        facts: Facts = {
            "loudness": grade(relative, "quiet", QUIET_DB, "moderate", LOUD_DB, "loud"),
            "loudness_db": relative,
        }
        facts |= attributes(events[source.id], source.kind)
        facts |= direction(np.concatenate(runs)) if runs[0].shape[1] == 2 else {}
        by_event = {e.id: float(decibels(run.mean())) for e, run in zip(source.events, runs, strict=True)}
        yield Measurement(source.id, scene.versions[source.id], facts, levels, by_event)


Readings = dict[int, Reading]  # by the first frame of their block


def _read_meters(scene: SceneGraph, stems: Stems | None) -> tuple[Readings, dict[str, Readings]]:
    whole, own = Readings(), defaultdict[str, Readings](dict)
    for block in scene.original.blocks():
        masked, frame = MaskedBlock(block), block.second * FRAME_RATE
        whole[frame] = read_meter(block, block.wave)
        for id, mask in (stems.masks(block.reach) if stems else {}).items():
            own[id][frame] = read_meter(block, masked.wave(mask))
        scene.progress("Measuring", block.second / scene.recording.duration)
    return whole, own


def _runs(source: Source, readings: Readings) -> list[Floats]:
    """The A-weighted power (frame, channel) during each event."""
    blocks = Timetable(((first, first + len(r.power)), r.power) for first, r in readings.items())
    runs = []
    for start, end in source.spans:
        frames = start * FRAMES_PER_STEP, end * FRAMES_PER_STEP
        parts = [power[max(0, frames[0] - at) : frames[1] - at] for (at, _), power in blocks.during(frames)]
        runs.append(np.concatenate(parts) if parts else next(iter(readings.values())).power[:1] * 0)
    return runs


def _levels(readings: Readings, runs: list[Floats], calibration: float | None) -> Levels:
    energy = np.stack([reading.bands for reading in readings.values()]).sum(axis=0)
    return Levels(
        unit="dBFS" if calibration is None else "dB SPL",
        third_octaves=third_octaves(energy, sum(map(len, runs)), calibration or 0),
        **statistics([run.mean(axis=1) for run in runs], calibration or 0),
    )


def _contours(scene: SceneGraph, stems: Stems) -> dict[str, list[tuple[int, Contours]]]:
    """For each source, each event's first frame and contours."""
    events = Timetable((span, source.id) for source in scene.sources for span in source.spans)
    pieces = defaultdict[tuple[str, Span], list[Contours]](list)
    for block in scene.audio.blocks():
        if sounding := events.during(block):
            power, masks = power_in(scene.audio, block), stems.masks(block)
            for span, id in sounding:
                frames = frames_of(clip([span], block)[0], block)
                pieces[id, span].append(contours(power[frames] * masks[id][frames] ** 2))
    found = defaultdict(list)
    for (id, span), parts in pieces.items():
        found[id].append(
            (span[0] * FRAMES_PER_STEP, Contours(*map(np.concatenate, zip(*parts, strict=True))))
        )
    return found
