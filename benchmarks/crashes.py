"""Kill a batch at random moments, and check the library after each.

Usage: crashes.py FOLDER [KILLS]    the folder holds enough distinct recordings to outlast them

Each round reruns the same command beside a stream of queries. It ends with SIGKILL to all those processes.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import earwitness
from earwitness.services.archive import Archive
from earwitness.services.inputs import find_recordings

ASKING = "import earwitness\nwhile True: earwitness.query('ASK { ?s ew:path ?path }')"
PATHS = "SELECT ?path { ?scene a ew:Scene ; ew:path ?path }"


def batch(folder: Path, library: str, seconds: float | None) -> list[str]:
    """The recordings that it reports. The time counts from the first one or, if negative, from the start."""
    environment = os.environ | {"EARWITNESS_LIBRARY": library, "COLUMNS": "1000"}
    command = [str(Path(sys.executable).with_name("earwitness")), "analyze", str(folder), "--depth", "events"]
    with (
        subprocess.Popen([sys.executable, "-c", ASKING], env=environment, process_group=0) as asking,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as analysing,
    ):
        assert analysing.stdout
        lines = (line.strip() for line in analysing.stdout if line.startswith(str(folder)))
        reported = list(lines) if seconds is None else [next(lines)] if seconds > 0 else []
        time.sleep(abs(seconds or 0))
        os.killpg(asking.pid, signal.SIGKILL)
        analysing.kill()
        return reported + list(lines)


def main(folder: Path, kills: int = 20) -> None:
    rng, files, reported = random.Random(0), set(map(str, find_recordings([folder]))), list[str]()
    with tempfile.TemporaryDirectory() as library:
        kept = list[str]()
        for number in range(kills + 1):
            seconds = (
                None if number == kills else -rng.uniform(0, 5) if number % 4 == 0 else rng.uniform(0, 1)
            )
            new, before, archive = batch(folder, library, seconds), set(kept), Archive.at(library)
            reported += new
            kept = sorted(str(known.path) for known in archive.everything())
            rows = earwitness.query(PATHS, library=library)
            assert isinstance(rows, list)
            indexed = sorted(str(row["path"]) for row in rows)
            with archive.database.reading() as connection:
                sound = connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            faults = {
                "lost": len((before | set(reported)) - set(kept)),
                "doubled": len(kept) - len(set(kept)),
                "done again": len(before.intersection(new)),
                "index differs": indexed != kept,
                "damaged": not sound,
            }
            print(f"{number}: reported {len(new)}, kept {len(kept)}, {faults}", flush=True)
        print(f"{len(files - set(kept))} of {len(files)} recordings are missing at the end")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), *map(int, sys.argv[2:]))
