"""`earwitness analyze` and `earwitness extract`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from earwitness.errors import EarwitnessError, ModelError, RecordingError
from earwitness.library.folder import Library
from earwitness.scene.options import MOST_ROUNDS, MOST_SPEAKERS, ROUNDS, Depth, ModelSet, Options
from earwitness.services.api import check_request, extract_target
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    LibraryFolder,
    exiting,
    messages,
    output,
    report,
    say,
)
from earwitness.services.destination import SUFFIXES, Destination, parse_formats
from earwitness.services.inputs import find_recordings
from earwitness.services.terminal import Bars, render
from earwitness.services.words import parse_words

DEFAULT_OUT = Path("earwitness-out")

Speakers = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_SPEAKERS, metavar="N", help="How many people speak, if you know."),
]
Models = Annotated[
    str,
    typer.Option(
        envvar="EARWITNESS_MODELS", metavar="SET", help="'full', 'compact', or 'auto' for the library's."
    ),
]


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
    listen_for: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Report only these, such as 'a faulty engine, a zip'."),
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
    library: LibraryFolder = None,
) -> None:
    """Describe each recording: its sources, their times, their words and their stems."""
    with exiting(WRONG_USE):
        options = Options(
            depth=depth,
            transcript=transcript,
            speakers=speakers,
            calibration=calibration,
            rounds=rounds,
            priors=priors,
            listen_for=parse_words(listen_for),
        )
        model_set = check_request(options, stems, models)
        wanted = parse_formats(formats or [])
    out = out or (DEFAULT_OUT if stems or wanted else None)
    jobs = {
        path: Destination(out / name.parent, name.name, stems, wanted) if out else None
        for path, name in find_recordings(paths).items()
    }
    with exiting(FAILED):
        done = _run(jobs, options, model_set, Library.at(library))
    if out and done:
        say(f"Wrote {done} {'scene' if done == 1 else 'scenes'} to {out}")
    raise typer.Exit(int(done < len(jobs)))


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
    library: LibraryFolder = None,
) -> None:
    """Write some of a recording's sources as a track of their own, or take them out."""
    with exiting(WRONG_USE):
        options = Options(transcript=False, speakers=speakers)
        model_set = check_request(options, True, models)
        target = extract_target(path, words, remove, out)
    with exiting(FAILED), Bars(_bar_console()) as bars:
        from earwitness.services.local import runtime

        names = runtime(options, model_set, Library.at(library)).extract(
            path, words, remove, target, bars.show
        )
    listed = ", ".join(name.split(",")[0] for name in names)
    say(f"Wrote {target}, {'without' if remove else 'with'} {listed}")


def _bar_console() -> Console:
    return output if output.is_terminal else messages  # results then print above the bars


def _run(
    jobs: dict[Path, Destination | None], options: Options, model_set: ModelSet, library: Library
) -> int:
    """Returns how many recordings were analysed."""
    console, done = _bar_console(), 0
    with Bars(console, len(jobs)) as bars:
        from earwitness.services.local import runtime

        analyst = runtime(options, model_set, library)
        for path, destination in jobs.items():
            try:
                if path.is_dir():
                    raise RecordingError(path, "the folder holds no audio or video")
                output.print(render(analyst.analyze(path, destination, bars.show), str(path)))
                done += 1
            except EarwitnessError as error:
                report(error, console if messages.is_terminal else messages)  # or the bars would erase it
                if isinstance(error, ModelError):
                    break
            bars.advance(bars.batch)
    return done
