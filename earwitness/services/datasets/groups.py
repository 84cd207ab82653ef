"""Tell which examples come from one source recording."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from earwitness.training.examples import Example

FREESOUND = re.compile(r"(\d+)-\d-\d+-\d+|\d-(\d+)-[A-Z]-\d+")  # UrbanSound8K's names, and ESC-50's
PIECE = re.compile(r"(.+?)(?:[-_. ]+(?:part|seg|segment|slice|chunk|aug|copy)[-_ ]?\d*| ?\(\d+\))+", re.I)
NUMBERED = re.compile(r"(.+?)(?:[-_ ]\d+(?:\.\d+)?s?)")


def grouped(examples: Sequence[Example]) -> list[Example]:
    """A stated group counts, and otherwise the file's name. Copies of a file join their groups."""
    series = _series(examples)
    names = [one.group or _source(one, series) for one in examples]
    joined = DisjointSet([*names, *((one.recording,) for one in examples)])
    for one, name in zip(examples, names, strict=True):
        joined.merge(name, (one.recording,))
    first = dict[object, str]()
    return [
        replace(one, group=first.setdefault(joined[name], name))
        for one, name in zip(examples, names, strict=True)
    ]


def _source(example: Example, series: set[str]) -> str:
    stem = _whole(example)
    if found := FREESOUND.fullmatch(stem):
        return found[1] or found[2]
    if (found := NUMBERED.fullmatch(stem)) and found[1] in series:
        return found[1]
    return str(example.path.absolute().parent / stem)


def _whole(example: Example) -> str:
    return found[1] if (found := PIECE.fullmatch(example.path.stem)) else example.path.stem


def _series(examples: Sequence[Example]) -> set[str]:
    """Names that are numbered through, where a class has several: pond_1, pond_2, lake_1 and lake_2.

    A class that is all dog_1, dog_2 and so on is only being counted.
    """
    counts = defaultdict[str, Counter[str]](Counter)
    for label, stem in {(one.label, _whole(one)) for one in examples}:
        if found := NUMBERED.fullmatch(stem):
            counts[label][found[1]] += 1
    several = ([name for name, count in own.items() if count > 1] for own in counts.values())
    return {name for names in several if len(names) > 1 for name in names}
