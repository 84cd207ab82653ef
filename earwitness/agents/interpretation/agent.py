"""Admits a recording, reviews its stems and residue, and weighs its sources."""

from collections.abc import Iterable, Iterator
from itertools import chain

from earwitness.agents.interpretation.review import Reviewer
from earwitness.agents.interpretation.salience import shares, sound_saliency
from earwitness.audio.audibility import audible_spans
from earwitness.audio.saliency import saliency_of
from earwitness.audio.tracks import Track
from earwitness.scene.bouts import Lead, standing
from earwitness.scene.edits import Edit, Priors, Request, Review, Salience
from earwitness.scene.graph import SceneGraph

STEPS_PER_LEAD = 75  # of the recording; this budget keeps a round cheaper than the first pass
LEAST_LEADS = 4


class InterpretationAgent:
    name = "interpretation"

    def step(self, scene: SceneGraph) -> list[Edit]:
        admitted = scene.result(Request, "recording")
        if not admitted:
            saliency = saliency_of(scene.audio) if scene.options.depth == "scene" else None
            return [Request("recording", audible_spans(scene.audio), saliency)]
        if not admitted.saliency:
            return []
        if scene.settled:
            weighed = shares(scene, admitted.saliency) if scene.sources_needing(Salience) else {}
            return [Salience(id, scene.versions[id], share) for id, share in weighed.items()]
        splitting = "sound" in scene.kinds and scene.round <= scene.options.rounds
        return self._review(scene, admitted, admitted.saliency) if splitting else []

    def _review(self, scene: SceneGraph, admitted: Request, saliency: Track) -> list[Edit]:
        """The round's budget goes to the leads that draw the ear most."""
        assert scene.hearing
        heard, priors = standing(scene.heard.values()), scene.result(Priors, "scene")
        reviewer = Reviewer(heard, scene.hearing.scores, priors.expectations if priors else [])
        leads = list(_untried(scene, chain(reviewer.residue(admitted.spans), reviewer.stems())))
        budget = max(LEAST_LEADS, scene.audio.steps // STEPS_PER_LEAD)
        if len(leads) > budget:
            drawn = sound_saliency(scene.audio, scene.hearing, saliency)
            leads = sorted(leads, key=lambda lead: -drawn[slice(*lead.extent)].sum())[:budget]
        reviews = (
            Review("residue", [lead for lead in leads if not lead.former]),
            Review("stems", [lead for lead in leads if lead.former]),
        )
        return [review for review in reviews if review.leads]


def _untried(scene: SceneGraph, leads: Iterable[Lead]) -> Iterator[Lead]:
    """No lead is followed twice, and a bout gets one second try at a time."""
    seen, taken = {(lead.spans, lead.cue) for lead in scene.bouts}, set[str]()
    for lead in leads:
        if (lead.spans, lead.cue) not in seen and taken.isdisjoint(lead.former):
            seen.add((lead.spans, lead.cue))
            taken.update(lead.former)
            yield lead
