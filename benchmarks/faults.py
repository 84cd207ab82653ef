"""Kill parts of the service in mid-batch, on an embedded Ray and on two nodes that share no folder.

Usage: unshare --net sh -c 'ip link set lo up; faults.py WAV...'    as root, with 30 distinct files under /tmp

The nodes listen on every interface, hence the network namespace. The worker sees neither /tmp nor /dev/shm of
the head, and shares only the installed software and the models.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil
from comparison import summary
from serving import TOOLS, Served, in_one_process, kill
from sqlalchemy import func, select

from earwitness import Scene
from earwitness.library.schema import changes
from earwitness.services.archive import Archive

BATCH, HEAD, WORKER = 6, "127.0.0.2", "127.0.0.3"
HIDING = "mount -t tmpfs none /tmp && mount -t tmpfs none /dev/shm && exec"


def actors(root: psutil.Process, pool: str = "") -> list[psutil.Process]:
    found = []
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            title = "".join(process.cmdline())
            found += [process] * (title.startswith("ray::ServeReplica") and pool in title)
    return found


def batch(name: str, server: Served, cases: list[tuple[Path, Scene]], harm: Callable[[], None]) -> None:
    """The harm is done once the first job has ended."""
    client, start = server.client(), time.perf_counter()
    jobs = [client.submit(file) for file, _ in cases]
    while not any(job.status().ended for job in jobs):
        time.sleep(0.2)
    open_jobs = sum(not job.status().ended for job in jobs)
    harm()
    scenes = [job.result(600) for job in jobs]
    stored = select(func.count()).where(changes.c.id.in_([scene.recording.id for scene in scenes]))
    with Archive.at(server.library).database.reading() as connection:
        count = connection.scalar(stored)
    print(f"{name}: {open_jobs} of {len(jobs)} jobs were open; {count} scenes were stored")
    print(
        f"  in {time.perf_counter() - start:.0f} s.",
        summary([scene for _, scene in cases], scenes),
        flush=True,
    )


def end(root: psutil.Process) -> None:
    kill([root, *root.children(recursive=True)] if root.is_running() else [])


def node(stack: ExitStack, address: str, options: str, prefix: str = "exec") -> psutil.Process:
    ray = f"{TOOLS}/ray start --block --node-ip-address={address} --object-store-memory=1000000000 {options}"
    process = psutil.Popen(["unshare", "--mount", "sh", "-c", f"{prefix} {ray}"], stdout=subprocess.DEVNULL)
    stack.callback(end, process)
    time.sleep(10)
    return process


def main(files: list[Path], work: Path) -> None:
    cases = list(zip(files, in_one_process(files, work / "alone")[0], strict=True))
    batches = (cases[first : first + BATCH] for first in range(0, len(cases), BATCH))
    with ExitStack() as stack:
        stack.callback((server := Served(work / "embedded")).stop)
        for pool in ("transcriber", "decomposition"):
            batch(f"Killing the {pool}", server, next(batches), partial(kill, actors(server.process, pool)))

        def restart() -> None:
            family = server.family()
            server.process.kill()
            print(
                f"  {len(psutil.wait_procs(family, 30)[1])} of its {len(family)} processes outlive it by 30 s"
            )
            kill(family)
            server.start()

        batch("Killing the server", server, next(batches), restart)
    os.environ |= {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    with ExitStack() as stack:
        head = node(stack, HEAD, "--head --include-dashboard=false")
        worker = node(stack, WORKER, f"--address={HEAD}:6379", HIDING)
        stack.callback((server := Served(work / "joined", f"--ray={HEAD}:6379")).stop)
        for name, own in (("head", head), ("worker", worker)):
            print(f"On the {name}:", *("".join(actor.cmdline()).split(":")[-1] for actor in actors(own)))
        batch("Two nodes", server, next(batches), lambda: None)
        batch(
            "Killing the worker",
            server,
            next(batches),
            partial(end, worker),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(list(map(Path, sys.argv[1 : 1 + 5 * BATCH])), Path(folder))
