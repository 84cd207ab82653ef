"""`earwitness analyze` and `earwitness extract`."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.library.folder import Library
from earwitness.scene.options import MOST_CHANNELS, MOST_ROUNDS, MOST_SPEAKERS, ROUNDS, Depth, Options
from earwitness.services.api import check_request, extract_target
from earwitness.services.cli.batch import Job, bar_console, run, told_of
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    DayFirst,
    LibraryFolder,
    Models,
    exiting,
    loading,
    say,
)
from earwitness.services.cli.models import ClassifierFolder
from earwitness.services.destination import SUFFIXES, Destination, parse_formats
from earwitness.services.inputs import find_recordings
from earwitness.services.terminal import Bars
from earwitness.services.words import parse_words

DEFAULT_OUT = Path("earwitness-out")

Channel = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_CHANNELS, metavar="N", help="Hear this channel alone, not their mix."),
]
Speakers = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_SPEAKERS, metavar="N", help="How many people speak, if you know."),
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
        typer.Option(
            "--format",
            metavar="LIST",
            help=f"Also write any of {', '.join(SUFFIXES)}, or all; and html, a page with the audio.",
        ),
    ] = None,
    listen_for: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Report only these, such as 'a faulty engine, a zip'."),
    ] = None,
    use_case: Annotated[
        str | None, typer.Option(metavar="NAME", help="Report only its hits, such as 'outdoor security'.")
    ] = None,
    channel: Channel = None,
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
    origins: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="When, where and on what each file was recorded.")
    ] = None,
    day_first: DayFirst = None,
    store: Annotated[bool, typer.Option(help="Keep each scene in the library, and skip what it has.")] = True,
    again: Annotated[bool, typer.Option("--again", help="Also analyse what the library has.")] = False,
    ray: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]", help="Spread the files over Ray: here, or at 'auto' or HOST:PORT."),
    ] = None,
    models: Models = "auto",
    classifier: ClassifierFolder = None,
    library: LibraryFolder = None,
) -> None:
    """Describe each recording: its sources, their times, their words and their stems."""
    with exiting(WRONG_USE):
        options = Options(
            depth=depth,
            transcript=transcript,
            channel=channel,
            speakers=speakers,
            calibration=calibration,
            rounds=rounds,
            priors=priors,
            listen_for=parse_words(listen_for),
            use_case=use_case,
        )
        model_set = check_request(options, stems, models)
        wanted = parse_formats(formats or [])
    out = out or (DEFAULT_OUT if stems or wanted else None)
    found, named = find_recordings(paths), set(paths)
    with exiting(FAILED):
        told = told_of(origins, day_first, found) if origins else {}
        jobs = [
            Job(
                path,
                options,
                Destination(out / name.parent, name.name, stems, wanted) if out else None,
                told.get(path),
                named=path in named,
            )
            for path, name in found.items()
        ]
        done = run(jobs, model_set, Library.at(library, classifier), store, again, ray)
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
    channel: Channel = None,
    speakers: Speakers = None,
    models: Models = "auto",
    classifier: ClassifierFolder = None,
    library: LibraryFolder = None,
) -> None:
    """Write some of a recording's sources as a track of their own, or take them out."""
    with exiting(WRONG_USE):
        options = Options(transcript=False, channel=channel, speakers=speakers)
        model_set = check_request(options, True, models)
        target = extract_target(path, words, remove, out)
    with exiting(FAILED), Bars(bar_console()) as bars:
        with loading():
            from earwitness.services.intake import Intake

        intake = Intake(options, model_set, Library.at(library, classifier), store=False)
        names = intake.extract(path, words, remove, target, bars.show)
    listed = ", ".join(name.split(",")[0] for name in names)
    say(f"Wrote {target}, {'without' if remove else 'with'} {listed}")
