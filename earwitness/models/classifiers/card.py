"""What a model's folder says about itself. Importing this loads no model library."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from earwitness.audio.units import RATE
from earwitness.errors import ModelError

CARD, WEIGHTS = "classifier.json", "weights.safetensors"
Name = Literal["head", "svm", "forest", "mlp", "cnn", "lstm", "crnn", "autoencoder", "ast", "cnn-svm"]
SHORT_ID = 16  # characters of a recording's hash
MOST_EPOCHS, MOST_COPIES = 10_000, 1000


class Settings(BaseModel, frozen=True):
    architecture: Name = "head"
    seed: int = Field(0, ge=0, lt=2**32)
    epochs: int | None = Field(None, ge=1, le=MOST_EPOCHS)  # None is the architecture's own number
    copies: int | None = Field(None, ge=1, le=MOST_COPIES)  # augmented versions of each clip over the run
    preprocess: bool = False
    checkpoint: str | None = None  # the AST to start from


class Card(BaseModel, frozen=True):
    format: Literal[1] = 1
    run: str = ""  # a hash of the data and the settings
    settings: Settings
    labels: tuple[str, ...] = Field(min_length=2)
    concepts: dict[str, str | None] = {}  # by label. None is for a class that analyses do not report
    parents: dict[str, str | None] = {}  # of the concepts that the shipped ontology lacks
    space: str = ""  # the embedding in which its spotter was fitted
    window: int = Field(gt=0, le=60 * RATE)  # samples that are heard at a time
    config: dict[str, Any] = {}  # of an AST
    augmentation: str | None = None  # the preset's text
    figures: dict[str, Any] = {}
    recordings: tuple[str, ...] = ()  # what it was trained on
    groups: tuple[str, ...] = ()

    @property
    def architecture(self) -> Name:
        return self.settings.architecture

    def saw(self, recording: str, group: str = "") -> bool:
        """Whether it was trained on the file with this hash, or on its source recording."""
        return recording[:SHORT_ID] in self.recordings or group in self.groups

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / CARD).read_bytes())
        except OSError as error:
            raise ModelError(f"{folder} holds no trained model: {CARD}: {error.strerror}") from error
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise ModelError(f"{folder / CARD} is damaged or from a later version: {cause}") from None
