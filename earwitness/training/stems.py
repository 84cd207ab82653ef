"""What the naming networks share in training: the cached stems, and how they are judged."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.models.classes import NAMES, SOUNDS
from earwitness.training.cache import read_all

VALIDATION = ("esc50", "left-out")  # the second holds sounds from collections that training never sees


def read_stems(work: Path, part: str, columns: Sequence[str], without: Collection[str] = ()) -> list[Tensor]:
    """The columns, then the names. `without` leaves the stems of some sounds out."""
    *tensors, names = read_all([work / "features" / part], (*columns, "names"))
    kept = ~torch.isin(names, torch.tensor([NAMES.index(name) for name in without], dtype=torch.long))
    return [tensor[kept] for tensor in (*tensors, names)]


def validator(
    work: Path, columns: Sequence[str], prepare: Callable[..., Tensor]
) -> Callable[[nn.Module], dict[str, float]]:
    """The share of the known sounds that are named rightly."""
    held_out = {part: read_stems(work, part, columns) for part in VALIDATION}

    def validate(network: nn.Module) -> dict[str, float]:
        figures, device = {}, next(network.parameters()).device
        for part, (*tensors, names) in held_out.items():
            logits = torch.cat([network(batch.to(device)).cpu() for batch in prepare(*tensors).split(32)])
            figures[part] = 100 * float((logits.argmax(dim=1) == names)[names < len(SOUNDS)].float().mean())
        return figures

    return validate


def targets_of(names: Tensor) -> Tensor:
    return nn.functional.one_hot(names, len(NAMES)).float()
