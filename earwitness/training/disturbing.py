"""With about 30 clips a class a network soon knows each by heart, so its features are disturbed."""

import torch
from torch import Tensor, nn


def disturb(features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Both are (batch, step, ...). Blends in another example, shifts the features, and drops a quarter."""
    share = 0.4 * torch.rand_like(features[:, :1, :1]) ** 3
    features, targets = features.lerp(features.roll(1, 0), share), targets.lerp(targets.roll(1, 0), share)
    features = features + 0.3 * torch.randn_like(features[:, :1])
    return nn.functional.dropout1d(features.mT, 0.25).mT, targets
