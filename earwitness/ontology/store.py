"""The triples of a library, in Oxigraph. Only one process may have them open."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import pyoxigraph as ox

from earwitness.ontology.namespaces import SHARED

BULK = 100  # scenes; from this many, writing new files beats a transaction


class TripleStore:
    def __init__(self, folder: Path) -> None:
        self.store, self._terms = ox.Store(folder / "triples"), folder / "ontology.nt"

    def set_ontology(self, quads: Iterable[ox.Quad]) -> None:
        """A file lists all that may be there, from before they go in until they are out."""
        old = set(ox.parse(path=self._terms)) if self._terms.exists() else set()
        self._list(old | (new := set(quads)))
        for quad in old - new:
            self.store.remove(quad)
        self.store.extend(new)
        self.store.flush()
        self._list(new)

    def replace(self, roots: Collection[ox.NamedNode], quads: Iterable[ox.Quad]) -> None:
        """These scenes give way to the new triples. After a crash, the same call finishes the job."""
        for root in roots:
            old = list(self._reached(root, root.value + ":", {root}))
            for quad in old:
                self.store.remove(quad)
            for node in {quad.object for quad in old}:
                if isinstance(node, ox.NamedNode) and node.value.startswith(SHARED):
                    self._drop_if_unused(node)
        (self.store.bulk_extend if len(roots) >= BULK else self.store.extend)(quads)
        self.store.flush()

    def _reached(self, node: ox.NamedNode, prefix: str, seen: set[ox.NamedNode]) -> Iterator[ox.Quad]:
        """A part's triples come before the link by which it is found."""
        for quad in self.store.quads_for_pattern(node, None, None, ox.DefaultGraph()):
            part = quad.object
            if isinstance(part, ox.NamedNode) and part.value.startswith(prefix) and part not in seen:
                seen.add(part)
                yield from self._reached(part, prefix, seen)
            yield quad

    def _drop_if_unused(self, node: ox.NamedNode) -> None:
        if not next(self.store.quads_for_pattern(None, None, node, ox.DefaultGraph()), None):
            for quad in list(self.store.quads_for_pattern(node, None, None, ox.DefaultGraph())):
                self.store.remove(quad)

    def _list(self, quads: set[ox.Quad]) -> None:
        ox.serialize(quads, scratch := self._terms.with_suffix(".new"), ox.RdfFormat.N_TRIPLES)
        scratch.replace(self._terms)
