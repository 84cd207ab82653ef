"""Kernel machines and forests as plain arrays, so that a folder needs no pickle and no version of sklearn."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Standardiser(nn.Module):
    """For each column of vectors, or for whole spectrograms. Each block of columns then gets its share."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, blocks: Sequence[tuple[int, float]] = ()) -> None:
        super().__init__()
        self.widths, self.shares = [width for width, _ in blocks], [share for _, share in blocks]
        self.mean, self.deviation = nn.Buffer(torch.zeros(())), nn.Buffer(torch.ones(()))

    def fit(self, inputs: Tensor) -> None:
        deviation, self.mean = torch.std_mean(inputs, dim=0 if inputs.dim() == 2 else None, correction=0)
        self.deviation = deviation + 1e-2 * deviation.mean() + 1e-6  # a constant column stays small

    def forward(self, inputs: Tensor) -> Tensor:
        scaled = (inputs - self.mean) / self.deviation
        if not self.widths:
            return scaled
        blocks = zip(scaled.split(self.widths, dim=1), self.shares, strict=True)
        return torch.cat([nn.functional.normalize(block) * share**0.5 for block, share in blocks], dim=1)


class KernelMachine(nn.Module):
    """Logits as weighted sums of RBF kernels."""

    supports: Tensor  # (support, feature)
    weights: Tensor  # (support, class)
    biases: Tensor
    gamma: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.supports, self.weights, self.biases = (nn.Buffer(torch.empty(0)) for _ in range(3))
        self.gamma = nn.Buffer(torch.ones(()))

    def kernel(self, inputs: Tensor) -> Tensor:
        return torch.cdist(inputs, self.supports).square_().mul_(-self.gamma).exp_()

    def forward(self, inputs: Tensor) -> Tensor:
        return self.kernel(inputs) @ self.weights + self.biases


class Forest(nn.Module):
    """The nodes of all trees in a row. Both branches of a leaf lead back to it."""

    roots: Tensor
    branches: Tensor
    columns: Tensor
    votes: Tensor
    thresholds: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.roots, self.branches, self.columns, self.votes = (
            nn.Buffer(torch.empty(0, dtype=torch.long)) for _ in range(4)
        )
        self.thresholds = nn.Buffer(torch.empty(0, dtype=torch.float64))

    def forward(self, inputs: Tensor) -> Tensor:
        nodes, before = self.roots.expand(len(inputs), -1), None
        while before is None or not nodes.equal(before):
            right = inputs.gather(1, self.columns[nodes]) > self.thresholds[nodes]
            nodes, before = self.branches[nodes, right.long()], nodes
        return (nn.functional.one_hot(self.votes[nodes], self.classes).sum(dim=1) + 1e-2).log()
