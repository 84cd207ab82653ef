"""Decide which set of models an analysis takes."""

import logging
import os
from contextlib import suppress
from functools import cache
from typing import Literal

from earwitness.errors import LibraryError, ModelError
from earwitness.library.folder import Library
from earwitness.models.hub import Checkpoint
from earwitness.models.sets import UPGRADES, checkpoints, prepare
from earwitness.scene.options import ModelSet

log = logging.getLogger(__name__)


def choose(asked: ModelSet, library: Library) -> Literal["full", "compact"]:
    """`auto` is the library's set. One that has none takes `full` if it can be had, and keeps it."""
    if asked == "full":
        prepare(_upgrades())  # now, rather than halfway through a recording
    if asked != "auto":
        return asked
    if kept := library.settings.models:
        return kept
    best = _best()
    with suppress(LibraryError):  # an analysis needs no library
        library.use(best)
    return best


@cache
def _best() -> Literal["full", "compact"]:
    wanted = _upgrades()
    try:
        if os.environ.get("EARWITNESS_WHISPER") and not all(one.at_hand() for one in wanted.values()):
            raise ModelError("EARWITNESS_WHISPER is set, so the hub is not asked")
        prepare(wanted)
    except ModelError as error:
        log.warning("Taking the compact models, as %s. `earwitness models use full` tries again.", error)
        return "compact"
    return "full"


def _upgrades() -> dict[str, Checkpoint]:
    return {slot: checkpoint for slot, checkpoint in checkpoints("full").items() if slot in UPGRADES}
