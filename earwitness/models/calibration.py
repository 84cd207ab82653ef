"""Turn the odds that the networks give a name into the probability that it is right."""

import json
from functools import cache

from scipy.special import expit, logit

from earwitness.models.checkpoints import SHIPPED

FILE = SHIPPED / "calibration.json"


def calibrated(name: str, odds: float) -> float:
    """Each trained name has its own curve, and so its own threshold. Any other keeps its odds."""
    if name not in _curves():
        return min(odds, 1)
    slope, offset = _curves()[name]
    return float(expit(slope * log_odds(odds) + offset))


def log_odds(odds: float) -> float:
    return float(logit(min(max(odds, 1e-4), 1 - 1e-4)))


@cache
def _curves() -> dict[str, list[float]]:
    return dict(json.loads(FILE.read_bytes()))
