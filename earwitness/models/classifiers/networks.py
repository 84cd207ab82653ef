"""The networks of the literature, small enough for a processor. All but one take (batch, band, frame)."""

from typing import Any

import torch
from torch import Tensor, nn

from earwitness.models.classifiers.fronts import BANDS, COEFFICIENTS

CODE = 128  # units before the last layer


class Network(nn.Module):
    """Inputs to a code, and the code to logits."""

    def __init__(self, encode: nn.Module, classes: int, code: int = CODE, dropout: float = 0.3) -> None:
        super().__init__()
        self.encode = encode
        self.classify: nn.Module = nn.Sequential(nn.Dropout(dropout), nn.Linear(code, classes))

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.classify(self.encode(inputs))
        return logits

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(inputs), labels)


class Convolutions(nn.Sequential):
    """3x3, each with pooling. Gives (batch, channel and band, frame)."""

    def __init__(self, *widths: int, pooling: tuple[int, int] = (2, 2)) -> None:
        super().__init__()
        for before, after in zip((1, *widths), widths, strict=False):
            self.append(nn.Conv2d(before, after, 3, padding=1, bias=False))
            self.extend(nn.Sequential(nn.MaxPool2d(pooling), nn.BatchNorm2d(after), nn.ReLU()))
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensor) -> Tensor:
        maps = inputs[:, None]
        for layer in self:
            maps = layer(maps)
        return maps.flatten(1, 2)


class Recurrent(nn.Module):
    """Both ways along the frames."""

    def __init__(self, kind: type[nn.GRU | nn.LSTM], inputs: int) -> None:
        super().__init__()
        self.cells = kind(inputs, CODE // 2, batch_first=True, bidirectional=True)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.cells(inputs.mT)[0]
        return outputs.mT


class OverTime(nn.Module):
    """Each row's mean and peak, so that it does not matter when a sound comes."""

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([inputs.mean(dim=2), inputs.amax(dim=2)], dim=1)


def dense(inputs: int, outputs: int, dropout: float = 0) -> nn.Sequential:
    return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.ReLU())


def mlp(classes: int) -> Network:
    layers = dense(COEFFICIENTS, 100), dense(100, 200, 0.5), dense(200, 100, 0.5)
    return Network(nn.Sequential(*layers), classes, 100, 0.5)


def cnn(classes: int) -> Network:
    layers = Convolutions(16, 32), OverTime(), dense(2 * 32 * BANDS // 4, CODE, 0.2)
    return Network(nn.Sequential(*layers), classes)


def lstm(classes: int) -> Network:
    return Network(nn.Sequential(nn.AvgPool1d(2), Recurrent(nn.LSTM, BANDS), OverTime()), classes, 2 * CODE)


def crnn(classes: int) -> Network:
    layers = Convolutions(16, 32, pooling=(4, 2)), Recurrent(nn.GRU, 32 * BANDS // 16), OverTime()
    return Network(nn.Sequential(*layers), classes, 2 * CODE)


class Autoencoder(Network):
    """Codes eight frames in 32 numbers, from which it learns both to rebuild them and to classify."""

    def __init__(self, classes: int) -> None:
        super().__init__(
            nn.Sequential(nn.Conv1d(BANDS, CODE, 8, 4), nn.ReLU(), nn.Conv1d(CODE, 32, 1)), classes
        )
        self.decode = nn.Sequential(nn.Conv1d(32, CODE, 1), nn.ReLU(), nn.ConvTranspose1d(CODE, BANDS, 8, 4))
        self.classify = nn.Sequential(OverTime(), dense(2 * 32, CODE), self.classify)

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        rebuilt = self.decode(code := self.encode(inputs))
        error = nn.functional.mse_loss(rebuilt, inputs[..., : rebuilt.shape[2]])
        return error + nn.functional.cross_entropy(self.classify(code), labels)


class Transformer(nn.Module):
    """AST's encoder, as transformers has it."""

    def __init__(self, config: dict[str, Any]) -> None:
        from transformers import ASTConfig, ASTModel

        super().__init__()
        self.ast = ASTModel(ASTConfig.from_dict(config))

    def forward(self, inputs: Tensor) -> Tensor:
        code: Tensor = self.ast(inputs.mT / 2).pooler_output  # its inputs have a deviation of one half
        return code


def ast(classes: int, **config: Any) -> Network:
    return Network(Transformer(config), classes, config["hidden_size"], 0.1)


class Hybrid(nn.Module):
    """A machine takes the place of a trained network's last layer."""

    def __init__(self, network: Network, machine: nn.Module) -> None:
        super().__init__()
        self.network, self.machine = network, machine

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.machine(self.network.encode(inputs))
        return logits
