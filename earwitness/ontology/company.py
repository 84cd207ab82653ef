"""What goes with what: sounds that share an environment, or that are often in one recording."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import combinations, permutations

from rdflib import RDF, Literal

from earwitness.ontology.concepts import UNKNOWN, Ontology
from earwitness.ontology.reading import members, per_ontology
from earwitness.ontology.rulebook import settings
from earwitness.ontology.triples import EW, Triple, n_triples

LEARNT = "learnt-company:"
# Set by judgement.
SMOOTHING = 10  # recordings, added to those that hold a pair and to those that would by chance
FULL_LIFT = 20  # times as often as by chance; such a pair has the weight 1
LEAST_WEIGHT = 0.15  # a lift of 1.6. With the smoothing, chance seldom gives as much


@per_ontology
def company(ontology: Ontology) -> dict[str, dict[str, float]]:
    """By two labels, how much hearing one speaks for the other, from 0 to 1. The strongest reason counts."""
    pairs = []
    for part in members(ontology, "Company", "company"):
        part.allow("between", "weight")
        if len(both := part.concepts("between")) != 2:
            part.fail("ew:between needs two concepts")
        pairs.append((both, part.number("weight", 0, 1)))
    known = _courses(ontology)
    for environment in settings(ontology):
        cues = {label: weight for label, weight in environment.cues.items() if label in known}
        pairs += [([a, b], round(cues[a] * cues[b], 2)) for a, b in combinations(cues, 2)]
    weights = defaultdict[str, dict[str, float]](dict)
    for both, weight in pairs:
        for first, second in permutations(both):
            if first in known and second in known:
                weights[first][second] = max(weight, weights[first].get(second, 0))
    return dict(weights)


@per_ontology
def priors_key(ontology: Ontology) -> str:
    """Changes when the priors do. A new label, situation or use case leaves it as it is."""
    weights = sorted((label, sorted(own.items())) for label, own in company(ontology).items())
    return hashlib.sha256(repr((weights, _courses(ontology))).encode()).hexdigest()[:12]


def weigh(recordings: Iterable[Collection[str]], ontology: Ontology) -> dict[tuple[str, str], float]:
    """The pairs of labels that meet clearly more often than by chance, by the log of their smoothed lift."""
    alone, together, count = Counter[str](), Counter[tuple[str, str]](), 0
    for labels in recordings:
        known = sorted({label for label in labels if label in ontology.nodes} - {UNKNOWN})
        alone.update(known)
        together.update(combinations(known, 2))
        count += 1
    weights = {}
    for (first, second), met in sorted(together.items()):
        lift = (met + SMOOTHING) / (alone[first] * alone[second] / count + SMOOTHING)
        weight = min(round(math.log(lift, FULL_LIFT), 2), 1.0)
        if weight >= LEAST_WEIGHT and not _are_kin(first, second, ontology):
            weights[first, second] = weight
    return weights


def learn_company(scenes: Iterable[Collection[str]], ontology: Ontology) -> tuple[str, str]:
    """From each scene's labels, the N-Triples to add and those to remove. No triple is in both."""
    learnt, former = set[Triple](), set[Triple]()
    for pair, weight in weigh(scenes, ontology).items():
        node = EW[LEARNT + hashlib.sha256(repr(pair).encode()).hexdigest()[:16]]
        learnt |= {(node, RDF.type, EW.Company), (node, EW.weight, Literal(Decimal(str(weight))))}
        learnt |= {(node, EW.between, ontology.nodes[label]) for label in pair}
    for old in ontology.graph.subjects(RDF.type, EW.Company):
        if str(old).startswith(EW[LEARNT]):
            former.update(ontology.graph.triples((old, None, None)))
    return n_triples(learnt - former), n_triples(former - learnt)


@per_ontology
def _courses(ontology: Ontology) -> dict[str, str | None]:
    """Of the concepts with a profile. Priors bear on trained sounds alone, and each of those has one."""
    return {label: ontology.course(label) for label in ontology.nodes if ontology.qualities(label)}


def _are_kin(first: str, second: str, ontology: Ontology) -> bool:
    """A chainsaw is an engine, which says nothing about its company."""
    return first in ontology.lineage(second) or second in ontology.lineage(first)
