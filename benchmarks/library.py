"""Time the cookbook, some searches and the adding of a scene, on a library from generated.py.

Usage: library.py LIBRARY [--rdflib]    the option also times the cookbook in rdflib's own store

Prints the median of five calls from Python, after one that warms up. Scenes that it adds are deleted again.
"""

import statistics
import sys
import time
from collections.abc import Callable, Sized
from functools import partial
from pathlib import Path
from typing import Any

from generated import Generator
from rdflib import Graph

import earwitness
from earwitness.models.checking import EXAMPLE
from earwitness.ontology.cookbook import cookbook
from earwitness.ontology.namespaces import PREFIXES
from earwitness.services import upkeep
from earwitness.services.archive import Archive
from earwitness.services.querying import index_of
from earwitness.services.transfer import take

SEARCHES: list[dict[str, Any]] = [
    {"text": "dog"},
    {"text": "dog while it rains"},
    {"text": "animals"},
    {"text": "speech without music"},
    {"text": "trucks at site B between 22:00 and 06:00"},
    {"text": "glass breaking, then footsteps"},
    {"text": "break-in"},
    {"text": "owl while a train is heard"},
    {"text": '"changed the battery"'},
    {"text": '"the"'},
    {"text": "word15000"},
    {"text": "zebra"},
    {"use_case": "outdoor security"},
    {"place": "Site B", "since": "2026-06-01", "until": "2026-06-01"},
    {"since": "2026-06-01", "until": "2026-06-01"},
    {"like": f"{EXAMPLE}@20-24"},
    {"like": f"{EXAMPLE}@20-24", "place": "Site B"},
]
ADDED = 30


def timed(call: Callable[[], Any], runs: int = 5) -> tuple[float, int]:
    """Milliseconds, and the number of results."""
    found: Sized = call()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), len(found)


def queries() -> dict[str, str]:
    texts = {name: recipe.text for name, recipe in cookbook().items()}
    return texts | {"animals, with no limit": texts["animals"].rpartition("LIMIT")[0]}


def against_rdflib(archive: Archive, ours: dict[str, float]) -> None:
    """On the very triples of the index, which are fetched in parts to keep under the limit on a result."""
    graph, index = Graph(), index_of(archive.library)
    rows = earwitness.query("SELECT DISTINCT ?p { ?s ?p ?o }", timeout=600, library=archive.library.folder)
    assert isinstance(rows, list)
    for row in rows:
        graph.parse(data=index.query(f"CONSTRUCT WHERE {{ ?s <{row['p']}> ?o }}", "turtle", 600))
    ratios = []
    for name, recipe in cookbook().items():
        theirs, count = timed(partial(_answer, graph, recipe.text), 1)
        ratios.append(theirs / ours[name])
        print(f"| {name} | {count} | {theirs:.0f} ms in rdflib | {ratios[-1]:.1f} times |", flush=True)
    print(f"{len(graph)} triples; geometric mean of the ratios {statistics.geometric_mean(ratios):.1f}")


def _answer(graph: Graph, query: str) -> list[object]:
    return list(graph.query(query, initNs=PREFIXES))


def adding(archive: Archive) -> None:
    records = list(map(Generator().record, range(10**9, 10**9 + ADDED)))
    stored, indexed = [], []
    for record in records:
        start = time.perf_counter()
        take(archive, [record], 1)
        stored.append((middle := time.perf_counter()) - start)
        index_of(archive.library).update()
        indexed.append(time.perf_counter() - middle)
    print(f"A scene is stored in {1000 * statistics.median(stored):.0f} ms", end=", ")
    print(f"and indexed in {1000 * statistics.median(indexed):.0f} ms")
    upkeep.REBUILT, start = 0, time.perf_counter()
    upkeep.delete(archive, archive.find(record.id for record in records))
    print(f"{ADDED} are deleted in {time.perf_counter() - start:.1f} s")


def main(library: Path, *flags: str) -> None:
    archive, start, ours = Archive.at(library), time.perf_counter(), {}
    index_of(archive.library).update()
    print(f"{archive.size()[0]} scenes; the index is up to date after {time.perf_counter() - start:.0f} s")
    for name, text in queries().items():
        ours[name], rows = timed(partial(earwitness.query, text, library=library))
        print(f"| {name} | {rows} | {ours[name]:.0f} ms |", flush=True)
    for search in SEARCHES:
        milliseconds, hits = timed(partial(earwitness.search, **search, library=library))
        print(f"| {search} | {hits} | {milliseconds:.0f} ms |", flush=True)
    adding(archive)
    if "--rdflib" in flags:
        against_rdflib(archive, ours)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
