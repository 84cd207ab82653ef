"""What the mask networks share in training: the loss, the validation figure and the run."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from earwitness.audio.spectra import power_of
from earwitness.models.checkpoints import load_shipped
from earwitness.models.separators import Extractor, Separator
from earwitness.training.trainer import Plan, train

log = logging.getLogger(__name__)
FLOOR = 0.002  # of the mixture's power; an error below this earns nothing more
ENTROPY_WEIGHT = 0.5  # the entropy keeps quiet bins right, which the error all but ignores


class Errors(NamedTuple):
    entropy: Tensor  # to the ideal ratio mask
    error: Tensor  # (batch, part), as a share of the mixture's power
    power: Tensor  # the same, of the parts themselves

    def loss(self) -> Tensor:
        return ENTROPY_WEIGHT * self.entropy + (self.error + FLOOR + 0.01 * self.power).log10().mean()


def mask_errors(logits: Tensor, parts: Tensor) -> Errors:
    """Both are (batch, part, bin, frame), and the complex `parts` add up to the mixture."""
    whole = parts.sum(dim=1, keepdim=True)
    powers, power = power_of(parts) + 1e-10, power_of(whole) + 1e-10
    in_phase = parts.real * whole.real + parts.imag * whole.imag
    log_masks = logits.contiguous().log_softmax(dim=1)
    weights = power.sqrt().sqrt()
    ideal = powers * (weights / weights.sum(dim=(2, 3), keepdim=True) / powers.sum(dim=1, keepdim=True))
    masks, total, wanted = log_masks.exp(), power.sum(dim=(2, 3)), powers.sum(dim=(2, 3))
    error = (masks * (masks * power - 2 * in_phase)).sum(dim=(2, 3)) + wanted
    return Errors(-(ideal * log_masks).sum() / len(parts), error / total, wanted / total)


def source_errors(logits: Tensor, source: Tensor, whole: Tensor) -> Errors:
    """For one source against all else."""
    return mask_errors(torch.stack([logits, 0 * logits], dim=1), torch.stack([source, whole - source], dim=1))


def gains(results: Iterable[Errors]) -> list[float]:
    """By how many dB each part's error lies below that of the best flat gain, where it has company."""
    error, power = (torch.cat(column) for column in zip(*(result[1:] for result in results), strict=True))
    decibels = 10 * (power * (1 - power) / error).log10()
    return decibels.where((power > 0.03) & (power < 0.97), torch.nan).nanmean(dim=0).tolist()


def train_masks(
    network: nn.Module,
    errors: Callable[..., Errors],
    batches: Callable[[int], Iterator[list[Tensor]]],
    held_out: list[list[Tensor]],
    parts: Sequence[str],
    plan: Plan,
    checkpoint: Path,
) -> nn.Module:
    """Minimise the loss of `errors(network, *batch)`. The gains of the first `parts` are reported by name."""

    @torch.no_grad()
    def validate(network: nn.Module) -> dict[str, float]:
        device = next(network.parameters()).device
        figures = gains(errors(network, *(tensor.to(device) for tensor in batch)) for batch in held_out)
        return {f"{part} dB": figure for part, figure in zip(parts, figures, strict=False)}

    log.info("at the start: %s", validate(network))
    return train(network, lambda *arguments: errors(*arguments).loss(), batches, validate, plan, checkpoint)


def from_separator(extractor: Extractor) -> Extractor:
    """It starts with what the shipped separator knows of spectrograms."""
    known = load_shipped(Separator(), "separator").masker.temporal
    extractor.masker.temporal.bottleneck, extractor.masker.temporal.TCN = known.bottleneck, known.TCN
    return extractor
