"""A round of active labelling: learn from the labels, accept confident guesses, and ask about the rest."""

import os
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from earwitness.agents.interpretation.agreement import Verdict
from earwitness.agents.interpretation.guessing import Guesser
from earwitness.audio.units import Floats
from earwitness.library import ratings
from earwitness.library.analyses import Analyses
from earwitness.library.clips import CHUNK, Clip, Held, held_in, spoken_of, with_prints
from earwitness.library.corrections import Correction
from earwitness.library.prints import WIDTH
from earwitness.ontology.concepts import UNKNOWN
from earwitness.ontology.suggestions import Suggestion, suggest
from earwitness.scene.nodes import Node
from earwitness.services import rated_lessons, rating
from earwitness.services.archive import Archive, outdate
from earwitness.services.destination import printable

SURE = 0.9  # the odds from which a guess is accepted; on validation clips, 19 in 20 of those are right
KEPT = 0.7  # an accepted guess stands down to these odds, so that names do not flicker; by judgement
# Clips that are learnt from, looked at, and compared with each other. They keep a round to a second or two.
LEARNT, SAMPLE, COMPARED = 2000, 3000, 1500
CHECKED = 4  # of so many questions, one checks another rater's answer
SUGGESTIONS, LIKELY = 6, 0.03  # for each question, and the odds from which a guess is one


class Question(Node):
    clip: str
    recording: str
    name: str  # of the file
    source: str
    start: float
    end: float
    suggestions: list[Suggestion]
    second_opinion: bool


class Tally(Node):
    clips: int = 0
    labelled: int = 0  # by people
    accepted: int = 0  # confident guesses
    renamed: int = 0  # those of them that are not the models' own
    open: int = 0


class Round(Tally):
    questions: list[Question]


@dataclass(frozen=True)
class Guess:
    clip: Clip
    odds: dict[str, float]  # of the likely names, the likeliest first

    @property
    def name(self) -> str | None:
        return next(iter(self.odds), None)

    @property
    def sure(self) -> float:
        return max(self.odds.values(), default=0)


class Labeller:
    """What is known at the start of a round."""

    def __init__(self, archive: Archive) -> None:
        self.archive, self.tally = archive, Counter[str]()
        with archive.changing() as connection:
            weighed, self.votes = rating.settle(archive, connection), ratings.votes(connection)
        self.verdicts, self.settled = weighed.verdicts, weighed.settled
        rated_lessons.withdraw(archive, self.settled)
        with archive.database.reading() as connection:
            self.ontology, self.numbers = archive.vocabulary(connection), list(with_prints(connection))
            self.held = list(held_in(connection, spoken_of(connection, LEARNT)))
        self.answered = {vote.clip for vote in self.votes}
        self.labelled = [clip for held in self.held for clip in held.clips if clip.label]
        self.guesser = _guesser(self.labelled)

    def accept(self, most: float) -> list[Guess]:
        """Over a sample of about `most` clips. Returns the guesses that stay open."""
        rest, doubtful = sorted(set(self.numbers) - {held.number for held in self.held}), list[Guess]()
        random.Random(len(self.votes)).shuffle(rest)
        doubtful += self._accept(self.held)
        most += self.tally["clips"]
        for first in range(0, len(rest), CHUNK):
            if self.tally["clips"] >= most:
                break
            self.archive.progress("Guessing", first / len(rest))
            with self.archive.database.reading() as connection:
                chunk = list(held_in(connection, rest[first : first + CHUNK]))
            doubtful = [*doubtful, *self._accept(chunk)][-2 * SAMPLE :]
        self.archive.refresh()
        return doubtful

    def questions(self, doubtful: list[Guess], rater: str, count: int) -> list[Question]:
        """Each rater weighs the clips a little differently, so that two at work at once share fewer."""
        rng = np.random.default_rng([zlib.crc32(rater.encode()), len(self.votes)])
        drawn = (doubtful[at] for at in rng.permutation(len(doubtful)))
        fresh = list(islice((one for one in drawn if _is_playable(one.clip)), COMPARED))
        again = self._second_opinions(rater, count, len(fresh))
        doubt = np.asarray(rng.uniform(0.9, 1, len(fresh)) * [1 - one.sure for one in fresh], np.float32)
        chosen = self.guesser.choose(_vectors(one.clip for one in fresh), doubt, count - len(again))
        asked = [*(fresh[at] for at in chosen), *again]
        return [
            self._question(asked[at]) for at in (rng.permutation(len(asked)) if again else range(len(asked)))
        ]

    def _accept(self, recordings: Sequence[Held]) -> list[Guess]:
        clips = [clip for held in recordings for clip in held.clips]
        unlabelled = [clip for clip in clips if not (clip.label or clip.by_hand)]
        guesses = {
            one.clip.id: one for one in _guesses(self.guesser, unlabelled) if one.clip.id not in self.answered
        }
        standing = {one.clip: one for held in recordings for one in held.corrections.values() if one.odds}
        accepted = {id: one for id, one in guesses.items() if self._is_accepted(one, standing.get(id))}
        renamed = {
            id: one for id, one in accepted.items() if one.name != one.clip.concept or one.clip.source.unknown
        }
        self.tally.update(clips=len(clips), labelled=len(clips) - len(unlabelled), accepted=len(accepted))
        self.tally.update(renamed=len(renamed), open=len(unlabelled) - len(accepted))
        changes = [(held.number, *change) for held in recordings if any(change := _changes(held, renamed))]
        if changes:
            with self.archive.database.writing() as connection:
                for number, dropped, new in changes:
                    Analyses(connection, number).drop_corrections(dropped)
                    Analyses(connection, number).correct(new)
                outdate(connection, [number for number, *_ in changes])
        return [one for id, one in guesses.items() if id not in accepted]

    def _is_accepted(self, guess: Guess, standing: Correction | None) -> bool:
        """Only a person turns a sound into speech or music."""
        name, bar = guess.name, KEPT if standing and standing.label == guess.name else SURE
        return guess.sure >= bar and name in self.ontology.nodes and self.ontology.kind(name) == "sound"

    def _second_opinions(self, rater: str, count: int, fresh: int) -> list[Guess]:
        """What others have left unsettled, then their least sure answers, which the suggestions hide."""
        own = {vote.clip for vote in self.votes if vote.rater == rater}
        others = [
            (self.verdicts.get(clip.id, Verdict()), clip)
            for held in self.held
            for clip in held.clips
            if clip.id in self.answered and clip.id not in own
            if not clip.by_hand and clip.label == self.settled.get(clip.id)
        ]
        others.sort(key=lambda pair: pair[0].odds)
        unsettled = sum(not verdict.settled for verdict, _ in others)
        quota = max(count // CHECKED, min(unsettled, max(count - fresh, (count + 1) // 2)))
        clips = list(islice((clip for _, clip in others if _is_playable(clip)), quota))
        ids = {clip.id for clip in clips}
        return (
            list(_guesses(_guesser([one for one in self.labelled if one.id not in ids]), clips))
            if clips
            else []
        )

    def _question(self, guess: Guess) -> Question:
        clip, (start, end) = guess.clip, guess.clip.excerpt
        near = clip.concept if clip.concept != UNKNOWN else guess.name
        return Question(
            clip=clip.id,
            recording=clip.recording,
            name=printable(clip.path.name),
            source=clip.now,
            start=start,
            end=end,
            suggestions=suggest(self.ontology, "", guess.odds, near, SUGGESTIONS),
            second_opinion=clip.id in self.verdicts,
        )


def next_round(archive: Archive, rater: str, count: int) -> Round:
    rater = rating.rater_called(rater)
    labeller = Labeller(archive)
    questions = labeller.questions(labeller.accept(SAMPLE), rater, count)
    return Round(questions=questions, **labeller.tally)


def accept_all(archive: Archive) -> Tally:
    (labeller := Labeller(archive)).accept(np.inf)
    return Tally(**labeller.tally)


def _guesser(labelled: Sequence[Clip]) -> Guesser:
    """Of too many, as many of one label as of another."""
    by_label = defaultdict(list)
    for clip in reversed(labelled):
        by_label[clip.label].append(clip)
    clips = list(islice(filter(None, chain.from_iterable(zip_longest(*by_label.values()))), LEARNT))
    return Guesser(_vectors(clips), [clip.odds for clip in clips], [str(clip.label) for clip in clips])


def _guesses(guesser: Guesser, clips: Sequence[Clip]) -> Iterator[Guess]:
    names, odds = guesser.guess(_vectors(clips), [clip.odds for clip in clips])
    for clip, row, order in zip(clips, odds, np.argsort(-odds)[:, :SUGGESTIONS].tolist(), strict=True):
        yield Guess(clip, {names[at]: float(row[at]) for at in order if row[at] >= LIKELY})


def _changes(held: Held, renamed: Mapping[str, Guess]) -> tuple[list[int], list[Correction]]:
    """The guesses to drop and to add. One that a person has since built on stays."""
    people = [one for one in held.corrections.values() if not one.clip and one.action != "name"]
    wanted, dropped = {clip.id: renamed[clip.id] for clip in held.clips if clip.id in renamed}, []
    for number, one in held.corrections.items():
        if not (one.odds and one.clip):
            continue
        built_on = any(p.instead_of == one.label and p.start < one.end and p.end > one.start for p in people)
        if built_on or (one.clip in wanted and wanted[one.clip].name == one.label):
            wanted.pop(one.clip, None)
        else:
            dropped.append(number)
    said = ((one.clip, {"label": one.name, "odds": min(round(one.sure, 2), 0.99)}) for one in wanted.values())
    return dropped, [clip.place().model_copy(update=update) for clip, update in said]


def _vectors(clips: Iterable[Clip]) -> Floats:
    return np.array([clip.vector for clip in clips], np.float32).reshape(-1, WIDTH)


def _is_playable(clip: Clip) -> bool:
    return os.path.isfile(clip.path)  # noqa: PTH113  (it raises for no path, however odd)
