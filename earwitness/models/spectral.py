"""A convolutional network on the mel spectrogram. It sees shapes in a sound that Whisper's features blur."""

import torch
from torch import Tensor, nn
from torchaudio.functional import melscale_fbanks

from earwitness.audio.units import BINS, RATE
from earwitness.models.classes import NAMES

BANDS = melscale_fbanks(BINS, 20, RATE // 2, 128, RATE).T
FLOOR = 1e-4  # about 45 dB below a levelled noise


def picture(magnitude: Tensor) -> Tensor:
    """Levelled magnitudes (..., bin, frame) to (..., band, frame)."""
    return (torch.log(BANDS.to(magnitude.device) @ magnitude.square() + FLOOR) + 2) / 4


def loudness(pictures: Tensor) -> Tensor:
    """An amplitude for each frame."""
    return ((4 * pictures - 2).exp() - FLOOR).clamp(min=0).sum(dim=-2).sqrt()


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shrink = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*shrink if stride > 1 else ())

    def forward(self, maps: Tensor) -> Tensor:
        changed: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_())) + self.downsample(maps)
        return changed.relu_()


class Viewer(nn.Module):
    """ResNet-18, with timm's names for its weights. Importing timm itself would take seconds."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(64, width // 2), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.classify = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * 512, len(NAMES)))
        self.to(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, band, frame) to logits for NAMES."""
        maps = nn.functional.max_pool2d(self.bn1(self.conv1(pictures[:, None])).relu_(), 3, 2, 1)
        moments = self.layer4(self.layer3(self.layer2(self.layer1(maps)))).mean(dim=2)
        logits: Tensor = self.classify(torch.cat([moments.mean(dim=2), moments.amax(dim=2)], dim=1))
        return logits
