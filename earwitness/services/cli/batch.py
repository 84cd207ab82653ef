"""Analyse a batch of recordings in the terminal. A scene is shown once it is safely kept."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rich.console import Console

from earwitness.errors import EarwitnessError, LibraryError, ModelError, RecordingError
from earwitness.library.folder import Library
from earwitness.library.origins.clues import Clues
from earwitness.scene.options import ModelSet, Options, Progress
from earwitness.services.cli.common import counted, loading, messages, note, output, report, say
from earwitness.services.cluster.session import connect
from earwitness.services.destination import Destination
from earwitness.services.terminal import Bars, plain, render

if TYPE_CHECKING:
    from earwitness.models.lanes import Lanes
    from earwitness.services.intake import Outcome

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    path: Path
    options: Options
    destination: Destination | None = None
    told: Clues | None = None
    named: bool = True  # by itself, not by its folder. It is then shown even if the library has it


def bar_console() -> Console:
    return output if output.is_terminal else messages  # results then print above the bars


def told_of(table: Path, day_first: bool | None, paths: Iterable[Path]) -> dict[Path, Clues]:
    """What a table says of each file. Rows that fit none are reported."""
    from earwitness.library.origins.matching import match
    from earwitness.library.origins.table import read_origins

    absolute = {os.path.abspath(path): path for path in paths}  # noqa: PTH100
    told, unused = match(read_origins(table, day_first=day_first), absolute)
    if unused:
        line = f"{table}: no recording fits {counted(len(unused), 'row')}, such as '{unused[0]}'"
        messages.print(plain(line, "yellow"), soft_wrap=True)
    return {absolute[path]: clues for path, clues in told.items()}


def run(
    jobs: Sequence[Job],
    models: ModelSet,
    library: Library,
    store: bool = True,
    again: bool = False,
    ray: str | None = None,
) -> int:
    """Returns how many recordings have their scene."""
    console, done, recalled = bar_console(), 0, 0
    with (
        _interruptible(
            lambda: f"Stopped after {done:,} of {counted(len(jobs), 'recording')}.", store and not again
        ),
        Bars(console, len(jobs)) as bars,
        connect(ray) if ray else nullcontext() as cluster,
    ):
        with loading():
            from earwitness.models.lanes import Lanes
            from earwitness.services.intake import Intake

        intakes = {
            o: Intake(o, models, library, store, again, cluster) for o in {job.options for job in jobs}
        }

        def attempt(job: Job, progress: Progress) -> "Outcome | EarwitnessError":
            try:
                if job.path.is_dir():
                    raise RecordingError(job.path, "the folder holds no audio or video")
                return intakes[job.options].analyze(job.path, job.destination, job.told or Clues(), progress)
            except EarwitnessError as error:
                return error

        spread = cluster.spread if cluster else partial(_in_lanes, Lanes.here())
        with closing(results := spread(attempt, jobs, bars.show)):
            for job, outcome in results:
                if isinstance(outcome, EarwitnessError):
                    # Through the bars' console, or they would erase it.
                    report(outcome, console if messages.is_terminal else messages)
                    if isinstance(outcome, ModelError | LibraryError):
                        break
                else:
                    done, recalled = done + 1, recalled + outcome.recalled
                    if job.named or job.options.use_case or not outcome.recalled:
                        output.print(render(outcome.scene, str(job.path)))
                bars.advance(bars.batch)
    if recalled:
        say(f"The library had {counted(recalled, 'recording')} already. --again analyses anew.")
    return done


@contextmanager
def _interruptible(reached: Callable[[], str], resumes: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note(reached() + " The same command does the rest." * resumes)
        raise


def _in_lanes(
    lanes: "Lanes", work: Callable[[Job, Progress], Result], jobs: Sequence[Job], progress: Progress
) -> Generator[tuple[Job, Result]]:
    """In their order. Closing it cancels what is under way."""
    over = threading.Event()

    def watched(stage: str, done: float) -> None:
        if over.is_set():
            raise CancelledError
        progress(stage, done)

    yield from lanes.map(lambda job: (job, work(job, watched)), jobs, over.set)
