"""The models as an agent's actor sees them. What needs weights is a call to the pool that holds those."""

from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from earwitness.models.extraction import Extractors
from earwitness.models.full.clap import Clap
from earwitness.models.full.tagger import SpectrogramTransformer, Tagger
from earwitness.models.full.tasnet import TasNet
from earwitness.models.full.wespeaker import WeSpeaker
from earwitness.models.hub import Checkpoint
from earwitness.models.lanes import Lanes, on_demand
from earwitness.models.likeness import Likeness
from earwitness.models.listener import Listener
from earwitness.models.naming import StemNamer
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.models.transcriber import Transcriber
from earwitness.services.cluster.actors import ask
from earwitness.services.cluster.parcels import Lasting, Recipe, pack

AT_ONCE = 16  # windows, bouts or chunks of one recording that are under way
SLOTS = {"transcriber": "transcript", "tagger": "tagger", "clap": "zero_shot", "tasnet": "overlaps"}
SLOTS |= {"voices": "voices"}  # by pool, the slot whose checkpoint it loads
Item = TypeVar("Item")
_lasting = Lasting()


class RemoteModels(Models):
    def __init__(self, model_set: str, chosen: dict[str, Checkpoint]) -> None:
        super().__init__(model_set, chosen)
        self.lanes = Lanes(AT_ONCE, 1)  # this is what spreads a long recording over a pool

    @on_demand
    def english(self) -> tuple[Path, str] | None:
        english: tuple[Path, str] | None = self._call("transcriber", "english")
        return english

    @on_demand
    def listener(self) -> Listener:
        return _stand_in(Listener, batch=1, **self._batching("listener", "run"))

    @on_demand
    def likeness(self) -> Likeness:
        names = "qualities", "resemblance"
        return _stand_in(Likeness, **{one: partial(self._call, "namer", f"likeness.{one}") for one in names})

    @on_demand
    def namer(self) -> StemNamer:
        return _stand_in(StemNamer, **self._batching("namer", "hear_all", "embed_all"))

    @on_demand
    def extractors(self) -> Extractors:
        return _stand_in(Extractors, **self._batching("extractors", "run"))

    @on_demand
    def transcriber(self) -> Transcriber:
        return _stand_in(Transcriber, **self._batching("transcriber", "hear_all"))

    @on_demand
    def tagger(self) -> Tagger | None:
        return self._upgrade(SpectrogramTransformer, "tagger", "score_all", "labels")

    @on_demand
    def clap(self) -> Clap | None:
        return self._upgrade(Clap, "clap", "logits_all")

    @on_demand
    def tasnet(self) -> TasNet | None:
        return self._upgrade(TasNet, "tasnet", "run", "voices")

    @on_demand
    def voices(self) -> WeSpeaker | None:
        return self._upgrade(WeSpeaker, "voices", "embed_all")

    def _upgrade(self, kind: type[Item], pool: str, method: str, *values: str) -> Item | None:
        if SLOTS[pool] not in self.checkpoints:
            return None
        known = {name: self._call(pool, f"{pool}.{name}") for name in values}
        return _stand_in(kind, **self._batching(pool, method), **known)

    def _batching(self, pool: str, *methods: str) -> dict[str, object]:
        return {name: partial(self._batched, pool, f"{pool}.{name}") for name in methods}

    def _batched(self, pool: str, name: str, items: list[Any], *shared: object) -> list[Any]:
        """For a method that takes a list. Other scenes' items join it, if they share the other arguments."""
        function = pack(partial(_use_on, *self._slot(pool), name, shared), substitute=_taught_once)
        return [ask(pool, pack((function, item)), batched=True) for item in items]

    def _call(self, pool: str, name: str, *arguments: object) -> Any:
        return ask(pool, pack((_use, (*self._slot(pool), name, arguments), None)))

    def _slot(self, pool: str) -> tuple[str, Checkpoint | None]:
        return (slot := SLOTS.get(pool, "")), self.checkpoints.get(slot)


def pools_for(models: Models) -> list[str]:
    return [pool for pool, slot in SLOTS.items() if slot in models.checkpoints]


def as_remote(one: object) -> Recipe | None:
    return (_remote_models, (one.set, tuple(one.checkpoints.items()))) if isinstance(one, Models) else None


@cache
def _remote_models(model_set: str, checkpoints: tuple[tuple[str, Checkpoint], ...]) -> Models:
    return RemoteModels(model_set, dict(checkpoints))


def _stand_in(kind: type[Item], **members: object) -> Item:
    """One with no weights. Its other methods, such as those that cut windows, run where it is."""
    vars(model := object.__new__(kind)).update(members)
    return model


def _taught_once(one: object) -> Recipe | None:
    return _lasting.recipe(one) if isinstance(one, Taught) else None


# What follows runs in a model's actor.


@cache
def _loaded(slot: str, checkpoint: Checkpoint | None) -> Models:
    """Both sets so share the weights that they have in common."""
    return Models("compact", {slot: checkpoint} if checkpoint else {})


def _use(slot: str, checkpoint: Checkpoint | None, name: str, arguments: tuple[object, ...]) -> object:
    found = attrgetter(name)(_loaded(slot, checkpoint))
    return found(*arguments) if callable(found) else found


def _use_on(
    slot: str, checkpoint: Checkpoint | None, name: str, shared: tuple[object, ...], items: object
) -> object:
    return _use(slot, checkpoint, name, (items, *shared))
