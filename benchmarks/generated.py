"""Fill a library with made-up scenes, as large as those of a real analysis.

Usage: generated.py LIBRARY COUNT [FIRST]

Each source is a copy of one of the example's, with another concept, other times and other values.
"""

import hashlib
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

import numpy as np

import earwitness
from earwitness.library.analyses import Analysis
from earwitness.library.origins.clues import Clues
from earwitness.library.prints import WIDTH, Impression, Prints
from earwitness.models.checking import EXAMPLE
from earwitness.models.classes import SOUNDS
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.nodes import Estimate, Estimates, Event, Kind, Source
from earwitness.scene.options import Options
from earwitness.services.archive import Archive
from earwitness.services.local import models_of
from earwitness.services.transfer import Record, take

SECONDS, PLACES = 30, 100
START = datetime(2026, 1, 1, tzinfo=UTC)
COMMON = ["Bird vocalization, bird call, bird song", "Traffic noise, roadway noise", "Wind", "Rain", "Dog"]


class Generator:
    """Sounds and words follow Zipf's law. Each scene has two to four sounds, and may have talk and music."""

    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as library:
            self.example = earwitness.analyze(EXAMPLE, models="compact", library=library)
        self.models = {source.kind: source for source in self.example.sources}
        self.sounds = list(dict.fromkeys([*COMMON, *SOUNDS, "Truck"]))
        said = " ".join(event.text or "" for _, event in self.example.timeline()).split()
        self.words = list(dict.fromkeys(said)) + [f"word{number}" for number in range(20_000)]
        self.ranks = list(accumulate(1 / (rank + 5) for rank in range(len(self.words))))
        self.space, self.ontology = models_of("compact").space, shipped_ontology()

    def record(self, number: int) -> Record:
        rng, id = random.Random(number), hashlib.sha256(str(number).encode()).hexdigest()
        cast: list[tuple[Kind, str]] = [("speech", "Speech")] * rng.choice([0, 0, 1, 2])
        cast += [("music", "Music")] * (rng.random() < 0.3)
        sounds = rng.choices(self.sounds, cum_weights=self.ranks[: len(self.sounds)], k=rng.randint(2, 4))
        cast += [("sound", label) for label in dict.fromkeys(sounds)]
        sources = [self._source(f"s{n}", kind, label, rng) for n, (kind, label) in enumerate(cast, 1)]
        recording = self.example.recording.model_copy(update={"id": id, "duration": SECONDS})
        scene = self.example.model_copy(update={"recording": recording, "sources": sources})
        heard = [(s, span) for s in sources for span in s.spans[: None if s.kind == "sound" else 1]]
        vectors = np.random.default_rng(number).standard_normal((len(heard), WIDTH), np.float32) / WIDTH**0.5
        prints = Prints.of(
            self.space,
            [
                (s.id, span, Impression(vector, {s.name: s.confidence}))
                for (s, span), vector in zip(heard, vectors, strict=True)
            ],
        )
        site = number % PLACES
        place = f"Site {chr(65 + site % 26)}{site // 26 or ''}"
        started = START + timedelta(seconds=rng.randrange(365 * 86400))
        return Record(
            id=id,
            path=f"/archive/{place}/{number}.wav",
            clues=Clues(started_at=started, zone="Europe/Berlin", place=place, device=f"Recorder {site}"),
            analyses=[Analysis(options=Options(), key="generated", scene=scene, prints=prints)],
        )

    def _source(self, id: str, kind: Kind, label: str, rng: random.Random) -> Source:
        model, events = self.models[kind], list[Event]()
        edges = sorted(rng.sample(range(SECONDS * 10), 2 * rng.choice([1, 1, 2, 3])))
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            words = rng.choices(self.words, cum_weights=self.ranks, k=12 * (kind == "speech"))
            events.append(
                Event(
                    id=f"{id}e{len(events) + 1}",
                    start=start / 10,
                    end=end / 10,
                    confidence=round(rng.uniform(0.3, 1), 3),
                    level=round(rng.gauss(-35, 7), 1),
                    states=_varied(model.events[0].states, rng),
                    text=" ".join(words) or None,
                )
            )
        values = {"id": id, "concept": self.ontology.ground(label), "events": events}
        values |= {"confidence": max(e.confidence for e in events), "saliency": round(rng.random(), 3)}
        return model.model_copy(update=values | {"states": _varied(model.states, rng)})


def _varied(states: Estimates, rng: random.Random) -> Estimates:
    return {
        name: Estimate(
            value="angry" if name == "emotion" and rng.random() < 0.02 else one.value,
            confidence=round(rng.uniform(0.6, 1), 3),
        )
        for name, one in states.items()
        if isinstance(one, Estimate)
    }


def main(library: Path, count: int, first: int = 0) -> None:
    take(Archive.at(library), map(Generator().record, range(first, first + count)), count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
