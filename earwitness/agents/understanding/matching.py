"""How well a source fits the words that a user listens for."""

import numpy as np

from earwitness.agents.understanding.wishes import Wish
from earwitness.agents.understanding.zero_shot import has_qualities
from earwitness.audio.spans import total
from earwitness.models.classes import BASS, FAMILIES, INSTRUMENTS, MUSIC, SPEECH
from earwitness.models.sets import Models
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.implied import AS_CONCEPT, implied_concepts
from earwitness.scene.bouts import Heard
from earwitness.scene.edits import Portrayal
from earwitness.scene.nodes import Source

CANNOT_TELL = 0.3  # the fit to a sort of speech or music that nothing here tells, such as jazz in `compact`
FITS = 0.5  # the odds from which a sound has the qualities
NAMED = {BASS, *INSTRUMENTS} - set(FAMILIES[BASS])


def fit(
    source: Source, portrayal: Portrayal, members: list[Heard], wish: Wish, ontology: Ontology, models: Models
) -> float:
    """0 if it is no answer."""
    if source.kind != wish.kind or not source.concept:
        return 0
    if wish.qualities:
        odds = [has_qualities(one.embedding, wish.qualities, models.likeness) for one in members]
        mean = float(np.average(odds, weights=[total(one.bout.spans) for one in members]))
        return mean * (mean >= FITS)
    heard = {source.concept.label: source.confidence}
    heard |= implied_concepts(portrayal.traits | portrayal.states, ontology)
    sure = [own for label, own in heard.items() if not set(wish.concepts).isdisjoint(ontology.lineage(label))]
    if sure or source.kind == "sound":
        return wish.fit * max(sure, default=0)
    told = [SPEECH, MUSIC, *AS_CONCEPT.values(), *NAMED] if portrayal.traits else []
    tagged = source.kind == "music" and "genre" in portrayal.traits
    ruled_out = tagged or any(label in ontology.lineage(one) for one in told for label in wish.concepts)
    return 0 if ruled_out else CANNOT_TELL
