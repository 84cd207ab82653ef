"""Train one architecture on some examples."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.units import STEP
from earwitness.errors import EarwitnessError
from earwitness.models.checkpoints import shipped_name
from earwitness.models.classifiers.architectures import ARCHITECTURES
from earwitness.models.classifiers.card import SHORT_ID, Card, Settings
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.classifiers.fronts import FilterBank, Spectrogram
from earwitness.models.classifiers.machines import Forest, KernelMachine, Standardiser
from earwitness.models.classifiers.networks import Hybrid, Network
from earwitness.scene.bouts import LONGEST
from earwitness.scene.options import Progress, ignore_progress
from earwitness.training import ast_start, solvers
from earwitness.training.examples import Example
from earwitness.training.loader import BATCH, Augmenting, Loader, Shelf
from earwitness.training.trainer import Plan, train

if TYPE_CHECKING:
    from earwitness.training.presets import Preset

__all__ = ["Settings", "Shelf", "fit"]
SHORTEST = 10  # steps in a window
COVERED = 90  # the percentile of the examples' lengths that one window holds
COPIES = 2  # for the architectures that hold them all at once
FEWEST_STEPS = 150  # of the default run; a few epochs of a few clips would not get past the warm-up
WEIGHT_DECAY = 0.05


def fit(
    shelf: Shelf,
    examples: Sequence[Example],
    settings: Settings,
    preset: "Preset | None",
    work: Path,
    progress: Progress = ignore_progress,
) -> Classifier:
    """What a run keeps in `work` lets it resume. Several runs may share that folder."""
    preset = preset if preset and (preset.waveform or preset.spectrogram) else None
    kind, run = ARCHITECTURES[settings.architecture], run_key(examples, settings, preset)
    if len(labels := sorted({one.label for one in examples})) < 2:
        raise EarwitnessError(
            "training needs two classes or more. For a single sound, use `earwitness teach`"
        )
    window = window_for(shelf, examples)
    config, start = _start(settings, window)
    torch.manual_seed(settings.seed)
    model = Classifier.untrained(
        Card(
            run=run,
            settings=settings,
            labels=tuple(labels),
            space=shipped_name("likeness"),
            window=window,
            config=config,
            augmentation=preset.text if preset else None,
            recordings=tuple(sorted({one.recording[:SHORT_ID] for one in examples})),
            groups=tuple(sorted({one.group for one in examples})),
        )
    )
    epochs = settings.epochs or (ast_start.FINE_EPOCHS if start else kind.epochs)
    copies = settings.copies or (epochs if kind.front is Spectrogram else COPIES)
    waves = ((shelf.wave(one), labels.index(one.label)) for one in examples)
    augmenting = Augmenting(preset, settings.seed, copies) if preset else None
    loader = Loader(waves, model.front, work, progress, augmenting, settings.preprocess)
    standardiser, body = model.network
    assert isinstance(standardiser, Standardiser)
    standardiser.fit(loader.plain)
    if isinstance(network := body.network if isinstance(body, Hybrid) else body, Network):
        if start:
            network.get_submodule("encode.ast").load_state_dict(start)
        epochs = settings.epochs or max(epochs, 0 if start else math.ceil(FEWEST_STEPS / loader.steps))
        rate = ast_start.FINE_RATE if start else kind.learning_rate
        plan = Plan(epochs * loader.steps, rate, WEIGHT_DECAY, report_every=100, preconditioned=not start)
        _train(nn.Sequential(standardiser, network), loader, plan, settings.seed, work / f"{run}.safetensors")
    if kind.machine:
        inputs, targets = (loader.plain, loader.labels) if kind.network else loader.copies()
        progress("Fitting", 0)
        _solve(body, kind.machine, standardiser(inputs), targets, settings.seed)
    return model


def run_key(
    examples: Sequence[Example], settings: Settings, preset: "Preset | None", test: Sequence[Example] = ()
) -> str:
    heard = [(one.recording or str(one.path), one.start, one.end, one.label) for one in (*examples, *test)]
    parts = heard, len(test), settings, preset and preset.text
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def window_for(shelf: Shelf, examples: Sequence[Example]) -> int:
    """In samples. It is no longer than a bout, which is what a classifier meets in an analysis."""
    usual = np.percentile([shelf.lengths[one] for one in examples], COVERED, method="higher")
    return STEP * min(LONGEST, max(SHORTEST, math.ceil(usual / STEP)))


def _start(settings: Settings, window: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """An AST's configuration, and any weights to start from."""
    if settings.architecture != "ast":
        return {}, {}
    front = (FilterBank if settings.checkpoint else Spectrogram)(window)
    frames = front.spectrograms([np.zeros(window, np.float32)]).shape[2]
    if settings.checkpoint:
        return ast_start.from_checkpoint(settings.checkpoint, frames)
    return ast_start.SMALL | {"max_length": frames}, {}


def _train(network: nn.Sequential, loader: Loader, plan: Plan, seed: int, checkpoint: Path) -> None:
    def loss(pair: nn.Sequential, inputs: Tensor, labels: Tensor) -> Tensor:
        standardiser, body = pair
        assert isinstance(body, Network)
        return body.loss(standardiser(inputs), labels)

    batches = partial(loader.batches, seed, epochs=plan.steps // loader.steps)
    trained = train(
        network, loss, batches, lambda _: {}, plan, checkpoint, partial(loader.progress, "Training")
    )
    network.cpu().eval().load_state_dict(trained.state_dict())


@torch.no_grad()
def _solve(machine: nn.Module, solver: str, inputs: Tensor, labels: Tensor, seed: int) -> None:
    torch.manual_seed(seed)
    if isinstance(machine, Hybrid):
        inputs = torch.cat(list(map(machine.network.encode, inputs.split(BATCH))))
        machine = machine.machine
    if isinstance(machine, Forest):
        solvers.fit_forest(machine, inputs, labels, seed)
    elif isinstance(machine, KernelMachine):
        (solvers.fit_ridge if solver == "ridge" else solvers.fit_svm)(machine, inputs, labels)
