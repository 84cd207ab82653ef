"""Says what to expect while sounds are being split. Then it grounds, relates and describes the sources."""

from collections.abc import Sequence

from earwitness.agents.ontology.description import describe
from earwitness.agents.ontology.priors import expect
from earwitness.agents.ontology.relations import relate
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import standing
from earwitness.scene.edits import Answering, Description, Edit, Grounding, Matching, Naming, Priors, Relating
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Answer


class OntologyAgent:
    name = "ontology"

    def __init__(self, ontology: Ontology, listened_for: Sequence[str] = ()) -> None:
        self.ontology, self.listened_for = ontology, listened_for

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not scene.settled:
            wanted = scene.options.priors and scene.heard and scene.round < scene.options.rounds
            return [Priors("scene", expect(standing(scene.heard.values()), self.ontology))] if wanted else []
        if ungrounded := scene.sources_needing(Grounding):
            namings = (scene.result(Naming, source.id) for source in ungrounded)
            return [self._ground(naming) for naming in namings if naming]
        answers = [_answer(scene, words) for words in self.listened_for]
        sources = [
            s for s in scene.sources if not answers or any(s.id in answer.sources for answer in answers)
        ]
        text = describe(sources, scene.audio.steps, self.ontology, scene.options.depth == "scene", answers)
        answering = [Answering("scene", answers)] if answers else []
        return [*answering, Relating("scene", relate(sources)), Description("scene", text)]

    def _ground(self, naming: Naming) -> Grounding:
        concept = self.ontology.ground(naming.label) if naming.label else self.ontology.cover(naming.guesses)
        return Grounding(naming.target, naming.version, concept, unknown=not naming.label)


def _answer(scene: SceneGraph, words: str) -> Answer:
    matchings = filter(None, (scene.result(Matching, source.id) for source in scene.sources))
    return Answer(
        words=words, sources={m.target: round(m.fits[words], 3) for m in matchings if m.fits[words]}
    )
