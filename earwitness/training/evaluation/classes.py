"""Score names, class by class, with scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn import metrics

from earwitness.training.evaluation.figures import (
    EXCERPT,
    NONE,
    ClassFigures,
    Confusion,
    Figures,
    Mistake,
    worst,
)

CURVE_POINTS = 400


class Trials(NamedTuple):
    """One class's cases. A weight lets one row stand for many that are alike."""

    true: NDArray[np.bool_]
    named: NDArray[np.bool_]
    scores: NDArray[np.float64]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, rows: Sequence[tuple[bool, bool, float, float]]) -> "Trials":
        true, named, scores, weights = np.array(rows, float).T
        return cls(true > 0, named > 0, scores, weights)

    @classmethod
    def pooled(cls, trials: Sequence["Trials"]) -> "Trials":
        return cls(*map(np.concatenate, zip(*trials, strict=True)))

    def precision_recall_f1(self) -> list[float]:
        found = metrics.precision_recall_fscore_support(
            self.true, self.named, average="binary", sample_weight=self.weights, zero_division=0
        )
        return [float(value) for value in found[:3]]


@dataclass(frozen=True)
class Judged:
    """A clip, and what was made of it."""

    path: Path
    start: float
    end: float
    truth: Sequence[str]
    scores: Mapping[str, float]  # by label
    named: Sequence[str]  # the surest first
    beside: Sequence[str] = field(default=())  # what else was heard, which is none of the labels
    seen: bool = False  # in training

    @property
    def answer(self) -> str:
        return self.named[0] if self.named else NONE


def score_clips(clips: Sequence[Judged]) -> Figures:
    """Where no clip has several labels, only the surest name counts."""
    most = None if any(len(clip.truth) > 1 for clip in clips) else 1
    trials = {
        label: Trials.of(
            [(label in c.truth, label in c.named[:most], c.scores.get(label, 0), 1) for c in clips]
        )
        for label in sorted({label for clip in clips for label in clip.truth})
    }
    pairs = [
        (label, label if label in clip.named[:most] else _instead(clip))
        for clip in clips
        for label in clip.truth or [NONE]
    ]
    right = [clip.answer in (clip.truth or [NONE]) for clip in clips]
    unseen = [one for one, clip in zip(right, clips, strict=True) if not clip.seen]
    return summarise(trials, pairs, right) | {
        "accuracy_unseen": np.mean(unseen) if 0 < len(unseen) < len(clips) else None,
        "mistakes": worst(_mistake(clip) for clip, one in zip(clips, right, strict=True) if not one),
    }


def summarise(
    trials: Mapping[str, Trials], pairs: Sequence[tuple[str, str]], right: Sequence[bool]
) -> Figures:
    """`pairs` are the references' labels, each with the name that it got."""
    labels = [*trials, *sorted({label for pair in pairs for label in pair} - {*trials, NONE})]
    labels += [NONE] * any(NONE in pair for pair in pairs)
    # A label more, as scikit-learn warns of a matrix with one.
    counts = metrics.confusion_matrix(*zip(*pairs, strict=True), labels=[*labels, ""])[:-1, :-1]
    classes = [
        ClassFigures(
            label=label,
            count=row.sum(),
            average_precision=metrics.average_precision_score(
                own.true, own.scores, sample_weight=own.weights
            ),
            **dict(zip(("precision", "recall", "f1"), own.precision_recall_f1(), strict=True)),
        )
        for (label, own), row in zip(trials.items(), counts, strict=False)
    ]
    pooled = Trials.pooled(list(trials.values()))
    precision, recall, _ = metrics.precision_recall_curve(
        pooled.true, pooled.scores, sample_weight=pooled.weights
    )
    every = len(recall) // CURVE_POINTS + 1
    return {
        name: np.mean([getattr(one, name) for one in classes]) for name in ("precision", "recall", "f1")
    } | {
        "accuracy": np.mean(right),
        "accuracy_interval": tuple(binomtest(sum(right), len(right)).proportion_ci(method="wilson")),
        "map": np.mean([one.average_precision for one in classes]),
        "classes": classes,
        "confusion": Confusion(labels=labels, counts=counts.tolist()),
        "curve": (recall[:-1:every].tolist(), precision[:-1:every].tolist()),
    }


def _instead(clip: Judged) -> str:
    return next((label for label in clip.named if label not in clip.truth), NONE)


def _mistake(clip: Judged) -> Mistake:
    """The worst is sure of a wrong name, and gives the right one no chance."""
    sure, own = (
        clip.scores.get(clip.answer, 0),
        max((clip.scores.get(one, 0) for one in clip.truth), default=0),
    )
    heard = f"taken for {clip.answer} ({sure:.0%})" if clip.named else "not named"
    truth = ", ".join(clip.truth) or "No label"
    return Mistake(
        kind="label",
        path=clip.path,
        start=clip.start,
        end=min(clip.end, clip.start + EXCERPT),
        label=truth,
        summary=f"{truth}: {heard}" + f". Also heard: {', '.join(clip.beside)}" * bool(clip.beside),
        weight=sure - own,
    )
