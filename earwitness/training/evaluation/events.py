"""Score timed events as DCASE does: by one-second segments, and by their onsets and offsets."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mir_eval.transcription import match_notes

from earwitness.audio.spans import Timetable
from earwitness.audio.units import STEPS_PER_SECOND, Span
from earwitness.training.evaluation.classes import Trials, summarise
from earwitness.training.evaluation.figures import EXCERPT, NONE, Figures, Mistake, Timed, worst

COLLAR, OFFSET_SHARE = 0.2, 0.2  # seconds, and of the event's length; those of DCASE's task 4
AROUND = 1  # seconds to listen to on each side of an event


@dataclass(frozen=True)
class Annotated:
    """A recording's events in the reference, and as they were heard."""

    path: Path
    duration: float
    truth: Sequence[Timed]
    heard: Sequence[Timed]
    beside: Sequence[Timed] = ()  # what else was heard, which is none of the labels


def score_events(recordings: Sequence[Annotated]) -> Figures:
    """What is heard under a label that no reference has is not scored."""
    rows = {label: list[tuple[bool, bool, float, float]]() for label in _labels(recordings)}
    hits, events, pairs, mistakes = Counter[str](), Counter[str](), list[tuple[str, str]](), list[Mistake]()
    for one in recordings:
        truth, heard = _by_label(one.truth), _by_label(one.heard)
        for label in rows.keys() & {*truth, *heard}:
            true, named = _segments(truth[label]), _segments(heard[label])
            rows[label] += [(at in true, at in named, named.get(at, 0), 1) for at in true | named]
            hits[label] += _matches(truth[label], heard[label])
            events[label] += len(truth[label]) + len(heard[label])
        for event, answer in _answers(one):
            pairs.append((event.label if event else NONE, answer.label if answer else NONE))
            mistakes += [_mistake(one, event, answer)] if pairs[-1][0] != pairs[-1][1] else []
    seconds = sum(math.ceil(one.duration) for one in recordings)
    trials = {
        label: Trials.of([*own, (False, False, 0, max(0, seconds - len(own)))]) for label, own in rows.items()
    }
    figures = summarise(trials, pairs, [true == named for true, named in pairs if true != NONE])
    for each in figures["classes"]:
        each.event_f1 = 2 * hits[each.label] / events[each.label]
    return figures | {
        "segment_f1": Trials.pooled(list(trials.values())).precision_recall_f1()[2],
        "event_f1": 2 * hits.total() / events.total(),
        "mistakes": [_shown(one, recordings) for one in worst(mistakes)],
    }


def steps_of(event: Timed) -> Span:
    return math.floor(event.start * STEPS_PER_SECOND), math.ceil(event.end * STEPS_PER_SECOND)


def during(events: Iterable[Timed], start: float, end: float) -> list[Timed]:
    return [one for one in events if one.start < end and one.end > start]


def _labels(recordings: Sequence[Annotated]) -> list[str]:
    return sorted({event.label for one in recordings for event in one.truth})


def _by_label(events: Iterable[Timed]) -> defaultdict[str, list[Timed]]:
    found = defaultdict(list)
    for event in events:
        found[event.label].append(event)
    return found


def _segments(events: Iterable[Timed]) -> dict[int, float]:
    """By the seconds that they touch, the highest confidence."""
    rising = sorted(events, key=lambda one: one.confidence)
    return {at: one.confidence for one in rising for at in range(math.floor(one.start), math.ceil(one.end))}


def _matches(truth: Sequence[Timed], heard: Sequence[Timed]) -> int:
    """mir_eval's notes of one pitch are sed_eval's events, which does not import on today's setuptools.

    It compares all pairs, so it gets each run of onsets that lie close enough to match.
    """
    rows = np.array(sorted((e.start, e.end, side) for side, own in enumerate((truth, heard)) for e in own))
    count = 0
    for run in np.split(rows, np.flatnonzero(np.diff(rows[:, 0]) > 2 * COLLAR) + 1):
        true, named = (run[run[:, 2] == side, :2] for side in (0, 1))
        if len(true) and len(named):
            rule = {"onset_tolerance": COLLAR, "offset_min_tolerance": COLLAR, "offset_ratio": OFFSET_SHARE}
            count += len(match_notes(true, np.ones(len(true)), named, np.ones(len(named)), **rule))
    return count


def _answers(recording: Annotated) -> Iterator[tuple[Timed | None, Timed | None]]:
    """Each reference event with one of its label that overlaps it, or else with a false one that does.

    Then the false events that stood for none.
    """

    def overlapping(table: Timetable[Timed], event: Timed) -> list[Timed]:
        return during((one for _, one in table.during(steps_of(event))), event.start, event.end)

    truth, heard = (Timetable((steps_of(e), e) for e in own) for own in (recording.truth, recording.heard))
    false = dict.fromkeys(
        e for e in recording.heard if all(e.label != t.label for t in overlapping(truth, e))
    )
    blamed = set()
    for event in recording.truth:
        near = overlapping(heard, event)
        found = [one for one in near if one.label == event.label] or [one for one in near if one in false]
        answer = max(
            found, key=lambda one: min(one.end, event.end) - max(one.start, event.start), default=None
        )
        blamed.add(answer)
        yield event, answer
    yield from ((None, one) for one in false if one not in blamed)


def _mistake(recording: Annotated, event: Timed | None, answer: Timed | None) -> Mistake:
    """The worst is long, and sure."""
    main = event or answer
    assert main
    if event and answer:
        summary = f"{event.label}: taken for {answer.label} ({answer.confidence:.0%})"
    else:
        summary = f"{main.label}: " + ("missed" if event else f"a false alarm ({main.confidence:.0%})")
    start = max(0, main.start - AROUND)
    return Mistake(
        kind="label",
        path=recording.path,
        start=start,
        end=max(start, min(recording.duration, main.end + AROUND, start + EXCERPT)),
        label=main.label,
        summary=summary,
        weight=min(main.end - main.start, EXCERPT) * main.confidence,
    )


def _shown(mistake: Mistake, recordings: Sequence[Annotated]) -> Mistake:
    own = next(one for one in recordings if one.path == mistake.path)
    mistake.truth, mistake.heard = (
        during(side, mistake.start, mistake.end) for side in (own.truth, [*own.heard, *own.beside])
    )
    return mistake
