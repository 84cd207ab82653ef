"""Twenty clients submit to an embedded server while another one reads, beside the batch in one process.

Usage: load.py WAV...    distinct files, of which one process takes the first 40. Start-up is left out

Memory is the proportional set size of the server and all of Ray, so a shared page counts once.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import psutil
from comparison import summary
from serving import Served, in_one_process

CLIENTS, ALONE = 20, 40
QUERY = "SELECT ?path { ?scene ew:hasSource/ew:concept/skos:prefLabel 'Dog'@en ; ew:path ?path }"


def memory(server: Served) -> float:
    total = 0
    for process in server.family():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e9


def main(files: list[Path], work: Path) -> None:
    with ProcessPoolExecutor(1) as apart:  # so that its models are gone afterwards
        expected, alone = apart.submit(in_one_process, files[:ALONE], work / "alone").result()
    server = Served(work / "served")
    try:
        reader, clients = server.client(), [server.client() for _ in range(CLIENTS)]
        warm = reader.submit(Path(__file__).parents[1] / "examples/garage.flac").result()
        reads: dict[str, Callable[[], object]] = {
            "list": reader.scenes,
            "scene": lambda: reader.scene(warm),
            "search": lambda: reader.search("dog while music plays"),
            "SPARQL": lambda: reader.query(QUERY),
            "jobs": reader.jobs,
        }
        for read in reads.values():
            read()
        times, used = {name: list[float]() for name in reads}, [memory(server)]
        start, spent = time.perf_counter(), sum(server.process.cpu_times()[:2])
        with ThreadPoolExecutor(CLIENTS) as threads:
            jobs = [
                threads.submit(lambda c, f: c.submit(f).result(), *own) for own in zip(cycle(clients), files)
            ]
            for name in cycle(reads):
                if all(job.done() for job in jobs):
                    break
                asked = time.perf_counter()
                reads[name]()
                times[name].append(1000 * (time.perf_counter() - asked))
                used += [memory(server)] if asked > start + 30 * len(used) else []
                time.sleep(0.2)
        served, status = time.perf_counter() - start, reader.status()
        print(f"The server's own process: {sum(server.process.cpu_times()[:2]) - spent:.0f} s of CPU")
    finally:
        server.stop()
    scenes = [job.result() for job in jobs]
    one, many = (
        sum(s.recording.duration for s in own) / t for own, t in ((expected, alone), (scenes, served))
    )
    print(f"Times real time: {one:.1f} in one process, {many:.1f} served ({many / one:.0%})")
    for name, taken in (times | {"all": list(chain(*times.values()))}).items():
        median, high = np.percentile(taken, [50, 95])
        print(f"{name}: {len(taken)} reads, median {median:.0f} ms, 95th percentile {high:.0f} ms")
    print("GB, every 30 s:", *(f"{one:.1f}" for one in used))
    print({pool.name: pool.running for pool in status.pools})
    print(summary(expected, scenes[:ALONE]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(list(map(Path, sys.argv[1:])), Path(folder))
