"""Names each bout and each source, and says what each source is like."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from earwitness.agents.understanding.matching import fit
from earwitness.agents.understanding.opinions import Opinions
from earwitness.agents.understanding.portraits import portray
from earwitness.agents.understanding.verdicts import judge, stem_of
from earwitness.agents.understanding.wishes import Wish
from earwitness.agents.understanding.zero_shot import recognise
from earwitness.audio.spans import Timetable
from earwitness.audio.tracks import Hearing
from earwitness.models.classes import ANY_SOUND, NOTHING
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.naming import StemNamer
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import Bout, Heard, pooled_odds
from earwitness.scene.edits import Edit, Matching, Metering, Naming, Portrayal, Priors, Verdicts
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import Source


class UnderstandingAgent:
    name = "understanding"

    def __init__(
        self,
        models: Models,
        ontology: Ontology,
        taught: Taught | None = None,
        wishes: Sequence[Wish] = (),
        classifier: Classifier | None = None,
    ) -> None:
        self.classifier = classifier
        self.models, self.ontology, self.taught, self.wishes = models, ontology, taught, wishes

    @cached_property
    def opinions(self) -> Opinions | None:
        return Opinions(self.models.tagger, self.ontology) if self.models.tagger else None

    def step(self, scene: SceneGraph) -> list[Edit]:
        if not scene.hearing:
            return []
        if scene.result(Metering, "recording"):
            return [
                edit for source in scene.sources_needing(Portrayal) for edit in self._portray(scene, source)
            ]
        namings = [self._name(scene, source) for source in scene.sources_needing(Naming)]
        return [*self._judge(scene, scene.hearing), *namings]

    def _judge(self, scene: SceneGraph, hearing: Hearing) -> list[Verdicts]:
        if not (bouts := [bout for bout in scene.bouts.values() if bout.id not in scene.heard]):
            return []
        priors, heard = scene.result(Priors, "scene"), []
        expected = Timetable((one.span, one) for one in (priors.expectations if priors else ()))

        def name(bout: Bout) -> Heard:
            near = [one for _, one in expected.during(bout.lead.extent)]
            return judge(bout, scene.audio, hearing.scores, near, self.models.namer)

        for one in self.models.each(name, bouts):
            heard.append(one)
            scene.progress("Naming sounds", len(heard) / len(bouts))
        used = self.models.named(*StemNamer.SLOTS, "tagger")
        if self.opinions:
            order = {bout.id: at for at, bout in enumerate(bouts)}  # a second try comes after the first
            heard = sorted(self.opinions.on(heard, scene.audio), key=lambda one: order[one.bout.id])
        if untrained := [wish for wish in self.wishes if wish.profile]:
            likeness, clap = self.models.likeness, self.models.clap
            heard = [recognise(one, scene.audio, untrained, likeness, clap) for one in heard]
            used |= self.models.named("text", "zero_shot")
        if self.taught:  # a person's label wins
            shares = [self.taught.odds(one.embedding) for one in heard]
            if self.classifier:
                stems = (partial(stem_of, one.bout, scene.audio) for one in heard)
                shares = list(map(self.classifier.decide, stems, shares))
                used |= {"classifier": self.classifier.name}
            heard = list(map(Heard.giving_way, heard, shares))
        return [Verdicts("sounds", heard, models=used)]

    def _name(self, scene: SceneGraph, source: Source) -> Naming:
        cue, members = scene.cues[source.id], scene.members.get(source.id, [])
        guesses = {
            name: odds for name, odds in pooled_odds(members).items() if name not in (ANY_SOUND, NOTHING)
        }
        return Naming(source.id, scene.versions[source.id], None if cue == ANY_SOUND else cue, guesses)

    def _portray(self, scene: SceneGraph, source: Source) -> Iterator[Edit]:
        heard = source.kind != "sound" and scene.options.depth == "scene"
        tagged = heard and source.kind == "music"
        portrayal = portray(scene, source, self.ontology, self.opinions if tagged else None)
        yield replace(portrayal, models=self.models.named(portrayer=heard, tagger=tagged))
        if self.wishes:
            members = scene.members.get(source.id, [])
            fits = {
                w.words: fit(source, portrayal, members, w, self.ontology, self.models) for w in self.wishes
            }
            yield Matching(source.id, portrayal.version, fits)
