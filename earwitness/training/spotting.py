"""A classifier names every sound as one of its classes. Its spotter learns to tell those from all else."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.checkpoints import load_shipped
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.classifiers.fronts import Frames
from earwitness.models.likeness import Likeness
from earwitness.models.taught import SLOPE, bar
from earwitness.scene.options import Progress
from earwitness.training.examples import Example
from earwitness.training.loader import Loader, Shelf

MOST = 60  # examples of a class, where Whisper would hear them for this alone
SCENES = 1000  # the first rows of the bank, which are talk and music
ROWS = 200  # of each class, blended with those
BLEND = 0.6  # the most that a blend takes of them
WEIGHT = 0.02  # of each class, against the whole bank
DECAY = 1e-5
ALIKE = 0.5


def fit_spotter(
    model: Classifier, shelf: Shelf, examples: Sequence[Example], work: Path, progress: Progress
) -> Tensor:
    """Examples of a class with no concept count against all the others."""
    if not (concepts := model.concepts):
        return torch.empty(0)
    labels, classes = list(model.labels), defaultdict(list)
    labels += sorted({one.label for one in examples}.difference(labels))
    for one in examples:
        classes[one.label].append(one)
    if not isinstance(model.front, Frames):
        examples = [one for own in classes.values() for one in own[:: -(-len(own) // MOST)]]
    waves = ((shelf.wave(one), labels.index(one.label)) for one in examples)
    loader = Loader(waves, Frames(model.card.window), work, progress)
    columns = [
        concepts.index(own) if (own := model.card.concepts.get(label)) else len(concepts) for label in labels
    ]
    likeness = load_shipped(Likeness(), "likeness").requires_grad_(False)
    torch.manual_seed(model.card.settings.seed)
    return solve(likeness(loader.plain), torch.tensor(columns)[loader.labels], len(concepts), likeness.bank)


def solve(embeddings: Tensor, targets: Tensor, count: int, bank: Tensor) -> Tensor:
    """Logistic regression, in which the target `count` is for none of the classes."""
    rows, keep = [], torch.ones(len(bank), dtype=torch.bool)
    for own in (embeddings[targets == target] for target in range(count)):
        drawn = own[torch.arange(ROWS) * len(own) // ROWS]
        rows.append(drawn.lerp(bank[torch.randint(SCENES, (ROWS,))], BLEND * torch.rand(ROWS, 1)))
        centre = nn.functional.normalize(own.mean(dim=0), dim=0)
        keep &= bank @ centre < (own @ centre).median() * ALIKE
    others = torch.cat([bank[keep], embeddings[targets == count]])
    inputs = nn.functional.normalize(torch.cat([*rows, others]))
    wanted = torch.arange(count + 1).repeat_interleave(torch.tensor([ROWS] * count + [len(others)]))
    weights = torch.where(wanted < count, WEIGHT / ROWS, 1 / len(others))
    bars, fitted = bar(inputs, bank), torch.zeros(inputs.shape[1] + 1, count, requires_grad=True)
    optimiser = torch.optim.LBFGS([fitted], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = nn.functional.pad(SLOPE * (inputs @ fitted[:-1] + fitted[-1] - bars), (0, 1))
        error = weights @ nn.functional.cross_entropy(logits, wanted, reduction="none")
        (value := error + DECAY * fitted[:-1].square().sum()).backward()
        return value

    optimiser.step(loss)
    return fitted.detach()
