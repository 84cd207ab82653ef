"""The kind of place that a scene's sounds speak for."""

from earwitness.agents.ontology.evidence import label_of, labelled, sureness
from earwitness.ontology.rulebook import Environment
from earwitness.scene.findings import Setting
from earwitness.scene.nodes import Source

# The first was chosen on validation scenes, for F1, and the rest by judgement.
DOUBT = 0.3  # the support that "some other place" always has, in cue weights
LIKELY = 0.5  # the confidence from which there is a setting
FEWEST_CUES = 2  # concepts; one sound alone may be anywhere
TELLING = 0.3  # the support that one cue must give by itself: a dog and a crow make no farm


def find_setting(sources: list[Source], environments: list[Environment]) -> Setting | None:
    """A place's support is set against the doubt, and against what speaks only for its strongest rival."""
    heard: dict[str, float] = {}
    for source in sources:
        for label, sure in _names(source).items():
            heard[label] = max(sure, heard.get(label, 0))
    support = [
        {n: sure * place.cues[n] for n, sure in heard.items() if n in place.cues} for place in environments
    ]
    ranked = sorted(zip(support, environments, strict=True), key=lambda pair: -sum(pair[0].values()))
    if not ranked or len(ranked[0][0]) < FEWEST_CUES:
        return None
    (cues, place), rivals = ranked[0], [own for own, _ in ranked[1:]]
    against = max((sum(own[n] for n in own if n not in cues) for own in rivals), default=0)
    confidence = sum(cues.values()) / (sum(cues.values()) + against + DOUBT)
    if confidence < LIKELY or max(cues.values()) < TELLING or cues in rivals:
        return None
    evidence = [source.id for source in sources if not cues.keys().isdisjoint(_names(source))]
    return Setting(id=place.id, label=place.label, confidence=round(confidence, 3), evidence=evidence)


def _names(source: Source) -> dict[str, float]:
    """Two sounds at once often become one source, with the second as its runner-up."""
    return ({} if labelled(source) else source.alternatives) | {label_of(source): sureness(source)}
