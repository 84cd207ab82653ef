"""What travels to and from actors: a small pickle, with references to all that is large or lasts."""

import io
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.cloudpickle import CloudPickler

from earwitness.audio.tracks import Track
from earwitness.services.cluster.board import Link
from earwitness.services.cluster.sharing import Ref, SharedTrack, fetch

KEPT = 32  # lasting objects, on either side
Recipe = tuple[Callable[..., object], tuple[object, ...]]  # what the other side calls, to get its own object
Substitute = Callable[[object], Recipe | None]


@dataclass(frozen=True)
class Parcel:
    data: bytes
    refs: list[Ref]  # Ray must see these, to keep their objects alive


def pack(value: object, owner: Link | None = None, substitute: Substitute | None = None) -> Parcel:
    refs: list[Ref] = []

    class Packer(CloudPickler):
        def persistent_id(self, one: object) -> int | None:
            if isinstance(one, ray.ObjectRef | ActorHandle):
                refs.append(one)
                return len(refs) - 1
            return None

        def reducer_override(self, one: object) -> Any:
            if isinstance(one, Track):
                return SharedTrack, SharedTrack.parts_of(one, owner)
            return (substitute and substitute(one)) or super().reducer_override(one)  # type: ignore[no-untyped-call]

    Packer(data := io.BytesIO()).dump(value)  # type: ignore[no-untyped-call]
    return Parcel(data.getvalue(), refs)


def unpack(parcel: Parcel) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, at: int) -> Ref:
            return parcel.refs[at]

    return Unpacker(io.BytesIO(parcel.data)).load()


class Lasting:
    """Objects that never change, such as an agent with its ontology. Each actor unpacks one only once."""

    def __init__(self, substitute: Substitute | None = None) -> None:
        self.substitute, self._lock = substitute, threading.Lock()
        self._sent = OrderedDict[int, tuple[object, Ref]]()

    def recipe(self, one: object) -> Recipe:
        with self._lock:
            if id(one) not in self._sent:
                self._sent[id(one)] = one, ray.put(pack(one, substitute=self.substitute))
            self._sent.move_to_end(id(one))
            if len(self._sent) > KEPT:
                self._sent.popitem(last=False)
            return _opened, (self._sent[id(one)][1],)


@lru_cache(KEPT)
def _opened(ref: Ref) -> object:
    return unpack(fetch(ref))
