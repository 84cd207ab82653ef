"""Score each scene as it arrives, and train the library's autoencoder anew as the library grows."""

from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection

from earwitness.agents.interpretation.familiar import Familiar, shipped_start
from earwitness.library.novelty import Novelties
from earwitness.library.prints import unpack

LEARNT = 1000  # scenes in one training
# It is trained again after a fifth more scenes, within these bounds. A training takes about half a second.
GROWTH, SOONEST, LATEST = 0.2, 8, 1000
_unpacked = lru_cache(4)(Familiar.unpack)


def score_arrival(connection: Connection, recording: int, analysis: int) -> None:
    """A score stands once it is given: later, the autoencoder knows the scene itself."""
    if (novelties := Novelties(connection)).has_score(recording):
        return
    prints = novelties.prints_of(analysis)
    comparable = prints and prints.space == shipped_start().space
    novelties.put(
        recording, _refreshed(novelties).novelty(unpack(prints.rows)) if prints and comparable else None
    )


def familiar_now(novelties: Novelties, without: Collection[str] = ()) -> Familiar:
    """Trained on the library as it stands, but for the recordings with these ids."""
    start = shipped_start()
    return start.grown(map(unpack, novelties.sample(start.space, LEARNT, without)))


def _refreshed(novelties: Novelties) -> Familiar:
    space = shipped_start().space
    learnt, weights = novelties.autoencoder(space)
    if novelties.arrivals() - learnt >= min(max(SOONEST, GROWTH * learnt), LATEST):
        novelties.keep_autoencoder(space, weights := familiar_now(novelties).pack())
    return _unpacked(weights) if weights else shipped_start()
