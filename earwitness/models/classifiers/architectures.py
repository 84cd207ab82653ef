"""The architectures that a user can train, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from torch import nn

from earwitness.models.classifiers import networks
from earwitness.models.classifiers.fronts import Cepstrum, Frames, Spectrogram
from earwitness.models.classifiers.machines import Forest, KernelMachine


@dataclass(frozen=True)
class Architecture:
    """A front end, then a network, a machine, or a machine on the network's code."""

    front: type[Spectrogram]
    network: Callable[..., networks.Network] | None = None
    epochs: int = 0
    learning_rate: float = 3e-3
    machine: Literal["ridge", "svm", "forest"] | None = None

    def build(self, classes: int, config: dict[str, object]) -> nn.Module:
        """With nothing learnt yet."""
        machine = Forest(classes) if self.machine == "forest" else KernelMachine()
        if not self.network:
            return machine
        network = self.network(classes, **config)
        return networks.Hybrid(network, machine) if self.machine else network


# Epochs and rates were chosen on UrbanSound8K's fold 1 against its fold 2.
ARCHITECTURES = {
    "head": Architecture(Frames, machine="ridge"),
    "svm": Architecture(Cepstrum, machine="svm"),
    "forest": Architecture(Cepstrum, machine="forest"),
    "mlp": Architecture(Cepstrum, networks.mlp, epochs=40),
    "cnn": Architecture(Spectrogram, networks.cnn, epochs=12),
    "lstm": Architecture(Spectrogram, networks.lstm, epochs=12),
    "crnn": Architecture(Spectrogram, networks.crnn, epochs=12),
    "autoencoder": Architecture(Spectrogram, networks.Autoencoder, epochs=15),
    "ast": Architecture(Spectrogram, networks.ast, epochs=12, learning_rate=1e-3),
    "cnn-svm": Architecture(Spectrogram, networks.cnn, epochs=12, machine="svm"),
}
