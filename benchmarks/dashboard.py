"""Time the dashboard in headless Chromium: the library page, and the scene page of a three-hour recording.

Usage: dashboard.py LIBRARY SCRATCH

LIBRARY is one that generated.py has filled. SCRATCH keeps the long recording: the example, end to end as
48 kHz stereo FLAC. Its scene is the example's, repeated likewise, and no analysis of the three hours.
Each time runs from the start of the navigation, with an empty browser cache, to the first frame that
shows the page's content. The server is `serve`'s without Ray, in a process of its own that has just started.
"""

import multiprocessing
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser, sync_playwright

RUNS, HOURS, TOKEN = 3, 3, "for-the-benchmark"
CARDS = "document.querySelectorAll('.card').length > 0"
DRAWN = "document.querySelector('.spectrogram[aria-busy=false]') && document.querySelector('.turn')"
LISTS = (
    *("", "order=novelty", "order=name+rising&offset=99000", "text=dog+while+it+rains", "text=the"),
    *("concept=Animal&since=2026-03-01&until=2026-05-31", "use_case=city+noise&order=recorded"),
)
WATCH = """(function look() {{
  if ({}) requestAnimationFrame(() => setTimeout(() => (window.usable = performance.now())));
  else requestAnimationFrame(look);
}})()"""


def long_library(scratch: Path) -> str:
    """Returns the recording's id."""
    import earwitness
    from earwitness.audio.decoding import read_channels
    from earwitness.audio.encoding import audio_writer
    from earwitness.library.analyses import Analysis
    from earwitness.library.origins.clues import Clues
    from earwitness.models.checking import EXAMPLE
    from earwitness.scene.options import Options
    from earwitness.services.archive import Archive

    if (archive := Archive.at(scratch / "library")).everything():
        return archive.everything()[0].id
    with tempfile.TemporaryDirectory() as library:
        scene = earwitness.analyze(EXAMPLE, models="compact", library=library)
    wave, once = np.concatenate(list(read_channels(EXAMPLE, 48000, "stereo"))), scene.recording.duration
    starts = np.arange(0, HOURS * 3600, once).tolist()
    scratch.mkdir(parents=True, exist_ok=True)
    with audio_writer(
        path := scratch / "long.flac", 48000, "stereo", "flac", {"compression_level": "0"}
    ) as write:
        for _ in starts:
            write(wave[: round(once * 48000)])
    sources = []
    for source in scene.sources:
        events = [
            one.model_copy(update={"id": f"{one.id}{n:03}", "start": one.start + at, "end": one.end + at})
            for n, at in enumerate(starts)
            for one in source.events
        ]
        sources.append(source.model_copy(update={"events": events}))
    sighting, levels = archive.sight(path), scene.recording.levels
    levels = levels and levels.model_copy(update={"by_second": levels.by_second * len(starts)})
    about = scene.recording.model_copy(
        update={"id": sighting.id, "duration": once * len(starts), "levels": levels}
    )
    scene = scene.model_copy(update={"recording": about, "sources": sources})
    archive.keep(sighting, Analysis(options=Options(), key="repeated", scene=scene), Clues())
    print(f"{len(scene.timeline()):,} events over {path.stat().st_size / 1e9:.1f} GB of FLAC")
    return sighting.id


def serve(folder: Path, pipe: Connection) -> None:
    import gc

    from earwitness.library.folder import Library
    from earwitness.services.server.access import Access
    from earwitness.services.server.app import Server
    from earwitness.services.server.messages import Limits
    from earwitness.services.server.premises import occupying
    from earwitness.services.server.service import Service

    with occupying(library := Library.at(folder), "127.0.0.1", 0) as (listener, url):
        server = Server(Service(library, Access(TOKEN), "compact", Limits(), None))
        gc.freeze()
        server.serve_on(listener, lambda: pipe.send(url))


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    (process := context.Process(target=serve, args=(folder, theirs))).start()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()


def spent() -> float:
    """CPU seconds of the server and the browser. On a busy machine they say more than the clock."""
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def visit(browser: Browser, url: str, usable: str, then: str = "true") -> tuple[float, float, float]:
    """Seconds until it is usable, the CPU seconds for that, and seconds until `then` also holds."""
    with browser.new_context(extra_http_headers={"Authorization": f"Bearer {TOKEN}"}) as context:
        page = context.new_page()
        page.goto(f"{url.partition('#')[0]}healthz")  # a browser has its processes running before the click
        page.add_init_script(WATCH.format(usable))
        began, before = time.monotonic(), spent()
        page.goto(url, wait_until="commit")
        wait = (
            "async () => {{ while (!({0})) await new Promise((done) => setTimeout(done, 20)); return {0}; }}"
        )
        seconds = page.evaluate(wait.format("window.usable")) / 1000
        cpu = spent() - before
        page.evaluate(wait.format(then))
        return seconds, cpu, time.monotonic() - began


def report(name: str, runs: list[tuple[float, float, float]]) -> None:
    seconds, cpu, _ = zip(*runs, strict=True)
    print(f"{name:58} first {seconds[0]:5.2f} s, median {median(seconds):5.2f} s ({median(cpu):.2f} CPU s)")


def main(library: Path, scratch: Path) -> None:
    id = long_library(scratch)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        with serving(library) as url:
            for filters in LISTS:
                report(
                    f"library {filters}", [visit(browser, f"{url}/#/?{filters}", CARDS) for _ in range(RUNS)]
                )
        shutil.rmtree(scratch / "library/stems", ignore_errors=True)
        with serving(scratch / "library") as url:
            scene, read_through = (
                f"{url}/#/scene/{id}",
                "!document.querySelector('.spectrogram .note').textContent",
            )
            report("three hours, never opened", [first := visit(browser, scene, DRAWN, read_through)])
            print(f"  its sketch is replaced after {first[2]:.1f} s")
            for name, link in (("opened again", scene), ("a link to 2:50:00", f"{scene}?t=10200")):
                report(f"three hours, {name}", [visit(browser, link, DRAWN) for _ in range(RUNS)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
