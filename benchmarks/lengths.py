"""How time and memory grow with a recording's length. Each analysis is a new command, with its start-up.

Usage: lengths.py SCENES [DEPTH...]    SCENES is a folder of the benchmark's scenes
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import joined
from serving import TOOLS

MINUTES = {"events": (60, 600), "scene": (12, 120)}


def cost(recording: Path, depth: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    library, start = recording.with_suffix(".library"), time.perf_counter()
    options = f"--depth={depth}", f"--library={library}", "--models=compact"
    process = subprocess.Popen(
        [TOOLS / "earwitness", "analyze", recording, *options], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def main(scenes: list[Path], depths: list[str]) -> None:
    for depth in depths or MINUTES:
        costs = []
        for minutes in MINUTES[depth]:
            with tempfile.TemporaryDirectory() as work:
                costs.append(cost(joined(scenes, 60 * minutes, Path(work, "long.wav")), depth))
            print(
                f"--depth {depth}, {minutes} minutes: {costs[-1][0]:.0f} s, {costs[-1][1]:.2f} GB", flush=True
            )
        longer, larger = (long / short for short, long in zip(*costs, strict=True))
        print(f"  ten times the audio takes {longer:.1f} times as long, and {larger:.2f} times the memory")


if __name__ == "__main__":
    main(sorted(Path(sys.argv[1]).glob("*.wav")), sys.argv[2:])
