"""Says what to expect while sounds are being split. Then it grounds the sources, and reasons about them."""

from collections.abc import Iterator, Sequence

from earwitness.agents.ontology.priors import expect, favour
from earwitness.agents.ontology.reasoning import reason
from earwitness.agents.ontology.situations import find_hits, find_situations
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.rulebook import situations
from earwitness.ontology.use_cases import UseCase
from earwitness.scene.bouts import standing
from earwitness.scene.edits import (
    Answering,
    Description,
    Edit,
    Grounding,
    Inference,
    Matching,
    Naming,
    Narrowing,
    Priors,
    Relating,
)
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Answer, Source

NOTABLE = 0.1  # the odds from which a name that lost is kept; chosen on validation scenes of settings


class OntologyAgent:
    name = "ontology"

    def __init__(
        self, ontology: Ontology, listened_for: Sequence[str] = (), use_case: UseCase | None = None
    ) -> None:
        self.ontology, self.listened_for, self.use_case = ontology, listened_for, use_case

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not scene.settled:
            heard = standing(scene.heard.values()) if scene.options.priors else []
            return (
                [Priors("scene", expect(heard, self.ontology), favour(heard, self.ontology))] if heard else []
            )
        if ungrounded := scene.sources_needing(Grounding):
            namings = (scene.result(Naming, source.id) for source in ungrounded)
            return [self._ground(naming) for naming in namings if naming]
        return list(self._conclude(scene))

    def _conclude(self, scene: SceneGraph) -> Iterator[Edit]:
        answers, sources = [_answer(scene, words) for words in self.listened_for], scene.sources
        if answers:
            yield Answering("scene", answers)
        if answers or self.use_case:
            kept = self._bearing(sources).union(*(answer.sources for answer in answers))
            sources = [source for source in sources if source.id in kept]
            yield Narrowing("scene", kept)
        name = self.use_case.name if self.use_case else None
        draft = scene.snapshot("").model_copy(
            update={"sources": sources, "answers": answers, "use_case": name}
        )
        done = reason(draft, self.ontology)
        yield Relating("scene", done.relations)
        yield Inference("scene", done.setting, done.situations, name, done.hits)
        yield Description("scene", done.description)

    def _bearing(self, sources: list[Source]) -> frozenset[str]:
        """The ids of the sources that are evidence for a hit."""
        if not self.use_case:
            return frozenset()
        hits = find_hits(sources, find_situations(sources, situations(self.ontology)), self.use_case)
        events = {id for hit in hits for id in hit.evidence}
        return frozenset(s.id for s in sources if any(event.id in events for event in s.events))

    def _ground(self, naming: Naming) -> Grounding:
        concept = self.ontology.ground(naming.label) if naming.label else self.ontology.cover(naming.guesses)
        others = {
            n: round(odds, 2) for n, odds in naming.guesses.items() if n != naming.label and odds >= NOTABLE
        }
        return Grounding(naming.target, naming.version, concept, not naming.label, others)


def _answer(scene: SceneGraph, words: str) -> Answer:
    matchings = filter(None, (scene.result(Matching, source.id) for source in scene.sources))
    return Answer(
        words=words, sources={m.target: round(m.fits[words], 3) for m in matchings if m.fits[words]}
    )
