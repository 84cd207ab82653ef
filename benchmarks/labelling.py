"""Compare active labelling with random labelling, and trust with a majority vote, with simulated raters.

Usage: labelling.py DATA WORK [validation]    WORK is what `recipes/without.py` wrote

The clips are ESC-50's, as the namer and the embedding hear them that were fitted without ten classes. None
is one that they were fitted on. Each is stored as a scene of one event, and is asked about and answered
through the library's own functions. Both ways of choosing have the same learner, clips and rater.
"""

import json
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from left_out import heard_clips

from earwitness.agents.decomposition.gathering import NAMED
from earwitness.agents.interpretation.agreement import weigh
from earwitness.agents.ontology.agent import NOTABLE
from earwitness.audio.units import Floats
from earwitness.library.analyses import Analysis
from earwitness.library.clips import Clip, held_in, with_prints
from earwitness.library.prints import Impression, Prints
from earwitness.library.ratings import Vote
from earwitness.models.calibration import calibrated
from earwitness.models.classes import NAMES, SOUNDS
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.nodes import Event, Recording, Source
from earwitness.scene.options import Options
from earwitness.scene.scene import Scene
from earwitness.services import rating
from earwitness.services.archive import Archive, digest
from earwitness.services.questioning import SAMPLE, Labeller
from earwitness.services.transfer import Record, take

SEEDS, ROUND, SHARE = 5, 10, 0.9  # questions in a round, and the share of the clips that a seed's library has
BUDGETS = {"active": 60, "random": 120, "random among the doubtful": 120}  # answers
SKILL, CONFUSED = 0.95, 3  # a careful rater's share of right answers; the like classes that errors go to
CROWDS = {"mixed": (0.95, 0.85, 0.7, 0.5, 0.3), "equal": (0.7,) * 5}  # three of each answer a clip
CONCEPTS = {name: concept for concept, names in SOUNDS.items() for name in names}


@dataclass(frozen=True)
class Sample:
    record: Record
    truth: str
    vector: Floats


def sample(path: Path, label: str, vector: Floats, odds: Floats) -> Sample:
    """Named as the agents name a bout."""
    guesses = {name: own for name, own in zip(NAMES, odds.tolist(), strict=True) if name in SOUNDS}
    best, ontology, id = max(guesses, key=guesses.__getitem__), shipped_ontology(), digest(path)
    named = (sure := calibrated(best, guesses[best])) >= NAMED
    source = Source(
        id="s1",
        kind="sound",
        concept=ontology.ground(best) if named else ontology.cover(guesses),
        unknown=not named,
        confidence=sure,
        alternatives={n: own for n, own in guesses.items() if own >= NOTABLE and not (named and n == best)},
        events=[Event(id="s1e1", start=0, end=5, confidence=sure)],
    )
    about = Recording(id=id, path=str(path), duration=5)
    scene = Scene(
        recording=about, description="", sources=[source], relations=[], depth="scene", models={}, trace=[]
    )
    prints = Prints.of("left out", [("s1", (0, 50), Impression(vector, guesses))])
    analysis = Analysis(options=Options(), key="left out", scene=scene, prints=prints)
    return Sample(Record(id=id, path=str(path), analyses=[analysis]), CONCEPTS[label], vector)


class Raters:
    """A wrong answer is one of the classes that sound most like the right one, so errors often agree."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.truth, names = (
            {one.record.id: one.truth for one in samples},
            sorted({one.truth for one in samples}),
        )
        centres = np.array(
            [np.mean([one.vector for one in samples if one.truth == n], axis=0) for n in names]
        )
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        nearest = np.argsort(-centres @ centres.T)[:, 1 : CONFUSED + 1]
        self.like = {name: [names[at] for at in row] for name, row in zip(names, nearest, strict=True)}

    def answer(self, recording: str, skill: float, *seed: int) -> str:
        """The same for the same clip and seed, whoever has chosen to ask."""
        rng, truth = np.random.default_rng([int(recording[:8], 16), *seed]), self.truth[recording]
        return truth if rng.random() < skill else str(rng.choice(self.like[truth]))


def stocked(folder: Path, samples: Sequence[Sample]) -> list[Clip]:
    take(archive := Archive.at(folder), [one.record for one in samples], len(samples))
    with archive.database.reading() as connection:
        return [clip for held in held_in(connection, with_prints(connection)) for clip in held.clips]


def session(
    archive: Archive, way: str, clips: list[Clip], others: list[Clip], raters: Raters, seed: int
) -> Iterator[tuple[int, dict[str, float]]]:
    """After each round, the number of answers and the figures. `others` are not in the library."""
    rng, rater, answers = np.random.default_rng(seed), f"rater {seed}", dict[str, str]()
    while True:
        doubtful = (labeller := Labeller(archive)).accept(SAMPLE)

        def right(some: list[Clip], labeller: Labeller = labeller) -> float:
            names, odds = labeller.guesser.guess(np.stack([c.vector for c in some]), [c.odds for c in some])
            said = [
                answers.get(clip.id, names[at]) for clip, at in zip(some, odds.argmax(axis=1), strict=True)
            ]
            return float(
                np.mean([name == raters.truth[c.recording] for name, c in zip(said, some, strict=True)])
            )

        stored = {
            one.recording.id: one.labels == [raters.truth[one.recording.id]] for one in archive.scenes()
        }
        waiting = {one.clip.id for one in doubtful}
        accepted = [stored[clip.recording] for clip in clips if clip.id not in {*waiting, *answers}]
        yield (
            len(answers),
            {
                "best name, in the library": right(clips),
                "best name, held out": right(others),
                "stored scenes": float(np.mean(list(stored.values()))),
                "accepted": len(accepted) / len(clips),
                "right of the accepted": float(np.mean(accepted)),
            },
        )
        if len(answers) >= BUDGETS[way]:
            return
        if way == "active":
            asked = [(one.recording, one.clip) for one in labeller.questions(doubtful, rater, ROUND)]
        else:
            pool = [c for c in clips if c.id not in answers and (way == "random" or c.id in waiting)]
            asked = [(pool[at].recording, pool[at].id) for at in rng.permutation(len(pool))[:ROUND]]
        if not asked:
            return
        for recording, clip in asked:
            answers[clip] = raters.answer(recording, SKILL, seed)
            rating.answer(archive, recording, clip, rater, answers[clip])


def compare_ways(library: list[Sample], held_out: list[Sample], work: Path) -> None:
    raters, others = Raters([*library, *held_out]), stocked(work / "held out", held_out)
    curves = defaultdict[tuple[str, str, int], list[float]](list)
    for seed in range(SEEDS):
        drawn = np.random.default_rng(seed).permutation(len(library))[: round(SHARE * len(library))]
        clips = stocked(start := work / f"start {seed}", [library[at] for at in drawn])
        for way in BUDGETS:
            archive = Archive.at(shutil.copytree(start, work / f"{way} {seed}"))
            for count, figures in session(archive, way, clips, others, raters, seed):
                for name, figure in figures.items():
                    curves[name, way, count].append(100 * figure)
    for name, way in dict.fromkeys(sorted(key[:2] for key in curves)):
        counts = [count for count in (0, 10, 20, 30, 40, 60, 80, 120) if (name, way, count) in curves]
        cells = (
            f"{n}: {np.mean(own := curves[name, way, n]):.1f} ±{np.std(own, ddof=1):.1f}" for n in counts
        )
        print(f"{name}, {way}".ljust(55), "  ".join(cells), flush=True)


def compare_votes(samples: list[Sample], skills: Sequence[float]) -> dict[str, object]:
    """A tie between votes is broken by chance."""
    raters, figures = Raters(samples), list[list[float]]()
    for seed in range(4 * SEEDS):
        rng, votes, majority = np.random.default_rng(seed), [], []
        for id, truth in raters.truth.items():
            panel = rng.permutation(len(skills))[:3].tolist()
            votes += (
                own := [Vote(id, f"rater {at}", raters.answer(id, skills[at], seed, at)) for at in panel]
            )
            majority.append(Counter(vote.label for vote in own).most_common(1)[0][0] == truth)
        weighed = weigh(votes, {})
        right = {id: one.label == raters.truth[id] for id, one in weighed.verdicts.items()}
        settled = [right[id] for id, one in weighed.verdicts.items() if one.settled]
        error = np.abs([one.trust for one in weighed.raters] - np.array(skills)).mean()
        figures.append(
            [
                fmean(majority),
                fmean(right.values()),
                len(settled) / len(right),
                fmean(settled),
                error,
            ]
        )
    names = "by majority", "by trust", "settled", "right of the settled", "error of the trust"
    means = dict(zip(names, (100 * np.mean(figures, axis=0)).round(1).tolist(), strict=True))
    return means | {
        "seeds in which trust wins": f"{sum(row[1] > row[0] for row in figures)} of {len(figures)}"
    }


def main(data: Path, work: Path, validation: bool) -> None:
    heard, parts = heard_clips(data.absolute(), work), defaultdict[str, list[Sample]](list)
    groups = sorted(set(heard["group"][(heard["split"] == "train") & ~heard["fitted"]]))
    for at in np.flatnonzero(~heard["fitted"] & np.isin(heard["split"], ["train", "test"][: 2 - validation])):
        part = (
            ("odd", "even")[groups.index(heard["group"][at]) % 2] if validation else str(heard["split"][at])
        )
        fields = (heard[name][at] for name in ("label", "embedding", "odds"))
        parts[part].append(sample(data.absolute() / heard["path"][at], *fields))
    for library, held_out in (sorted(parts), sorted(parts, reverse=True)):
        print(f"Library: {library}, {len(parts[library])} clips. Held out: {held_out}. % after N answers:")
        with tempfile.TemporaryDirectory() as folder:
            compare_ways(parts[library], parts[held_out], Path(folder))
    for crowd, skills in CROWDS.items():
        print(crowd, skills, json.dumps(compare_votes(parts[min(parts)], skills)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] == ["validation"])
