"""A user's own classifier, and its folder: a card in JSON, and safetensors."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from earwitness.audio.units import Floats
from earwitness.errors import ModelError
from earwitness.models.classifiers.architectures import ARCHITECTURES
from earwitness.models.classifiers.card import CARD, WEIGHTS, Card
from earwitness.models.classifiers.fronts import FilterBank, Spectrogram, cleaned, pieces
from earwitness.models.classifiers.machines import Standardiser
from earwitness.models.taught import Taught

BATCH = 32  # pieces
SPOTTER = "spotter"
AGREED = 9  # the most that a classifier raises the spotter's odds; chosen on mixtures of ESC-50's fold 4
WORTH_HEARING = 0.02  # the spotter's odds, below which no class could become a bout's name


@dataclass(eq=False)
class Classifier:
    card: Card
    network: nn.Sequential  # a standardiser and the architecture: features to logits
    # (embedding and bias, concept). It finds the classes in a recording, and refuses all other sounds.
    spotter: Tensor = field(default_factory=lambda: torch.empty(0))

    @classmethod
    def untrained(cls, card: Card) -> Self:
        kind = ARCHITECTURES[card.architecture]
        body = kind.build(len(card.labels), card.config)
        return cls(card, nn.Sequential(Standardiser(kind.front.BLOCKS), body).eval())

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = Card.load(folder)
        try:
            model, stored = cls.untrained(card), load((folder / WEIGHTS).read_bytes())
            model.spotter = stored.pop(SPOTTER)
            for name, buffer in model.network.named_buffers():  # a machine's size depends on its data
                buffer.resize_(stored.get(name, buffer).shape)
            model.network.load_state_dict(stored)
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise ModelError(f"{folder / WEIGHTS} is missing or damaged, or does not fit its card") from error
        return model

    def save(self, folder: Path) -> None:
        """The card comes last and at once, so a folder that has one is whole."""
        (folder / WEIGHTS).write_bytes(self._weights())
        (scratch := folder / f".{CARD}").write_text(self.card.model_dump_json(indent=1) + "\n", "utf-8")
        scratch.replace(folder / CARD)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.card.labels

    @property
    def concepts(self) -> tuple[str, ...]:
        """Those that analyses report, in the order of the spotter's columns."""
        return tuple(sorted(set(filter(None, self.card.concepts.values()))))

    @cached_property
    def name(self) -> str:
        """Names the very weights and their concepts, so that a scene says what made it."""
        digest = hashlib.sha256(self._weights() + repr(self.card.concepts).encode()).hexdigest()
        return f"own/{self.card.architecture}@{digest[:7]}"

    @property
    def front(self) -> Spectrogram:
        kind = FilterBank if self.card.settings.checkpoint else ARCHITECTURES[self.card.architecture].front
        return kind(self.card.window)

    @torch.no_grad()
    def probabilities(self, waves: Iterable[Floats]) -> Floats:
        """(wave, label). A wave that is longer than the window gets the mean over its pieces."""
        front, rows = self.front, []
        for wave in waves:
            parts = pieces(cleaned(wave) if self.card.settings.preprocess else wave, front.window)
            batches = (front.spectrograms(parts[at : at + BATCH]) for at in range(0, len(parts), BATCH))
            logits = torch.cat([self.network(front.features(batch)) for batch in batches])
            rows.append(logits.softmax(dim=1).mean(dim=0).tolist())
        return np.array(rows, np.float32).reshape(-1, len(self.labels))

    def spotting(self, bank: Tensor) -> Taught:
        """To the rest of an analysis, its classes are taught sounds."""
        return Taught(self.concepts, self.spotter[:-1], self.spotter[-1], bank)

    def decide(self, stem: Callable[[], Floats], spotted: Mapping[str, float]) -> dict[str, float]:
        """The spotter's odds times the classifier's. A sound that they differ on is mostly neither class."""
        if sum(spotted[concept] for concept in self.concepts) < WORTH_HEARING:
            return dict(spotted)
        own = defaultdict[str | None, float](float)
        for label, share in zip(self.labels, self.probabilities([stem()])[0].tolist(), strict=True):
            own[self.card.concepts.get(label)] += share
        odds = {**spotted, **{concept: AGREED * own[concept] * spotted[concept] for concept in self.concepts}}
        whole = sum(odds.values()) + max(1e-6, 1 - sum(spotted.values()))
        return {label: share / whole for label, share in odds.items()}

    def _weights(self) -> bytes:
        tensors = self.network.state_dict() | {SPOTTER: self.spotter}
        return save({name: tensor.contiguous() for name, tensor in tensors.items()})
