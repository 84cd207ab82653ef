"""With about 30 clips a class a network soon knows each by heart, so its features are disturbed."""

import torch
from torch import Tensor, nn
from torchaudio.functional import mask_along_axis_iid


def disturb(features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Both are (batch, step, ...). Blends in another example, shifts the features, and drops a quarter."""
    share = 0.4 * torch.rand_like(features[:, :1, :1]) ** 3
    features, targets = features.lerp(features.roll(1, 0), share), targets.lerp(targets.roll(1, 0), share)
    features = features + 0.3 * torch.randn_like(features[:, :1])
    return nn.functional.dropout1d(features.mT, 0.25).mT, targets


def distort(pictures: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """(batch, band, frame). Adds another sound, changes the colour, pitch and pace, and blanks parts."""
    count, bands, frames = pictures.shape
    share = 0.5 * torch.rand_like(pictures[:, :1, :1]) ** 4
    powers = (4 * pictures).exp()
    pictures = powers.lerp(powers.roll(1, 0), share.square()).log() / 4
    floor = pictures.amin()
    tilt = nn.functional.interpolate(torch.randn_like(pictures[:, :1, :6]), bands, mode="linear").mT
    pictures = (pictures - floor + 0.15 * tilt * (pictures - floor).clamp(max=1)).clamp(min=0)[:, None]
    warp = torch.eye(2, 3).repeat(count, 1, 1).to(pictures)
    warp[:, 0, 0] += 0.08 * torch.randn(count).to(warp)
    warp[:, 1, 2] += 0.025 * torch.randn(count).to(warp)
    grid = nn.functional.affine_grid(warp, list(pictures.shape), align_corners=False)
    pictures = nn.functional.grid_sample(pictures, grid, "nearest", "border", align_corners=False) + floor
    for axis, widest in ((2, 14), (3, frames // 12)):
        pictures = mask_along_axis_iid(pictures, widest, 0.0, axis)
    return pictures[:, 0], targets.lerp(targets.roll(1, 0), share[:, 0])
