"""Time the analysis beside the stock chain, on the same files and in the same run.

Usage: speed.py STOCK_CHAIN WAV...    the path of stock_chain.py; the first file only warms up

Prints seconds of audio per second of wall time, and the ratios to the chain and to its AST.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.scene.options import Depth
from earwitness.services.cli import app


def one_by_one(files: Sequence[str], out: str, quick: bool) -> None:
    for file in files:
        depth: Depth = "events" if quick else "scene"
        earwitness.analyze(file, out=out, stems=not quick, depth=depth, library=f"{out}/library")


def as_a_batch(files: Sequence[str], out: str, quick: bool) -> None:
    options = "--depth=events" if quick else "--stems", f"--out={out}", f"--library={out}/library"
    with redirect_stdout(io.StringIO()):
        assert not app(["analyze", *files, *options], standalone_mode=False)


def speed(way: Callable[[Sequence[str], str, bool], None], files: Sequence[str], quick: bool) -> float:
    heard = sum(len(read_whole(Path(file))) for file in files[1:]) / RATE
    with tempfile.TemporaryDirectory() as out:
        way(files[:1], out, quick)
        start = time.perf_counter()
        way(files[1:], out, quick)
        return heard / (time.perf_counter() - start)


def main(stock_chain: str, *files: str) -> None:
    stock = json.loads(subprocess.check_output([sys.executable, stock_chain, *files]))
    print(f"The stock chain: {stock['chain']} times real time; its AST alone: {stock['tag']}")
    for quick, name, peer in (
        (False, "The whole analysis, with stems", "chain"),
        (True, "--depth events", "tag"),
    ):
        for way, interface in ((one_by_one, "Python, file by file"), (as_a_batch, "one command")):
            own = speed(way, files, quick)
            print(f"{name}, {interface}: {own:.1f}, which is {own / stock[peer]:.1f} times that", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
