"""Fuse a tagger's scores with the odds of the project's own networks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from earwitness.agents.understanding.verdicts import stem_of
from earwitness.audio.spans import total
from earwitness.audio.tracks import Track
from earwitness.audio.units import Floats
from earwitness.models.classes import ANY_SOUND, MUSIC, SOUNDS
from earwitness.models.full.tagger import Tagger
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import Heard

# All set by judgement: no tagger that users run has been at hand to tune on.
WINDOW = 102  # steps that a tagger hears at once
DOUBT = 0.1  # added to each of its scores, so that it rules no name out
BROADER = 0.25  # how far its score for an animal speaks for a dog
CLEAR = 0.3  # the score from which it may bring in a name of its own
NOVEL = 0.15  # the odds that a sound lies outside the vocabulary however sure its name seems
NO_SOURCES = {MUSIC, "Speech", "Singing", "Onomatopoeia", "Silence", "Sound effect"}
NO_SOURCES |= {"Channel, environment and background"}


class Opinions:
    def __init__(self, tagger: Tagger, ontology: Ontology) -> None:
        self.tagger, self.labels = tagger, ontology.resolve(tagger.labels)
        above = {name: set(ontology.lineage(name)) for name in SOUNDS}
        general = set[str]().union(*above.values())
        self.support = {name: np.zeros(len(self.labels), np.float32) for name in SOUNDS}
        self.novel = set[str]()
        for at, label in enumerate(self.labels):
            lineage = ontology.lineage(label)
            for name in SOUNDS:
                self.support[name][at] = BROADER * (label in above[name])
            trained = next((name for name in lineage if name in SOUNDS), None)
            if trained and not ontology.is_distinct(label):
                self.support[trained][at] = 1
            elif label not in general and NO_SOURCES.isdisjoint(lineage):
                self.novel.add(label)
        self.broader = {label: set(ontology.lineage(label)[1:]) for label in self.labels}

    def scores(self, wave: Floats) -> dict[str, float]:
        return dict(zip(self.labels, self.tagger.score(wave).tolist(), strict=True))

    def on(self, heard: list[Heard], audio: Track) -> Iterator[Heard]:
        """Bouts of one name are heard together, as a call costs the same however short it is."""
        for group in _groups(heard):
            scores = self.tagger.score(np.concatenate([stem_of(one.bout, audio) for one in group]))
            yield from (self.fuse(one, scores) for one in group)

    def fuse(self, heard: Heard, scores: Floats) -> Heard:
        tags = {self.labels[at]: float(scores[at]) for at in np.flatnonzero(scores >= CLEAR)}
        novel = self.novel.intersection(tags)
        narrowest = novel.difference(*(self.broader[label] for label in novel))
        odds = {}
        # Classes that fire together are one sound. The likeliest of the narrowest explains those above.
        if best := max(sorted(narrowest), key=tags.__getitem__, default=None):
            odds[best] = (NOVEL + heard.odds.get(ANY_SOUND, 0)) * (DOUBT + tags[best])
            scores = scores * ~np.isin(self.labels, list(self.broader[best]))
        odds |= {name: own * (DOUBT + self._support(name, scores)) for name, own in heard.odds.items()}
        return replace(heard, tags=tags).with_odds(
            {name: own / sum(odds.values()) for name, own in odds.items()}
        )

    def _support(self, name: str, scores: Floats) -> float:
        """Where the tagger hears nothing, every name gets the same, and the odds stay as they were."""
        return float((self.support.get(name, 0) * scores).max())


def _groups(heard: list[Heard]) -> Iterator[list[Heard]]:
    waiting = defaultdict[str, list[Heard]](list)
    for one in heard:
        group = waiting[one.name if one.name in SOUNDS else one.bout.id]
        if group and total(other.bout.patch.span for other in (*group, one)) > WINDOW:
            yield group.copy()
            group.clear()
        group.append(one)
    yield from waiting.values()
