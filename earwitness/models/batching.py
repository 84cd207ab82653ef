"""Run a network once for many inputs, which may be of different recordings."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from earwitness.audio.units import Floats
from earwitness.models.hardware import batch_size


def together(network: Callable[..., Tensor], *arguments: Sequence[Tensor]) -> list[Tensor]:
    """Like `map`, over tensors that have a batch axis. Only equal shapes are joined, as padding is heard."""
    calls, groups, size = list(zip(*arguments, strict=True)), defaultdict(list), batch_size()
    for at, call in enumerate(calls):
        groups[tuple(tensor.shape[1:] for tensor in call)].append(at)
    results: dict[int, Tensor] = {}
    for group in groups.values():
        for places in (group[first : first + size] for first in range(0, len(group), size)):
            columns = zip(*(calls[at] for at in places), strict=True)
            joined = network(*(torch.cat(column) if column[1:] else column[0] for column in columns))
            results |= zip(places, joined.split([len(calls[at][0]) for at in places]), strict=True)
    return [results[at] for at in range(len(calls))]


def means(network: Callable[[Tensor], Tensor], windows: Sequence[Sequence[Tensor]]) -> list[Floats]:
    """For each list of windows, the mean of their outputs."""
    outputs = torch.cat(together(network, [window for own in windows for window in own])).cpu()
    return [own.mean(dim=0).numpy() for own in outputs.split(list(map(len, windows)))]
