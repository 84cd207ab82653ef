"""Choose the device and the precision that the networks run in."""

import warnings
from typing import TypeVar

import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


def best_device() -> torch.device:
    """CUDA or Apple silicon where there is one, else the processor."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def batch_size() -> int:
    """On a processor, one input at a time fits the caches best."""
    return 1 if best_device().type == "cpu" else 16


def reduced_precision(device: torch.device) -> torch.autocast:
    """16-bit arithmetic where the hardware has it. Emulated, it is slower than 32-bit."""
    if device.type != "cpu":
        return torch.autocast(device.type, torch.float16)
    return torch.autocast("cpu", torch.bfloat16, enabled=_has_bfloat16())


def reduction() -> torch.dtype:
    """The fastest type for a large network on this machine."""
    if best_device().type != "cpu":
        return torch.float16
    return torch.bfloat16 if _has_bfloat16() else torch.qint8


def placed(network: Network, reduced: bool) -> Network:
    """On the best device and ready to run. In eight bits, only the linear layers are reduced."""
    network = network.eval().to(best_device())
    if reduced and reduction() == torch.qint8:
        with warnings.catch_warnings(action="ignore"):  # torch announces that this will move to a package
            torch.ao.quantization.quantize_dynamic(network, {nn.Linear}, inplace=True)
        return network
    return network.to(reduction()) if reduced else network


def like(network: nn.Module, values: Tensor) -> Tensor:
    """On the network's device, and in its type."""
    return values.to(next(network.parameters()))


def _has_bfloat16() -> bool:
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
