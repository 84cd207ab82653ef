"""What each pool has done. An actor hands its count on with each answer, so all reach the first caller."""

import threading
from collections import defaultdict

Counts = dict[str, tuple[int, float]]  # by pool: calls answered, and the seconds that they took
_counts = defaultdict[str, tuple[int, float]](lambda: (0, 0))
_lock = threading.Lock()


def add(counts: Counts) -> None:
    with _lock:
        for pool, (calls, seconds) in counts.items():
            _counts[pool] = _counts[pool][0] + calls, _counts[pool][1] + seconds


def hand_on() -> Counts:
    with _lock:
        return {pool: _counts.pop(pool) for pool in list(_counts)}


def of(pool: str) -> tuple[int, float]:
    return _counts.get(pool, (0, 0))
