"""The one training loop: seeded, resumable, on a GPU where there is one."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from earwitness.models.hardware import Network, best_device, reduced_precision
from earwitness.training.cache import save_shard

log = logging.getLogger(__name__)
WARM_UP = 50  # steps
MEMORY = 100  # steps that the average of the weights looks back, or a seventh of a shorter run


@dataclass(frozen=True)
class Plan:
    steps: int
    learning_rate: float
    weight_decay: float
    report_every: int = 250  # steps between validations and checkpoints
    compiled: bool = False  # takes a minute and a C++ compiler, and pays in a long run
    preconditioned: bool = (
        True  # SOAP needs far fewer steps than Adam, but each costs too much in a large network
    )

    def rate_at(self, step: int) -> float:
        """Warm up, hold, and fall to zero over the last 40% of the steps."""
        return self.learning_rate * min((step + 1) / WARM_UP, 1, (1 - step / self.steps) / 0.4)


class Reduced(nn.Module):
    """Runs a network in bfloat16 on a processor that has it. A GPU's float16 would need a scaled loss."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor:
        with reduced_precision(torch.device("cpu")):
            outputs: Tensor = self.network(*inputs)
        return outputs.float()


def draws(tensors: Sequence[Tensor], size: int) -> Callable[[int], Iterator[list[Tensor]]]:
    """Batches of random rows, for tensors that fit in memory."""

    def batches(_: int) -> Iterator[list[Tensor]]:
        while True:
            rows = torch.randint(len(tensors[0]), (size,))
            yield [tensor[rows] for tensor in tensors]

    return batches


def train(
    network: Network,
    loss: Callable[..., Tensor],
    batches: Callable[[int], Iterator[list[Tensor]]],
    validate: Callable[[nn.Module], dict[str, float]],
    plan: Plan,
    checkpoint: Path,
    progress: Callable[[float], None] = lambda done: None,
) -> Network:
    """Minimise `loss(network, *batch)` over `batches(seed)`. Returns a running average of the weights."""
    from pytorch_optimizer import SOAP  # a slow import, which a model with no network does without

    device = best_device()
    network.to(device)
    optimiser: torch.optim.Optimizer = (
        SOAP(network.parameters(), weight_decay=plan.weight_decay, max_precondition_dim=600)
        if plan.preconditioned
        else torch.optim.AdamW(network.parameters(), weight_decay=plan.weight_decay)
    )
    decay = max(0, 1 - 1 / min(MEMORY, plan.steps / 7))
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay))
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "optimiser": optimiser,
        "average": average,
    }
    if checkpoint.exists():
        for name, state in load_state(checkpoint, device).items():
            parts[name].load_state_dict(state)
    first = int(average.n_averaged)
    torch.manual_seed(first)
    runner = cast(nn.Module, torch.compile(Reduced(network))) if plan.compiled else network
    started, losses = time.monotonic(), []
    for step, batch in zip(range(first, plan.steps), batches(first), strict=False):
        optimiser.param_groups[0]["lr"] = plan.rate_at(step)
        value = loss(runner.train(), *(tensor.to(device) for tensor in batch))
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        optimiser.step()
        average.update_parameters(network)
        losses.append(value.item())
        progress((step + 1) / plan.steps)
        if (step + 1) % plan.report_every == 0 or step + 1 == plan.steps:
            save_state({name: part.state_dict() for name, part in parts.items()}, checkpoint)
            with torch.no_grad():
                figures = {"loss": sum(losses) / len(losses)} | validate(average.module.eval())
            report = ", ".join(f"{name} {figure:.4g}" for name, figure in figures.items())
            log.info("step %d of %d, %.0f s: %s", step + 1, plan.steps, time.monotonic() - started, report)
            losses.clear()
    return cast(Network, average.module.eval().cpu())


def save_state(state: dict[str, Any], path: Path) -> None:
    """As safetensors, with the nesting in JSON beside them, so that resuming runs no code from the file."""
    tensors: dict[str, Tensor] = {}

    def set_aside(tensor: Tensor) -> dict[str, object]:
        tensors[name := str(len(tensors))] = tensor.clone(memory_format=torch.contiguous_format)
        return {"tensor": name, "strides": tensor.stride()}  # another layout would round differently

    nesting = json.dumps(state, default=set_aside)
    save_shard(tensors, path, {"nesting": nesting})


def load_state(path: Path, device: torch.device) -> dict[str, Any]:
    with safe_open(path, "pt") as file:

        def restored(found: dict[str, Any]) -> object:
            if found.keys() == {"tensor", "strides"}:
                stored = file.get_tensor(found["tensor"]).to(device)
                return stored.new_empty_strided(stored.shape, found["strides"]).copy_(stored)
            return {int(key) if key.isdigit() else key: value for key, value in found.items()}

        return dict(json.loads(file.metadata()["nesting"], object_hook=restored))
