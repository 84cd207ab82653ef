"""Find the recordings that each row of a table speaks of."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache

from earwitness.errors import EarwitnessError
from earwitness.library.origins.clues import Clues, merge

WILDCARD = re.compile(r"[*?]|\[[^]]+\]")
ANY_NAME = re.compile(r"\*+(\.[^*?[]*|\.\*)?")  # such as *.wav, which singles nothing out

Parts = tuple[str, ...]  # of a path. An absolute one starts with an empty part, or a drive
# A key and a path that it fits, with how deep into the path the key's own text reaches.
Hit = tuple[str, str, int]


def match(rows: Mapping[str, Clues], paths: Iterable[str]) -> tuple[dict[str, Clues], list[str]]:
    """The merged clues of each path that some row fits, and the keys that fit none.

    A key is tried as the name of a file, then of a folder, then as a pattern.
    """
    recordings = {path: _parts(path) for path in paths}
    unused = {key: _parts(key) for key in rows}
    ranked: defaultdict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for find in (_files, _folders, _patterns):
        first: dict[str, str] = {}
        for key, path, depth in find(unused, recordings) if unused else ():
            if first.setdefault(key, path) != path and rows[key].started_at:
                raise EarwitnessError(
                    f"the row for {key!r} gives a start, but fits several files, such as {first[key]} and "
                    f"{path}; give each file a row with its folder, or leave the start empty"
                )
            ranked[path].append((-depth, -len(WILDCARD.sub("", key)), key))
        unused = {key: parts for key, parts in unused.items() if key not in first}
    return {path: merge([rows[key] for *_, key in sorted(own)]) for path, own in ranked.items()}, list(unused)


def _parts(path: str) -> Parts:
    first, *rest = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple(part for part in (first, *filter(None, rest)) if part not in (".", ".."))


def _by_parts(keys: Mapping[str, Parts]) -> dict[Parts, list[str]]:
    index: dict[Parts, list[str]] = {}
    for key, parts in keys.items():
        index.setdefault(parts, []).append(key)
    return index


def _files(keys: Mapping[str, Parts], recordings: Mapping[str, Parts]) -> Iterator[Hit]:
    index = _by_parts({key: parts for key, parts in keys.items() if not key.endswith(("/", "\\"))})
    lengths = set(map(len, index))
    for path, parts in recordings.items():
        stem = (*parts[:-1], parts[-1].rpartition(".")[0])
        for tail in {whole[-length:] for whole in (parts, stem) for length in lengths}:
            for key in index.get(tail, ()):
                yield key, path, len(parts) + 1  # deeper than any pattern


def _folders(keys: Mapping[str, Parts], recordings: Mapping[str, Parts]) -> Iterator[Hit]:
    index = _by_parts(keys)

    @cache
    def depths(folder: Parts) -> dict[str, int]:
        runs = ((start, end) for end in range(len(folder) + 1) for start in range(end or 1))  # "." is ()
        return {key: end for start, end in runs for key in index.get(folder[start:end], ())}

    for path, parts in recordings.items():
        for key, depth in depths(parts[:-1]).items():
            yield key, path, depth


def _patterns(keys: Mapping[str, Parts], recordings: Mapping[str, Parts]) -> Iterator[Hit]:
    """A pattern is tried only on the paths that hold its rarest piece of plain text."""
    pieces = {
        key: {piece for part in parts for piece in WILDCARD.split(part)}
        for key, parts in keys.items()
        if WILDCARD.search(key)
    }
    counts = Counter(piece for own in pieces.values() for piece in own)
    index: dict[str, list[str]] = {}
    for key, own in pieces.items():
        index.setdefault(min(own - {""}, key=lambda one: (counts[one], -len(one)), default=""), []).append(
            key
        )
    lengths = set(map(len, index))

    @cache
    def candidates(part: str) -> Collection[str]:
        held = {part[start : start + length] for length in lengths for start in range(len(part) - length + 1)}
        return [key for piece in held & index.keys() for key in index[piece]]

    for path, parts in recordings.items() if index else ():
        for key in {key for part in parts for key in candidates(part)}:
            if (depth := _depth(keys[key], parts)) is not None:
                yield key, path, depth


def _depth(pattern: Parts, parts: Parts) -> int | None:
    """None unless the pattern fits the file, or a folder above it. Only ** spans folders."""
    reached = dict.fromkeys(range(len(parts)), 0)  # by the count of parts that are used up, the depth so far
    for glob in pattern:
        if glob == "**":
            reached = {end: depth for at, depth in reached.items() for end in range(at, len(parts))}
        else:
            reached = {
                at + 1: depth if ANY_NAME.fullmatch(glob) else at + 1
                for at, depth in reached.items()
                if at < len(parts) and fnmatchcase(parts[at], glob)
            }
    return max(reached.values(), default=None)
