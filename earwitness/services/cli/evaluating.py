"""`earwitness evaluate` and `earwitness augment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from earwitness.errors import EarwitnessError
from earwitness.scene.options import Depth, ModelSet
from earwitness.services.cli.common import (
    FAILED,
    WRONG_USE,
    LibraryFolder,
    Models,
    counted,
    exiting,
    messages,
    note,
    say,
    working,
)
from earwitness.services.cli.tables import show, write
from earwitness.services.cli.training import GroupColumn, LabelColumn
from earwitness.services.terminal import plain

if TYPE_CHECKING:
    from earwitness.training.evaluation.figures import Evaluation

PROBLEMS = 10  # that are printed; the report and the JSON hold more
SHARES = {
    "accuracy": "Accuracy",
    "accuracy_unseen": "Accuracy on unseen clips",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "map": "mAP",
    "segment_f1": "Segment F1",
    "event_f1": "Event F1",
    "der": "DER",
    "der_no_collar": "DER with no collar",
    "speaker_count_right": "Right number of speakers",
}
DECIBELS = {
    "si_sdr": "SI-SDR",
    "si_sdr_gain": "SI-SDR gain",
    "si_sdr_gain_while_sounding": "Gain while sounding",
}
COLUMNS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "AP",
    "event_f1": "Event F1",
}


def evaluate(
    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA", help="All that `train` takes, RTTM files, or mixtures with their stems."
        ),
    ],
    classifier: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Score this model from `train` alone, by its folder or name."),
    ] = None,
    pipeline: Annotated[
        bool, typer.Option("--pipeline", help="Score that model inside the pipeline.")
    ] = False,
    fold: Annotated[
        str | None,
        typer.Option(metavar="N", help="A fold, 'train', 'test' or 'all'. Default: any test part."),
    ] = None,
    means: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=CONCEPT", help="What counts as a label. May be repeated."),
    ] = None,
    scenes: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Score the files of an earlier `analyze --out`.")
    ] = None,
    depth: Annotated[Depth, typer.Option(help="'events' scores the quick pass.")] = "scene",
    out: Annotated[Path, typer.Option(metavar="FILE", help="The report.")] = Path("earwitness-report.html"),
    report: Annotated[bool, typer.Option(help="Write the report.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    models: Models = "auto",
    library: LibraryFolder = None,
) -> None:
    """Measure the whole pipeline or a trained model on your own data, and write a report."""
    stated = dict[str, list[str]]()
    with exiting(WRONG_USE):
        for label, _, concept in (one.rpartition("=") for one in means or ()):
            if not (label and concept):
                raise EarwitnessError("--means takes LABEL=CONCEPT, such as 'woof=Dog'")
            stated.setdefault(label, []).append(concept)
    with exiting(FAILED), working() as progress:
        from earwitness.services import evaluating

        result = evaluating.evaluate(
            data,
            classifier=classifier,
            pipeline=pipeline,
            fold=fold,
            means=stated,
            scenes=scenes,
            report=(out / "earwitness-report.html" if out.is_dir() else out) if report else None,
            depth=depth,
            label_column=label_column,
            group_column=group_column,
            models=cast(ModelSet, models),
            library=library,
            progress=progress,
        )
    if as_json:
        write(result.model_dump_json(exclude_none=True).encode() + b"\n")
    else:
        _show(result)
    for problem in result.problems[:PROBLEMS]:
        note(f"Left out: {problem}")
    if result.problems[PROBLEMS:]:
        note(f"and {len(result.problems) - PROBLEMS:,} more")
    for warning in result.warnings:
        messages.print(plain(f"warning: {warning}", "yellow"), soft_wrap=True)


def _show(result: "Evaluation") -> None:
    if result.classes:
        count = "Clips" if result.event_f1 is None else "Events"
        meant = {label: "; ".join(own) for label, own in result.meanings.items()}
        rows = [
            {"Label": one.label, count: one.count}
            | {
                title: f"{value:.0%}"
                for name, title in COLUMNS.items()
                if (value := getattr(one, name)) is not None
            }
            | {"What counts": meant.get(one.label, "")}
            for one in result.classes
        ]
        show(list(rows[0])[: -1 if all(label == meant[label] for label in meant) else None], rows)
        say("")
    say(f"Scored {result.system} on {counted(result.recordings, 'recording')} of {result.data}")
    for names, form in ((SHARES, "{:.1%}"), (DECIBELS, "{:.1f} dB")):
        for name, title in names.items():
            if (value := getattr(result, name)) is not None:
                say(f"  {title:<26}{form.format(value)}")
    if result.report:
        say(f"Wrote {result.report}")


def augment(
    paths: Annotated[list[str], typer.Argument(help="Files, folders, or spans such as yard.wav@1:02-1:05.")],
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="'source', 'field', 'spectrogram', 'all', or a TOML file.")
    ] = "all",
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False)] = Path("earwitness-preview"),
    count: Annotated[int, typer.Option(min=1, max=50, metavar="N", help="Variants of each clip.")] = 5,
    seed: Annotated[int, typer.Option(min=0, metavar="N")] = 0,
) -> None:
    """Preview an augmentation preset: audio files, and a page with their spectrograms."""
    from earwitness.services.previewing import preview
    from earwitness.training.presets import load_preset

    with exiting(WRONG_USE):
        chain = load_preset(preset)
    with exiting(FAILED):
        say(f"Wrote {preview(paths, chain, out, count, seed)}, with the audio files beside it")
