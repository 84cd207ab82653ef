"""With about 30 clips a class a network soon knows each by heart, so its features are disturbed.

The steps take batches (batch, band, frame), and draw from torch's generator.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torchaudio.functional import mask_along_axis_iid

BAND, FRAME = 1, 2  # the axes


def blank(pictures: Tensor, axis: int, widest: int, value: float = 0.0) -> Tensor:
    masked: Tensor = mask_along_axis_iid(pictures, widest, value, axis)
    return masked


def move(
    pictures: Tensor, pace: Tensor | float = 0, shift: Tensor | float = 0, warp: Tensor | float = 0
) -> Tensor:
    """Scales time about the middle and frequency about the lowest band, and shifts by half-heights."""
    affine = torch.eye(2, 3).repeat(len(pictures), 1, 1).to(pictures)
    affine[:, 0, 0] += pace
    affine[:, 1, 1] += warp
    affine[:, 1, 2] += shift + warp
    grid = nn.functional.affine_grid(affine, [len(pictures), 1, *pictures.shape[1:]], align_corners=False)
    return nn.functional.grid_sample(pictures[:, None], grid, "nearest", "border", align_corners=False)[:, 0]


def disturb(features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Both are (batch, step, ...). Blends in another example, shifts the features, and drops a quarter."""
    share = 0.4 * torch.rand_like(features[:, :1, :1]) ** 3
    features, targets = features.lerp(features.roll(1, 0), share), targets.lerp(targets.roll(1, 0), share)
    features = features + 0.3 * torch.randn_like(features[:, :1])
    return nn.functional.dropout1d(features.mT, 0.25).mT, targets


def distort(pictures: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Adds another sound, changes the colour, pitch and pace, and blanks parts."""
    count, bands, frames = pictures.shape
    share = 0.5 * torch.rand_like(pictures[:, :1, :1]) ** 4
    powers = (4 * pictures).exp()
    pictures = powers.lerp(powers.roll(1, 0), share.square()).log() / 4
    floor = pictures.amin()
    tilt = nn.functional.interpolate(torch.randn_like(pictures[:, :1, :6]), bands, mode="linear").mT
    pictures = (pictures - floor + 0.15 * tilt * (pictures - floor).clamp(max=1)).clamp(min=0)
    pace, shift = (spread * torch.randn(count).to(pictures) for spread in (0.08, 0.025))
    pictures = blank(blank(move(pictures, pace, shift) + floor, BAND, 14), FRAME, frames // 12)
    return pictures, targets.lerp(targets.roll(1, 0), share[:, 0])


def _either_way(pictures: Tensor, most: float) -> Tensor:
    return pictures.new_empty(len(pictures)).uniform_(-most, most)


def _mask(pictures: Tensor, axis: int, most: float) -> Tensor:
    """The mask holds the example's mean, so that it suits any scale."""
    mean = pictures.mean(dim=(BAND, FRAME), keepdim=True)
    return blank(pictures - mean, axis, round(most * pictures.shape[axis])) + mean


def _roll(pictures: Tensor, most: float, _: Tensor) -> Tensor:
    shifts = (_either_way(pictures, most) * pictures.shape[FRAME]).round().long().tolist()
    return torch.stack([picture.roll(shift, -1) for picture, shift in zip(pictures, shifts, strict=True)])


def _mix_within_class(pictures: Tensor, most: float, labels: Tensor) -> Tensor:
    """An example that is alone of its class in the batch is its own partner."""
    classes = labels.reshape(len(labels), -1).unique(dim=0, return_inverse=True)[1].to(pictures.device)
    odds = (1 + torch.rand(len(classes), len(classes), device=pictures.device)).fill_diagonal_(0.5)
    partners = (odds * (classes[:, None] == classes)).argmax(dim=1)
    return pictures.lerp(pictures[partners], _either_way(pictures, most).abs()[:, None, None])


# Each takes the batch, the largest share that it may change, and the labels.
Disturbance = Callable[[Tensor, float, Tensor], Tensor]
SPECTROGRAM_STEPS: dict[str, Disturbance] = {
    "mix": _mix_within_class,
    "time_shift": _roll,
    "time_mask": lambda batch, most, _: _mask(batch, FRAME, most),
    "frequency_mask": lambda batch, most, _: _mask(batch, BAND, most),
    "frequency_shift": lambda batch, most, _: move(batch, shift=_either_way(batch, 2 * most)),
    "frequency_warp": lambda batch, most, _: move(batch, warp=_either_way(batch, most)),
}
