"""Says what to expect while sounds are being split. Then it grounds, relates and describes the sources."""

from earwitness.agents.ontology.description import describe
from earwitness.agents.ontology.priors import expect
from earwitness.agents.ontology.relations import relate
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import standing
from earwitness.scene.edits import Description, Edit, Grounding, Naming, Priors, Relating
from earwitness.scene.graph import SceneGraph


class OntologyAgent:
    name = "ontology"

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not scene.settled:
            wanted = scene.options.priors and scene.heard and scene.round < scene.options.rounds
            return [Priors("scene", expect(standing(scene.heard.values()), self.ontology))] if wanted else []
        if ungrounded := scene.sources_needing(Grounding):
            namings = (scene.result(Naming, source.id) for source in ungrounded)
            return [self._ground(naming) for naming in namings if naming]
        text = describe(scene.sources, scene.audio.steps, self.ontology, scene.options.depth == "scene")
        return [Relating("scene", relate(scene.sources)), Description("scene", text)]

    def _ground(self, naming: Naming) -> Grounding:
        concept = self.ontology.ground(naming.label) if naming.label else self.ontology.cover(naming.guesses)
        return Grounding(naming.target, naming.version, concept, unknown=not naming.label)
