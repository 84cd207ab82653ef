"""Transcribe all speech in time order, with the pauses cut out, and give each word to its speaker.

Where two people talk at once, Whisper hears one and then the other, each without the other's voice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from earwitness.audio.levels import step_power
from earwitness.audio.spans import Timetable, clip, total, widen
from earwitness.audio.spectra import masked
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEP, STEPS_PER_SECOND, Floats, Span
from earwitness.models.sets import Models
from earwitness.models.transcriber import CHUNK, Dictation
from earwitness.scene.nodes import Event, Source
from earwitness.scene.stems import Stems, frames_of, layer_masks, softened

# The first was chosen on the validation scenes, for word error, and the rest by judgement.
MARGIN = 5  # steps kept around speech, so that soft beginnings and ends survive
AT_ONCE = 3  # steps; turns that share this many are heard apart
LONG_TURN = 20  # steps
SPARSE = 0.5  # bytes of text a step; speech gives about three times as many
ROOM = CHUNK // STEP
TOGETHER = 16  # chunks that may be heard at once, and so know nothing of each other's language


@dataclass(frozen=True)
class Passage:
    """Turns that follow each other with no long pause and no overlap."""

    span: Span
    events: list[Event]


@dataclass(frozen=True)
class Said:
    text: str
    language: str
    odds: float  # of that language


def transcribe(
    speakers: list[Source],
    audio: Track,
    stems: Stems,
    models: Models,
    progress: Callable[[float], None],
) -> dict[str, Said]:
    """By event id."""
    turns = Timetable((event.span, (s.id, event)) for s in speakers for event in s.events)

    def speech(passage: Passage) -> Floats:
        span, own = passage.span, {event.id for event in passage.events}
        mask = softened(layer_masks(stems.layers, span)["speech"])
        rivals = [turn for _, turn in turns.during(span) if turn[1].id not in own]
        voices = stems.masks(span) if rivals else {}
        for id, event in rivals:
            frames = frames_of(clip(widen([event.span], 3, audio.steps), span)[0], span)
            mask[frames] -= voices[id][frames]
        return masked(audio, span, mask.clip(0))

    def hear(chunk: list[Passage]) -> tuple[dict[str, str], Dictation]:
        places, heard = (
            [(step, one) for one in chunk for step in range(*one.span)],
            defaultdict[str, str](str),
        )
        dictation = models.transcriber.hear(np.concatenate([speech(passage) for passage in chunk]), languages)
        for word in dictation.words:
            step, passage = places[min(int(word.time * STEPS_PER_SECOND), len(places) - 1)]
            heard[_deepest(passage.events, step + 0.5).id] += word.text
        return heard, dictation

    def hear_well(chunk: list[Passage]) -> tuple[dict[str, str], Dictation]:
        heard, dictation = hear(chunk)
        if skipped := list(_skipped(chunk, heard)):
            again, _ = hear(skipped)
            heard |= {id: text for id, text in again.items() if len(text) > len(heard.get(id, ""))}
        return heard, dictation

    events = [event for speaker in speakers for event in speaker.events]
    chunks = list(pack(passages(events, audio.steps), lambda span: audio.read(*span).ravel()))
    texts, languages = defaultdict[str, str](str), Counter[str]()
    tongues: dict[str, tuple[str, float]] = {}
    progress(0)
    done = 0
    while group := chunks[done : done + min(max(done, 1), TOGETHER)]:
        evidence = Counter[str]()
        for chunk, (heard, dictation) in zip(group, models.each(hear_well, group), strict=True):
            tongues |= {e.id: (dictation.language, dictation.odds) for one in chunk for e in one.events}
            evidence += dictation.evidence
            for id, text in heard.items():
                texts[id] += text
            progress((done := done + 1) / len(chunks))
        languages += evidence
    return {event.id: Said(texts[event.id].strip(), *tongues.get(event.id, ("", 0))) for event in events}


def _skipped(chunk: list[Passage], heard: dict[str, str]) -> Iterator[Passage]:
    """Whisper may pass over a whole turn when another voice follows. Such turns get a second hearing."""
    turns = [(span, event) for one in chunk for event in one.events for span in clip([event.span], one.span)]
    for (start, end), event in turns if len(turns) > 1 else ():
        if end - start >= LONG_TURN and len(heard.get(event.id, "").encode()) < SPARSE * (end - start):
            yield Passage((start, end), [event])


def passages(events: list[Event], steps: int) -> list[Passage]:
    runs: list[list[Event]] = []
    for event in sorted(events, key=lambda event: event.span):
        if runs and -AT_ONCE < event.span[0] - runs[-1][-1].span[1] <= 2 * MARGIN:
            runs[-1].append(event)
        else:
            runs.append([event])
    spans = ((run[0].span[0], max(event.span[1] for event in run)) for run in runs)
    return [Passage(widen([span], MARGIN, steps)[0], run) for span, run in zip(spans, runs, strict=True)]


def pack(passages: list[Passage], read: Callable[[Span], Floats]) -> Iterator[list[Passage]]:
    """Fill chunks of up to ROOM steps. A passage too long for one is cut where it is quietest."""
    chunk: list[Passage] = []
    for passage in passages:
        start, end = passage.span
        if chunk and total(one.span for one in chunk) + end - start > ROOM:
            yield chunk
            chunk = []
        while end - start > ROOM:
            earliest = start + 2 * ROOM // 3
            cut = earliest + int(step_power(read((earliest, start + ROOM))).argmin())
            yield [_part(passage, (start, cut))]
            start = cut
        chunk.append(_part(passage, (start, end)))
    if chunk:
        yield chunk


def _part(passage: Passage, span: Span) -> Passage:
    near = [event for event in passage.events if clip([event.span], span)]
    return replace(passage, span=span, events=near or passage.events)


def _deepest(events: list[Event], step: float) -> Event:
    return max(events, key=lambda event: min(step - event.span[0], event.span[1] - step))
