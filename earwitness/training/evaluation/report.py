"""An evaluation as one page: its figures, plots, and the worst mistakes to listen to."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earwitness.audio.seeking import read_mono
from earwitness.errors import RecordingError
from earwitness.training.evaluation.figures import NONE, Confusion, Evaluation, Mistake
from earwitness.training.evaluation.media import audio_uri, mel_of, picture_uri, uri, write_page

SHOWN = 60  # classes in the confusion matrix
PAIRS = 10
FEW = 15  # classes, whose table is read at a glance
BLUE, GREY = "#1f6fa8", "#777777"


def write_report(result: Evaluation, path: Path) -> None:
    write_page(
        path,
        "report.html",
        result=result,
        version=version("earwitness"),
        plots=_plots(result),
        matrix=result.confusion and _most_confused(result.confusion),
        pairs=result.confusion and _pairs(result.confusion),
        mistakes=[(one, _listen(one)) for one in result.mistakes],
    )


def _most_confused(confusion: Confusion) -> Confusion:
    counts = np.array(confusion.counts)
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    kept = np.sort(np.argsort(-errors, kind="stable")[:SHOWN])
    return Confusion(labels=[confusion.labels[at] for at in kept], counts=counts[kept][:, kept].tolist())


def _pairs(confusion: Confusion) -> list[tuple[str, str, int]]:
    pairs = [
        (true, named, count)
        for true, row in zip(confusion.labels, confusion.counts, strict=True)
        for named, count in zip(confusion.labels, row, strict=True)
        if count and true != named and NONE not in (true, named)
    ]
    return sorted(pairs, key=lambda pair: -pair[2])[:PAIRS]


def _listen(mistake: Mistake) -> list[dict[str, str]]:
    """A caption, a spectrogram and audio for each wave. One gain serves all, so that they can be compared."""
    waves = mistake.waves
    with suppress(RecordingError):  # the figures are worth more than one excerpt
        waves = {"Mixture" if waves else "": read_mono(mistake.path, mistake.start, mistake.end)} | waves
    waves = {caption: wave for caption, wave in waves.items() if len(wave)}
    peak = max((np.abs(wave).max() for wave in waves.values()), default=1) + 1e-9
    waves = {caption: wave * (0.7 / peak) for caption, wave in waves.items()}
    mels = {caption: mel_of(wave) for caption, wave in waves.items()}
    top = max((float(mel.max()) for mel in mels.values()), default=0)
    return [
        {"caption": caption, "picture": picture_uri(mels[caption], top), "audio": audio_uri(wave)}
        for caption, wave in waves.items()
    ]


def _plots(result: Evaluation) -> dict[str, str]:
    """None holds a user's text, for which a font may lack the letters."""
    plots = dict[str, str]()
    shares: dict[str, Any] = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    if result.curve:
        with _plot(plots, "curve", xlabel="Recall", ylabel="Precision", **shares) as axes:
            # The first point takes in all that had no score, which no threshold would.
            recall, precision = (np.array(side[1:] or side) for side in result.curve)
            axes.plot([*recall, 0], [*precision, precision[-1]], color=BLUE, drawstyle="steps-post")
    if len(result.classes) > FEW:
        with _plot(plots, "classes", xlabel="Recall", ylabel="Precision", **shares) as axes:
            _dots(axes, [(one.recall, one.precision) for one in result.classes])
    if result.separated:
        with _plot(
            plots, "stems", xlabel="SI-SDR of the mixture, dB", ylabel="SI-SDR of the stem, dB"
        ) as axes:
            _dots(axes, [(one.mixture_db, one.si_sdr) for one in result.separated])
            axes.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--")
    return plots


def _dots(axes: Axes, points: Sequence[tuple[float, float]]) -> None:
    across, up = np.array(points).T
    axes.scatter(across, up, s=28, color=BLUE, alpha=0.55, linewidths=0)


@contextmanager
def _plot(plots: dict[str, str], name: str, **settings: Any) -> Iterator[Axes]:
    figure = Figure((4.2, 3.3), layout="constrained")
    axes = figure.add_subplot(**settings)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    yield axes
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    plots[name] = uri("image/svg+xml", file.getvalue())
