"""Time each feature through the command line, Python, HTTP and the dashboard, beside the stock chain.

Usage: interfaces.py SCENES [--stock STOCK_CHAIN] [--only PATTERN] [--skip PATTERN]

SCENES is a folder of 200 of the benchmark's scenes. The patterns pick lines by their names, such as
"HTTP: analyze, 1 hour". A command's time holds its start-up. The others start with their models loaded.
Each interface has a library of its own, and the lines after the analyses use what those have stored.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import speed
from inputs import joined, pieces, spoil
from playwright.sync_api import expect, sync_playwright
from serving import TOOLS, Served

import earwitness
from earwitness.scene.options import Depth

EXAMPLE = Path(__file__).parents[1] / "examples/garage.flac"
MANY, LABELLED = 1000, 40  # short files
WORDS, QUERY = "dog while music plays", "SELECT ?path { ?scene ew:path ?path }"
Lines = Iterator[tuple[str, Callable[[], object]]]


@dataclass(frozen=True)
class Inputs:
    sizes: dict[str, Path]
    clip: Path
    labelled: Path  # two classes that mean nothing, as only the time counts

    @classmethod
    def made(cls, scenes: list[Path], work: Path) -> "Inputs":
        spoil(pieces(scenes, MANY, work / "many"))
        for name, own in (("one", scenes[100:]), ("other", scenes[110:])):
            pieces(own, LABELLED // 2, work / "labelled" / name)
        sizes = {
            "1 s": joined(scenes[2:], 1, work / "second.wav"),
            "30 s": scenes[1],
            "1 hour": joined(scenes, 3600, work / "hour.wav"),
            "1,000 files": work / "many",
        }
        return cls(sizes, work / "many/0007.wav", work / "labelled")


def files_of(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def command_line(inputs: Inputs, work: Path) -> Lines:
    def run(*arguments: object) -> str:
        command = [str(TOOLS / "earwitness"), *map(str, arguments)]
        environment = os.environ | {"EARWITNESS_LIBRARY": str(work / "library")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=work)
        errors = [line for line in done.stderr.splitlines() if line.startswith("error:")]
        assert not done.returncode or work.parent / "many" in arguments, done.stderr
        return "\n    ".join([done.stdout.splitlines()[-1], *errors]) if errors else ""

    half_minute = inputs.sizes["30 s"]
    yield "--help", partial(run, "--help")
    for size, path in inputs.sizes.items():
        yield f"quick pass, {size}", partial(run, "analyze", path, "--depth=events", "--out=quick")
        stems = ["--stems"] * (size in ("1 s", "30 s"))
        yield f"analyze, {size}", partial(run, "analyze", path, "--out=whole", *stems)
    yield "extract, 30 s", partial(run, "extract", half_minute, "sounds")
    yield "search", partial(run, "search", WORDS)
    yield "search by example", partial(run, "search", "--like", inputs.clip)
    yield "the first query", partial(run, "query", QUERY)
    yield "query", partial(run, "query", QUERY)
    yield "label", partial(run, "label", f"{half_minute}@1-2", "dog")
    yield "novelty", partial(run, "novelty")
    yield "teach", partial(run, "teach", "snark", inputs.clip)
    yield "crawl a folder", partial(run, "crawl", inputs.labelled, "--keep=5")
    yield "train", partial(run, "train", inputs.labelled, "--out=model")
    yield "evaluate", partial(run, "evaluate", inputs.labelled, "--classifier=model")


def python(inputs: Inputs, work: Path) -> Lines:
    def analyze(path: Path, stems: bool, depth: Depth) -> None:
        for file in files_of(path):
            with suppress(earwitness.RecordingError):
                earwitness.analyze(file, out=work / depth, stems=stems, depth=depth)

    os.environ["EARWITNESS_LIBRARY"], half_minute = str(work / "library"), inputs.sizes["30 s"]
    earwitness.analyze(EXAMPLE)
    for size, path in inputs.sizes.items():
        yield f"quick pass, {size}", partial(analyze, path, False, "events")
        yield f"analyze, {size}", partial(analyze, path, size in ("1 s", "30 s"), "scene")
    yield "extract, 30 s", partial(earwitness.extract, half_minute, "sounds", out=work)
    yield "search", partial(earwitness.search, WORDS)
    yield "search by example", partial(earwitness.search, like=inputs.clip)
    yield "the first query", partial(earwitness.query, QUERY)
    yield "query", partial(earwitness.query, QUERY)
    yield "label", partial(earwitness.label, f"{half_minute}@1-2", "dog")
    yield "novelty", earwitness.novelty
    yield "teach", partial(earwitness.teach, "snark", inputs.clip)
    yield "crawl a folder", partial(earwitness.crawl, inputs.labelled, keep=5)
    yield "train", partial(earwitness.train, inputs.labelled, out=work / "model")
    yield "evaluate", partial(earwitness.evaluate, inputs.labelled, classifier=work / "model")


def http(inputs: Inputs, server: Served) -> Lines:
    def analyze(path: Path, stems: bool, depth: Depth) -> None:
        client.map(path, stems=stems, depth=depth, bar=False)

    example = (client := server.client()).submit(EXAMPLE, stems=True).result()
    for size, path in inputs.sizes.items():
        yield f"quick pass, {size}", partial(analyze, path, False, "events")
        yield f"analyze, {size}", partial(analyze, path, size in ("1 s", "30 s"), "scene")
    yield "download stems", partial(client.download_stems, example, server.library.parent)
    yield "search", partial(client.search, WORDS)
    yield "search by example", partial(client.search, like=inputs.clip)
    yield "the first query", partial(client.query, QUERY)
    yield "query", partial(client.query, QUERY)
    yield "label", partial(client.label, example, "dog", start=1, end=2)
    yield "teach", partial(client.teach, "snark", inputs.clip)
    for lesson in client.taught():
        client.forget(lesson.label)


def dashboard(inputs: Inputs, server: Served, work: Path) -> Lines:
    """Uploads get a byte more, or the library would know them."""
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {server.token}"})

        def show(address: str) -> None:
            page.goto(f"{server.url}/healthz")
            page.goto(f"{server.url}/#/{address}")
            page.wait_for_selector("main > *", state="attached")
            expect(page.locator(".loading, [aria-busy=true]")).to_have_count(0, timeout=60_000)

        def drop(path: Path) -> None:
            copies = [work / file.name for file in files_of(path)]
            for copy, file in zip(copies, files_of(path), strict=True):
                copy.write_bytes(file.read_bytes() + b"\0")
            show("")
            page.locator("input[type=file]").set_input_files(copies)
            page.wait_for_selector(".tray li")
            page.wait_for_selector(".tray progress", state="detached", timeout=0)

        for size, path in inputs.sizes.items():
            yield f"analyze, {size}", partial(drop, path)
        example = server.client().submit(EXAMPLE).result().recording.id
        pages = {"library": "", "search": f"?text={WORDS}", "scene": f"scene/{example}"}
        for name, address in (pages | {name: name for name in ("ontology", "query", "overview")}).items():
            yield f"{name} page", partial(show, address)


def main(scenes: list[Path], stock: str | None, only: str, skip: str, work: Path) -> None:
    def time_all(interface: str, lines: Callable[[], Lines]) -> None:
        for feature, action in lines():
            if re.search(only, name := f"{interface}: {feature}") and not re.search(skip, name):
                start, said = time.perf_counter(), action()
                print(
                    f"{name:45}{time.perf_counter() - start:8.2f} s",
                    said if isinstance(said, str) else "",
                    flush=True,
                )

    os.environ["EARWITNESS_MODELS"], inputs = "compact", Inputs.made(scenes, work)
    for name in ("commands", "python", "served", "dropped"):
        (work / name).mkdir()
    if stock:
        speed.main(stock, *map(str, scenes[:6]))
    time_all("Command", partial(command_line, inputs, work / "commands"))
    time_all("Python", partial(python, inputs, work / "python"))
    server = Served(work / "served/library")
    try:
        time_all("HTTP", partial(http, inputs, server))
        time_all("Dashboard", partial(dashboard, inputs, server, work / "dropped"))
    finally:
        server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--stock")
    parser.add_argument("--only", default="")
    parser.add_argument("--skip", default="^$")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(sorted(given.scenes.absolute().glob("*.wav")), given.stock, given.only, given.skip, Path(folder))
