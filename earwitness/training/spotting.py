"""A classifier names every sound as one of its classes. Its spotter learns to tell those from all else."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from earwitness.audio.levels import step_power
from earwitness.audio.spectra import spectrum_of
from earwitness.audio.units import STEP, Floats
from earwitness.models.checking import NO_TALK, example
from earwitness.models.checkpoints import load_shipped
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.classifiers.fronts import Frames, encode, likeness
from earwitness.models.frames import WINDOW, LogMel, level
from earwitness.models.likeness import EMBEDDING
from earwitness.models.spectral import loudness, picture
from earwitness.models.taught import GLANCE, HOP, SLOPE, bar, glances
from earwitness.scene.options import Progress
from earwitness.training.augmentation import change_speed, colour, noise
from earwitness.training.examples import Example
from earwitness.training.loader import Loader, Shelf
from earwitness.training.mixtures import excerpt

OTHERS = 3000  # rows of others.safetensors
SLOTS = WINDOW // (GLANCE * STEP)  # glances side by side in a window
MIXED, FEWEST, MOST = 400, 16, 40  # glances in all, and the limits for a class; they take about 6 s
PLAIN = 30  # examples of a class, where Whisper hears them for the spotter alone
# Chosen on mixtures of ESC-50's fold 4, for ten classes that others.safetensors leaves out.
WEIGHT, DECAY = 0.03, 3e-4  # of each class against all other sounds, and of the squared weights
REACH = 10  # scales the weights for the optimiser, as the embeddings are unit vectors


class Others(nn.Module):
    """Glances at all sorts of mixtures. The embedding's own bank holds mostly stems."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = nn.Buffer(torch.zeros(OTHERS, EMBEDDING))


def fit_spotter(
    model: Classifier, shelf: Shelf, examples: Sequence[Example], work: Path, progress: Progress
) -> Tensor:
    """Each class is heard alone, as a stem is, and amid talk, music and noise, as a recording holds it."""
    if not (concepts := model.concepts):
        return torch.empty(0)
    rng, classes = np.random.default_rng(model.card.settings.seed), defaultdict(list)
    labels = [*model.labels, *sorted({one.label for one in examples}.difference(model.labels))]
    for one in examples:
        classes[one.label].append(one)

    def drawn(count: Callable[[int], int]) -> list[Example]:
        return [
            own[at]
            for own in classes.values()
            for at in np.resize(rng.permutation(len(own)), count(len(own)))
        ]

    plain = examples if isinstance(model.front, Frames) else drawn(lambda size: min(size, PLAIN))
    waves = ((shelf.wave(one), labels.index(one.label)) for one in plain)
    loader = Loader(waves, Frames(model.card.window), work, progress)
    embeddings, heard = [loader.plain[:, :EMBEDDING]], loader.labels.tolist()
    mixed = drawn(lambda _: min(MOST, max(FEWEST, MIXED // len(classes))))
    mixed = [mixed[at] for at in rng.permutation(len(mixed))]
    for done, rows in enumerate(mixed_glances(map(shelf.wave, mixed), rng)):
        progress("Hearing them in mixtures", done * SLOTS / len(mixed))
        embeddings.append(rows)
    heard += [labels.index(one.label) for one in mixed]
    columns = [concepts.index(own) if (own := model.card.concepts.get(label)) else -1 for label in labels]
    return solve(torch.cat(embeddings), torch.tensor(columns)[heard], load_shipped(Others(), "others").rows)


def mixed_glances(waves: Iterator[Floats], rng: Generator) -> Iterator[Tensor]:
    """An embedding for each wave, a window at a time. Most lie over the example's talk and music."""
    while parts := [_glance_at(one, rng) * 10 ** (rng.uniform(-6, 0) / 20) for one in islice(waves, SLOTS)]:
        if rng.random() < 2 / 3:
            behind = change_speed(example((0, NO_TALK[1])), math.exp(rng.uniform(-0.3, 0.3)))
            behind, decibels = colour(excerpt(behind, WINDOW, rng), rng, 4), rng.uniform(-15, 3)
        else:
            behind, decibels = noise(WINDOW, rng), rng.uniform(-45, -8)
        wave = _levelled(behind) * 10 ** (decibels / 20)
        wave[: len(parts) * GLANCE * STEP] += np.concatenate(parts)
        yield embed_window(wave)[:: GLANCE // HOP][: len(parts)]


def embed_window(wave: Floats) -> Tensor:
    """Each glance, as an analysis takes them."""
    levelled = level(torch.from_numpy(wave)[None])
    pictures = picture(spectrum_of(levelled)[..., :-1].abs())
    return glances(likeness(), encode(LogMel()(levelled)), loudness(pictures))[0]


def solve(embeddings: Tensor, targets: Tensor, others: Tensor) -> Tensor:
    """Logistic regression. A target of -1 is for the user's own examples of what is none of the classes."""
    count, bank = int(targets.max()) + 1, likeness().bank
    others = torch.cat([others, bank])
    for own in (embeddings[targets == target] for target in range(count)):
        centre = own.mean(dim=0)  # what is more like a class than half of its examples is probably of it
        others = others[others @ centre < (own @ centre).median()]
    weights = torch.cat(
        [WEIGHT / (targets + 1).bincount()[targets + 1], torch.full((len(others),), 1 / len(others))]
    )
    inputs, wanted = torch.cat([embeddings, others]), nn.functional.pad(targets + 1, (0, len(others)))
    inputs, bars = (
        nn.functional.pad(REACH * inputs, (0, 1), value=1),
        torch.cat([bar(rows, bank) for rows in inputs.split(len(bank))]),
    )
    fitted = torch.zeros(EMBEDDING + 1, count, requires_grad=True)
    optimiser = torch.optim.LBFGS([fitted], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = nn.functional.pad(SLOPE * (inputs @ fitted - bars), (1, 0))
        error = weights @ nn.functional.cross_entropy(logits, wanted, reduction="none")
        (value := error + DECAY * (REACH * fitted[:-1]).square().sum()).backward()
        return value

    optimiser.step(loss)
    return torch.cat([REACH * fitted[:-1], fitted[-1:]]).detach()


def _glance_at(wave: Floats, rng: Generator) -> Floats:
    """Levelled, and around a moment that is drawn by its power."""
    size, wave = GLANCE * STEP, np.pad(wave - wave.mean(), (0, -len(wave) % STEP))
    power = step_power(wave).astype(float) + 1e-20
    start = rng.choice(len(power), p=power / power.sum()) * STEP - rng.integers(size // 8, size * 7 // 8)
    start = np.clip(start, min(0, len(wave) - size), max(0, len(wave) - size))
    return _levelled(np.pad(wave, size)[size + start :][:size])


def _levelled(wave: Floats) -> Floats:
    return level(torch.from_numpy(wave)[None].float())[0].numpy()
