"""The two sets of models. `compact` fills every slot, and `full` upgrades some. Each loads on demand."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from earwitness.errors import ModelError
from earwitness.models.checking import Checked, Model, check, load_checked, passed
from earwitness.models.checkpoints import (
    SHIPPED,
    WHISPER_FILES,
    english_checkpoint,
    shipped_name,
    whisper_folder,
    whisper_name,
    whispers,
)
from earwitness.models.extraction import Extractors
from earwitness.models.full.clap import Clap
from earwitness.models.full.tagger import SpectrogramTransformer, Tagger
from earwitness.models.full.tasnet import TasNet
from earwitness.models.full.wespeaker import WeSpeaker
from earwitness.models.full.whisper import ChosenWhisper
from earwitness.models.hub import WEIGHTS, Checkpoint
from earwitness.models.lanes import Lanes, on_demand
from earwitness.models.likeness import Likeness
from earwitness.models.listener import Listener
from earwitness.models.naming import StemNamer
from earwitness.models.text import TextEncoder
from earwitness.models.transcriber import Transcriber


@dataclass(frozen=True)
class Slot:
    kind: type[Checked]
    checkpoint: Checkpoint
    megabytes: int


def _slot(kind: type[Checked], name: str, revision: str, megabytes: int, *needs: str) -> Slot:
    return Slot(kind, Checkpoint(name, revision, needs), megabytes)


Item = TypeVar("Item")
Result = TypeVar("Result")
AUDIO_MODEL = ("config.json", "preprocessor_config.json", WEIGHTS)
TOKENS = "tokenizer.json|vocab.*"
# EARWITNESS_ and a slot's name, in capitals, may name another checkpoint for it.
UPGRADES = {
    "tagger": _slot(
        SpectrogramTransformer,
        "MIT/ast-finetuned-audioset-10-10-0.4593",
        "f826b80d28226b62986cc218e5cec390b1096902",
        346,
        *AUDIO_MODEL,
    ),
    "zero_shot": _slot(
        Clap,
        "laion/clap-htsat-unfused",
        "8fa0f1c6d0433df6e97c127f64b2a1d6c0dcda8a",
        615,
        *AUDIO_MODEL,
        TOKENS,
    ),
    "overlaps": _slot(
        TasNet,
        "JorisCos/ConvTasNet_Libri2Mix_sepnoisy_16k",
        "d5e0354fe7261932c6a436e281a6b6c8f5380355",
        20,
        "pytorch_model.bin",
    ),
    "voices": _slot(
        WeSpeaker,
        "Wespeaker/wespeaker-voxceleb-resnet34-LM",
        "f0c48c298fd835726c27956a5d617bad7115627e",
        27,
        "*.onnx",
    ),
    "transcript": _slot(
        ChosenWhisper, "openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", 967, *WHISPER_FILES
    ),
}
TEXT = _slot(
    TextEncoder,
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91,
    "config.json",
    WEIGHTS,
    TOKENS,
)
SLOTS = UPGRADES | {"text": TEXT}


def checkpoints(model_set: str) -> dict[str, Checkpoint]:
    """By slot. One that the environment names counts in either set."""
    found = {}
    for name, slot in SLOTS.items():
        if choice := os.environ.get(f"EARWITNESS_{name.upper()}"):
            found[name] = slot.checkpoint.replaced(choice)
        elif model_set == "full" or slot is TEXT:
            found[name] = slot.checkpoint
    return found


def prepare(wanted: dict[str, Checkpoint]) -> None:
    """Download and check them. Nothing is downloaded unless the hub offers them all."""
    for checkpoint in wanted.values():
        if not checkpoint.at_hand():
            checkpoint.ask()
    for slot, checkpoint in wanted.items():
        if passed(folder := checkpoint.fetch()) is None:
            check(SLOTS[slot].kind, folder, str(checkpoint))


class Models:
    def __init__(self, model_set: str = "compact", chosen: dict[str, Checkpoint] | None = None) -> None:
        self.set, self.checkpoints = model_set, checkpoints(model_set) if chosen is None else chosen
        self.lanes = Lanes.here()

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """For parts of a recording that need a model, and not each other. The results keep their order."""
        return self.lanes.map(function, items)

    def named(self, *slots: str, **used: bool) -> dict[str, str]:
        """What fills these slots, and those of the others that were `used`. A slot may be empty."""
        empty = {"tagger", "zero_shot", "overlaps"} - set(self.checkpoints)
        return {slot: self._name(slot) for slot in (*slots, *filter(used.get, used)) if slot not in empty}

    @property
    def identity(self) -> list[str]:
        """The names of all the weights that may run."""
        shipped = (shipped_name(path.stem) for path in sorted(SHIPPED.glob("*.safetensors")))
        return [self.set, *shipped, *map(str, (*whispers().values(), *self.checkpoints.values()))]

    @property
    def space(self) -> str:
        """Embeddings can be compared where this is the same."""
        return shipped_name("likeness")

    @on_demand
    def whisper(self) -> Path:
        return whisper_folder()

    @on_demand
    def english(self) -> tuple[Path, str] | None:
        return english_checkpoint()

    @on_demand
    def listener(self) -> Listener:
        return Listener(self.whisper)

    @on_demand
    def likeness(self) -> Likeness:
        return self.listener.likeness

    @on_demand
    def namer(self) -> StemNamer:
        return StemNamer(self.listener)

    @on_demand
    def extractors(self) -> Extractors:
        return Extractors()

    @on_demand
    def tasnet(self) -> TasNet | None:
        return self._load(TasNet, "overlaps")

    @on_demand
    def transcriber(self) -> Transcriber:
        chosen = self._load(ChosenWhisper, "transcript")
        return chosen or Transcriber(self.whisper, self.english and self.english[0])

    @on_demand
    def text(self) -> TextEncoder:
        encoder = self._load(TextEncoder, "text")
        assert encoder, "both sets have one"
        return encoder

    @on_demand
    def tagger(self) -> Tagger | None:
        return self._load(SpectrogramTransformer, "tagger")

    @on_demand
    def clap(self) -> Clap | None:
        return self._load(Clap, "zero_shot")

    @on_demand
    def voices(self) -> WeSpeaker | None:
        return self._load(WeSpeaker, "voices")

    def _load(self, kind: type[Model], slot: str) -> Model | None:
        checkpoint = self.checkpoints.get(slot)
        try:
            return load_checked(kind, checkpoint.fetch(), str(checkpoint)) if checkpoint else None
        except ModelError as error:
            without = ", and `--models compact` does without" * (self.set == "full" and slot in UPGRADES)
            raise ModelError(f"{error}. EARWITNESS_{slot.upper()} may name its folder{without}.") from error

    def _name(self, slot: str) -> str:
        if slot in self.checkpoints:
            return str(self.checkpoints[slot])
        if slot == "transcript" and self.english:
            return f"{whisper_name()}, {self.english[1]}"
        return whisper_name() if slot in ("frames", "transcript") else shipped_name(slot)
