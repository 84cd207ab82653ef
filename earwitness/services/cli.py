"""The `earwitness` command."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.console import Console

from earwitness.errors import EarwitnessError, ModelError, RecordingError
from earwitness.scene.options import MOST_ROUNDS, MOST_SPEAKERS, ROUNDS, Depth, Options
from earwitness.services.api import check_request, extract_target
from earwitness.services.destination import SUFFIXES, Destination, parse_formats
from earwitness.services.inputs import find_recordings
from earwitness.services.terminal import Bars, plain, render

DEFAULT_OUT = Path("earwitness-out")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
output, messages = Console(), Console(stderr=True)

Speakers = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_SPEAKERS, metavar="N", help="How many people speak, if you know."),
]
Models = Annotated[
    str, typer.Option(envvar="EARWITNESS_MODELS", metavar="SET", help="'compact', which 'auto' takes too.")
]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"earwitness {version('earwitness')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Says who and what is heard in a recording, and when, and hands back each source as its own track."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a transcript may be in a script that the terminal lacks
    # The hub client's own bars and retry notices would break up ours.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@app.command()
def analyze(
    paths: Annotated[
        list[Path], typer.Argument(help="Audio or video files, or folders of them.", readable=False)
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help=f"Write NAME.json for each recording here. With --stems or --format: {DEFAULT_OUT}.",
            file_okay=False,
        ),
    ] = None,
    stems: Annotated[
        bool, typer.Option("--stems", help="Write each layer and source as a WAV file.")
    ] = False,
    depth: Annotated[Depth, typer.Option(help="'events' is a quick pass: names and times only.")] = "scene",
    transcript: Annotated[bool, typer.Option(help="Write down what each speaker says.")] = True,
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", metavar="LIST", help=f"Also write any of {', '.join(SUFFIXES)}, or all."),
    ] = None,
    speakers: Speakers = None,
    calibration: Annotated[
        float | None,
        typer.Option(metavar="DB", help="The dB SPL that 0 dBFS stands for. Gives levels in dB SPL."),
    ] = None,
    rounds: Annotated[
        int,
        typer.Option(min=1, max=MOST_ROUNDS, metavar="N", help="How often sounds may be split and named."),
    ] = ROUNDS,
    priors: Annotated[bool, typer.Option(help="Let what the ontology expects steer later rounds.")] = True,
    models: Models = "auto",
) -> None:
    """Describe each recording: its sources, their times, their words and their stems."""
    with _usage():
        options = Options(
            depth=depth,
            transcript=transcript,
            speakers=speakers,
            calibration=calibration,
            rounds=rounds,
            priors=priors,
        )
        check_request(options, stems, models)
        wanted = parse_formats(formats or [])
    out = out or (DEFAULT_OUT if stems or wanted else None)
    jobs = {
        path: Destination(out / name.parent, name.name, stems, wanted) if out else None
        for path, name in find_recordings(paths).items()
    }
    done = _run(jobs, options)
    if out and done:
        output.print(plain(f"Wrote {done} {'scene' if done == 1 else 'scenes'} to {out}"), soft_wrap=True)
    raise typer.Exit(int(done < len(jobs)))


@app.command()
def extract(
    path: Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)],
    words: Annotated[str, typer.Argument(help="Such as 'dog', 'animals' or 'speaker 2, music'.")],
    remove: Annotated[
        bool, typer.Option("--remove", help="Write the recording without them instead.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A new .wav or .flac file, or a folder. Default: NAME-dog.wav, here.")
    ] = None,
    speakers: Speakers = None,
    models: Models = "auto",
) -> None:
    """Write some of a recording's sources as a track of their own, or take them out."""
    with _usage():
        options = Options(transcript=False, speakers=speakers)
        check_request(options, True, models)
        target = extract_target(path, words, remove, out)
    try:
        with Bars(_bar_console()) as bars:
            from earwitness.services.local import runtime

            names = runtime().extract(path, words, remove, target, options, bars.show)
    except EarwitnessError as error:
        _report(error)
        raise typer.Exit(1) from None
    listed = ", ".join(name.split(",")[0] for name in names)
    output.print(plain(f"Wrote {target}, {'without' if remove else 'with'} {listed}"), soft_wrap=True)


@contextmanager
def _usage() -> Iterator[None]:
    """What goes wrong in here is a wrong option."""
    try:
        yield
    except ValidationError as error:
        raise typer.BadParameter(
            error.errors()[0]["msg"], param_hint=f"--{error.errors()[0]['loc'][0]}"
        ) from None
    except EarwitnessError as error:
        _report(error)
        raise typer.Exit(2) from None


def _bar_console() -> Console:
    return output if output.is_terminal else messages  # results then print above the bars


def _run(jobs: dict[Path, Destination | None], options: Options) -> int:
    """Returns how many recordings were analysed."""
    console, done = _bar_console(), 0
    with Bars(console, len(jobs)) as bars:
        from earwitness.services.local import runtime

        for path, destination in jobs.items():
            try:
                if path.is_dir():
                    raise RecordingError(path, "the folder holds no audio or video")
                output.print(render(runtime().analyze(path, options, destination, bars.show), str(path)))
                done += 1
            except EarwitnessError as error:
                _report(error, console if messages.is_terminal else messages)  # or the bars would erase it
                if isinstance(error, ModelError):
                    break
            bars.advance(bars.batch)
    return done


def _report(error: EarwitnessError, console: Console = messages) -> None:
    console.print(plain(f"error: {error}", "red"), soft_wrap=True)
