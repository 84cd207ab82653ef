"""What an evaluation finds. Shares run from 0 to 1, and times are seconds."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, PlainSerializer

NONE = "(none)"  # of the data's labels
MISTAKES, OF_A_LABEL = 18, 3  # so that one bad class does not fill the list
EXCERPT = 12  # seconds of a mistake to listen to
# A file's name may hold bytes that are not UTF-8.
File = Annotated[Path, PlainSerializer(lambda path: os.fsencode(path).decode(errors="replace"))]


class Timed(NamedTuple):
    label: str
    start: float
    end: float
    confidence: float = 1


class Mistake(BaseModel):
    kind: Literal["label", "speakers", "stem"]
    path: File
    start: float
    end: float
    label: str
    summary: str
    weight: float = Field(exclude=True)
    truth: list[Timed] = Field([], exclude=True)
    heard: list[Timed] = Field([], exclude=True)
    waves: dict[str, Any] = Field({}, exclude=True, repr=False)  # further audio to compare, by its caption


class ClassFigures(BaseModel):
    label: str
    count: int  # of clips or events
    precision: float
    recall: float
    f1: float
    average_precision: float
    event_f1: float | None = None


class Confusion(BaseModel):
    labels: list[str]  # of both the rows, which are the references, and the columns
    counts: list[list[int]]


class Diarised(BaseModel):
    path: File
    der: float
    missed: float  # these three are shares of the reference's speech, and add up to `der`
    false_alarm: float
    confusion: float
    speakers: int
    speakers_found: int


class Separated(BaseModel):
    path: File
    reference: str
    source: str | None  # what the stem that was paired with it is called
    mixture_db: float
    si_sdr: float
    gain_while_sounding: float | None


class Evaluation(BaseModel):
    """A figure is None where the data has no reference for it."""

    data: str
    system: str
    recordings: int

    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None  # Wilson's, at 95%
    accuracy_unseen: float | None = None  # where some of the clips were trained on, that of the rest
    precision: float | None = None  # these four are means over the classes
    recall: float | None = None
    f1: float | None = None
    map: float | None = None
    segment_f1: float | None = None  # these two pool all classes
    event_f1: float | None = None
    der: float | None = None
    der_no_collar: float | None = None
    speaker_count_right: float | None = None
    si_sdr: float | None = None  # dB, as are the gains
    si_sdr_gain: float | None = None
    si_sdr_gain_while_sounding: float | None = None

    trained_on: int = 0  # recordings that the system has learnt from
    warnings: list[str] = []
    problems: list[str] = []  # what was left out
    meanings: dict[str, list[str]] = {}  # for each label, the concepts or classes that count as it
    unmatched: list[str] = []
    classes: list[ClassFigures] = Field([], repr=False)
    confusion: Confusion | None = Field(None, repr=False)
    diarised: list[Diarised] = Field([], repr=False)
    separated: list[Separated] = Field([], repr=False)
    mistakes: list[Mistake] = Field([], repr=False)
    curve: tuple[list[float], list[float]] | None = Field(None, exclude=True, repr=False)  # recall, precision
    report: File | None = None


Figures = dict[str, Any]  # some of an Evaluation's fields


def worst(mistakes: Iterable[Mistake], count: int = MISTAKES) -> list[Mistake]:
    kept, seen = list[Mistake](), Counter[str]()
    for one in sorted(mistakes, key=lambda one: -one.weight):
        seen[one.label] += 1
        kept += [one] * (seen[one.label] <= OF_A_LABEL)
    return kept[:count]
