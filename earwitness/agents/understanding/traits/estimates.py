"""Make estimates, and leave out those that are in doubt."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.special import ndtr

from earwitness.scene.nodes import Estimate, Estimates

LIKELY = 0.5


def estimate(value: float | str, confidence: float, least: float = LIKELY) -> Estimate | None:
    return (
        Estimate(value=value, confidence=round(min(float(confidence), 1), 3)) if confidence >= least else None
    )


def likeliest(odds: Mapping[str, float], least: float = LIKELY) -> Estimate | None:
    return estimate(best := max(odds, key=odds.__getitem__), odds[best], least) if odds else None


def graded(value: float, error: float, limits: Sequence[float], terms: Sequence[str]) -> Estimate | None:
    """The term whose range holds the value. The confidence is that it still would, given a normal `error`."""
    shares = np.diff(ndtr((np.array([-np.inf, *limits, np.inf]) - value) / error))
    return likeliest(dict(zip(terms, shares.tolist(), strict=True)))


def consensus(votes: Iterable[tuple[Estimate | None, float]]) -> Estimate | None:
    """From the estimates for some parts, each with its weight. Numbers within 4% agree."""
    support, whole = defaultdict[float | str, float](float), 1e-9
    for vote, weight in votes:
        whole += weight
        if vote:
            support[next((v for v in support if _agree(v, vote.value)), vote.value)] += (
                weight * vote.confidence
            )
    return estimate(best := max(support, key=support.__getitem__), support[best] / whole) if support else None


def present(**values: Estimate | list[Estimate] | None) -> Estimates:
    return {name: value for name, value in values.items() if value}


def _agree(first: float | str, second: float | str) -> bool:
    return (
        first == second
        if isinstance(first, str) or isinstance(second, str)
        else abs(first / second - 1) < 0.04
    )
