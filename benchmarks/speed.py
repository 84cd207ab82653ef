"""Time the analysis beside the stock chain, on the same files and in the same run.

Usage: speed.py STOCK_CHAIN WAV...    the path of stock_chain.py; the first file only warms up

Prints seconds of audio per second of wall time, and the whole analysis's ratio to the chain.
"""

import json
import subprocess
import sys
import tempfile
import time
from typing import Any

import earwitness

RUNS: dict[str, dict[str, Any]] = {
    "whole, with stems": {"stems": True},
    "no transcript": {"stems": True, "transcript": False},
    "depth events": {"depth": "events"},
}


def speed(files: list[str], options: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = options | {"out": out, "library": f"{out}/library"}
        earwitness.analyze(files[0], **options)
        start = time.perf_counter()
        heard = sum(earwitness.analyze(file, **options).recording.duration for file in files[1:])
        return heard / (time.perf_counter() - start)


def main(stock_chain: str, *files: str) -> None:
    stock = json.loads(subprocess.check_output([sys.executable, stock_chain, *files]))
    figures = {"stock chain": stock["chain"]} | {name: speed(list(files), run) for name, run in RUNS.items()}
    figures["ratio"] = figures["whole, with stems"] / stock["chain"]
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
