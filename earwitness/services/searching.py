"""Read a search such as "dog while it rains", and run it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice

import numpy as np
from sqlalchemy import Connection

from earwitness.audio.units import STEPS_PER_SECOND
from earwitness.errors import QueryError
from earwitness.library import finding
from earwitness.library.finding import Search, Wanted
from earwitness.library.folder import Library
from earwitness.library.found import Found
from earwitness.library.lessons import Lessons
from earwitness.library.prints import Impression
from earwitness.library.scenes import Scenes, speaker_term
from earwitness.ontology.rulebook import settings, situations
from earwitness.ontology.selection import concepts_called, words_in
from earwitness.ontology.use_cases import use_case
from earwitness.scene.nodes import Source
from earwitness.scene.scene import Scene
from earwitness.services.archive import Archive

LONGEST = 500  # characters
MOST_PARTS, MOST_EXAMPLES = 20, 50
LINKS = {"while": "while", "during": "while", "with": "while", "over": "while", "in": "while", "on": "while"}
LINKS |= {"without": "without", "then": "before", "before": "before", "after": "after", "and": "and"}
OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
LINK = re.compile(rf"(?:,?\s+and(?=\s+then\b))?,?\s+({'|'.join(LINKS)})\s+{OUTSIDE_QUOTES}", re.I)
EITHER = re.compile(rf"(?:,|\bor\b){OUTSIDE_QUOTES}", re.I)
TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*([ap]m)?"
HOURS = re.compile(rf"{TIME}\s*(?:-|\u2013|and|to)\s*{TIME}", re.I)
BETWEEN = re.compile(rf"\b(?:between|from)\s+({HOURS.pattern})\b{OUTSIDE_QUOTES}", re.I)
AT = re.compile(rf"\b(?:at|in)\s+{OUTSIDE_QUOTES}", re.I)


@dataclass(frozen=True)
class Request:
    text: str = ""
    like: str | None = None  # a file, or a span of one
    use_case: str | None = None
    place: str | None = None
    device: str | None = None
    since: str | None = None
    until: str | None = None
    between: str | None = None
    confidence: float = 0


@dataclass
class Findings:
    found: list[Found] = field(default_factory=list)
    reading: str = ""  # how the words were understood


def search(archive: Archive, request: Request, limit: int | None) -> Findings:
    if not any(vars(request).values()):
        raise QueryError("say what to search for, such as 'dog while it rains', or give an example")
    if len(request.text) > LONGEST:
        raise QueryError(f"a search may have {LONGEST} characters")
    if (limit is not None and limit < 1) or (request.like and not limit):
        raise QueryError("the limit must be 1 or more, and a search by example needs one")
    example = _impression(request.like, archive.library) if request.like else None
    archive.refresh()
    with archive.database.reading() as connection:
        if example and request == Request(like=request.like):
            return Findings(finding.by_example(connection, *example, None, limit or 0))
        reader = Reader(archive, connection)
        plan = reader.read(request)
        if example:
            return Findings(finding.by_example(connection, *example, plan, limit or 0), reader.reading)
        return Findings(finding.by_words(connection, plan, limit), reader.reading)


def like_stored(
    archive: Archive, scene: Scene, source: Source | None, start: float, end: float, limit: int
) -> list[Found] | None:
    """What sounds like a source in that span, by its prints. None if it has none there."""
    with archive.database.reading() as connection:
        rows, space = finding.stored_prints(connection, scene.recording.id)
        inside = (rows["start"] < end * STEPS_PER_SECOND) & (rows["end"] > start * STEPS_PER_SECOND)
        if not (source and len(own := rows[inside & (rows["source"] == int(source.id[1:]))])):
            return None
        vector = np.average(own["vector"], 0, own["end"] - own["start"]).astype(np.float32)
        named = source.kind == "sound" and source.concept and not source.unknown
        odds = source.alternatives | ({source.name: source.confidence} if named else {})
        example = Impression(vector / (np.linalg.norm(vector) + 1e-9), odds)
        return finding.by_example(connection, example, space, None, limit, _itself(scene, source, start, end))


def like_heard(
    archive: Archive, scene: Scene, source: Source | None, start: float, end: float, limit: int
) -> list[Found]:
    """The same from the recording's audio in that span, which takes the models."""
    path = archive.file_of(archive.one(scene.recording.id))
    example = _impression(f"{path}@{start:.2f}-{end:.2f}", archive.library)
    with archive.database.reading() as connection:
        return finding.by_example(connection, *example, None, limit, _itself(scene, source, start, end))


def _itself(scene: Scene, source: Source | None, start: float, end: float) -> Callable[[Found], bool]:
    def test(hit: Found) -> bool:
        there = hit.recording == scene.recording.id and hit.start < end and hit.end > start
        return there and (not source or hit.source == source.id)

    return test


class Reader:
    """Words name concepts, situations or settings where they can. They are also looked for in transcripts."""

    def __init__(self, archive: Archive, connection: Connection) -> None:
        self.connection, self.ontology = connection, archive.vocabulary(connection)
        self._stored = frozenset(Scenes(connection).concepts())  # a broad word may stand for thousands more
        self._said: list[str] = []

    @property
    def reading(self) -> str:
        return " ".join(self._said)

    def read(self, request: Request) -> Search:
        text, between = " ".join(re.sub("[\u201c\u201d\u201e]", '"', request.text).split()), request.between
        if not between and (hours := BETWEEN.search(text)) and re.search(r"[:.]|[ap]m", hours[1], re.I):
            text, between = (text[: hours.start()] + text[hours.end() :]).strip(), hours[1]
        text, place = (text, request.place) if request.place else self._place_in(text)
        wanted, context = self._parts(text)
        if request.use_case:
            case = use_case(request.use_case, self.ontology)
            context = (("while", wanted), *context) if text else context
            wanted = Wanted((case.sounds & self._stored) | set(case.situations))
            self._said = [case.name, *(["while", *self._said] if text else [])]
        clock = parse_hours(between) if between else None
        self._said += filter(None, [place and f"at {place}", clock and f"from {clock[0]} to {clock[1]}"])
        since, until = (parse_moment(one) if one else None for one in (request.since, request.until))
        return Search(wanted, context, place, request.device, since, until, clock, request.confidence)

    def concept(self, words: str) -> Wanted:
        """By its label, or else by any word for it."""
        if not (labels := [words] if words in self.ontology.nodes else concepts_called(words, self.ontology)):
            raise QueryError(f"no concept is called '{words}'")
        return Wanted(self._stored & set().union(*map(self.ontology.narrower, labels)))

    def _place_in(self, text: str) -> tuple[str, str | None]:
        """Only one that the library knows."""
        for at in AT.finditer(text):
            rest = text[at.end() :].split()
            for count in range(len(rest), 0, -1):
                if finding.is_place(self.connection, place := " ".join(rest[:count])):
                    return " ".join([*text[: at.start()].split(), *rest[count:]]), place
        return text, None

    def _parts(self, text: str) -> tuple[Wanted, tuple[tuple[str, Wanted], ...]]:
        if not text:
            self._said.append("anything")
            return Wanted(), ()
        first, *rest = parts = LINK.split(text)
        if len(parts) > 2 * MOST_PARTS:
            raise QueryError(f"a search may have {MOST_PARTS} parts")
        sounds = [bool(self._named(part)) or part.startswith('"') for part in parts[::2]]
        if not rest or self._called(text) or not any(sounds) or (not all(sounds) and self._is_said(text)):
            return self._wanted(text, spoken_too=True), ()
        wanted, context = self._wanted(first, spoken_too=False), []
        for link, part in zip(rest[::2], rest[1::2], strict=True):
            self._said.append(LINKS[link.lower()])
            context.append((LINKS[link.lower()], self._wanted(part, spoken_too=False)))
        return wanted, tuple(context)

    def _wanted(self, text: str, spoken_too: bool) -> Wanted:
        named = self._named(text)
        if not (named or '"' in text or self._is_said(text)):
            named = self._within(text)
        said = text if spoken_too or not named else ""
        quoted = text if '"' in text else f'"{text}"'
        ways = [*named, *[f"the words {quoted}"] * bool(said)]
        self._said.append(" or ".join(ways))
        return Wanted(frozenset().union(*named.values()), said)

    def _named(self, text: str) -> dict[str, frozenset[str]]:
        """By name, the terms that the words stand for. Of alternatives, those that name nothing drop out."""
        if '"' in text:
            return {}
        if whole := self._called(text):
            return whole
        items = [self._called(item) for item in EITHER.split(text)]
        return {name: terms for item in items for name, terms in item.items()}

    def _within(self, text: str) -> dict[str, frozenset[str]]:
        """The longest run of the words that names something, as "dog" does in "a big dog"."""
        runs = _runs(text.split())
        return next(filter(None, map(self._called, runs)), {})

    def _called(self, text: str) -> dict[str, frozenset[str]]:
        if '"' in text or not (words := _bare(text)):
            return {}
        found = {
            rule.label: frozenset({rule.id})
            for rule in (*situations(self.ontology), *settings(self.ontology))
            if words in map(_bare, (rule.label, *rule.other_labels))
        }
        for label in concepts_called(text, self.ontology):
            found[label.split(",")[0]] = self._stored & self.ontology.narrower(label)
        if finding.is_term(self.connection, term := speaker_term(text)):
            found[text] = frozenset({term})
        return found

    def _is_said(self, text: str) -> bool:
        return finding.is_said(self.connection, text)


def parse_hours(text: str) -> tuple[str, str]:
    """Such as 22:00-06:00, or 10 pm to 6 am."""
    if parts := HOURS.fullmatch(text.strip()):
        first, last = _on_clock(*parts.groups()[:3]), _on_clock(*parts.groups()[3:])
        if first and last:
            return first, last
    raise QueryError(f"'{text}' is no time of day from and to, such as 22:00-06:00")


def parse_moment(text: str) -> str:
    """A local date, with or without a time, in the form that is stored."""
    try:
        if len(text := text.strip()) <= len("2026-05-01"):
            return date.fromisoformat(text).isoformat()
        if not (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.isoformat(timespec="seconds")
    except ValueError:
        pass
    raise QueryError(f"'{text}' is no local date or time, such as 2026-05-01 or '2026-05-01 22:00'")


def _on_clock(hours: str, minutes: str | None, half: str | None) -> str | None:
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    time = f"{hour:02}:{minutes or '00'}"
    return time if time <= "24:00" and int(minutes or 0) < 60 else None


def _bare(text: str) -> list[str]:
    return [word.removesuffix("s") for word in words_in(text.replace("-", " "))]


def _runs(words: list[str]) -> Iterator[str]:
    for length in range(min(len(words) - 1, 4), 0, -1):
        yield from (" ".join(words[first : first + length]) for first in range(len(words) - length + 1))


def _impression(example: str, library: Library) -> tuple[Impression, str]:
    """With the space that it lies in. The example is read before any model loads."""
    from earwitness.services.teaching import read_example

    waves = [wave for _, wave in islice(read_example(example), MOST_EXAMPLES + 1)]
    if len(waves) > MOST_EXAMPLES:
        raise QueryError(f"{example} holds more than {MOST_EXAMPLES} examples; a few will do")
    from earwitness.agents.understanding.impressions import impression_of
    from earwitness.services.local import models_of, study
    from earwitness.training.lessons import bouts_in

    models, bouts = models_of("compact"), [bout for wave in waves for bout in bouts_in(wave)]
    return impression_of(bouts, models.namer, study(Lessons(library).all(), library, models)), models.space
