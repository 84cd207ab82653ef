"""What the benchmarks of the server share: a real `earwitness serve`, and the analysis in one process."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

import earwitness
from earwitness import Client, Scene

TOOLS = Path(sys.executable).parent


class Served:
    def __init__(self, library: Path, *options: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.library, self.token, self.url = library, secrets.token_hex(16), f"http://127.0.0.1:{port}"
        self.command = [
            str(TOOLS / "earwitness"),
            "serve",
            f"--port={port}",
            f"--library={library}",
            *options,
        ]
        self.start()

    def start(self) -> None:
        environment = os.environ | {"EARWITNESS_TOKEN": self.token, "EARWITNESS_MODELS": "compact"}
        self.process = psutil.Popen(self.command, env=environment, stdout=subprocess.DEVNULL)
        start = time.perf_counter()
        while not self.client().status().ready:
            time.sleep(1)
        print(f"The actors are up after {time.perf_counter() - start:.0f} s", flush=True)

    def client(self) -> Client:
        return Client(self.url, self.token)

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def stop(self) -> None:
        family = self.family()
        self.process.terminate()
        kill(psutil.wait_procs(family, 30)[1])


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def in_one_process(files: Sequence[Path], library: Path) -> tuple[list[Scene], float]:
    """With the seconds that they take, once the models have loaded."""
    earwitness.analyze(files[0], models="compact", library=library, store=False)
    start = time.perf_counter()
    scenes = [earwitness.analyze(file, models="compact", library=library) for file in files]
    return scenes, time.perf_counter() - start
