"""The `compact` set of models. Each loads when it is first needed."""

from functools import cached_property
from pathlib import Path

from earwitness.models.checkpoints import english_checkpoint, shipped_name, whisper_folder, whisper_name
from earwitness.models.extraction import Extractors
from earwitness.models.listener import Listener
from earwitness.models.naming import StemNamer
from earwitness.models.transcriber import Transcriber

DEEP = (
    "separator",
    "voices",
    "voice_extractor",
    "sound_extractor",
    "namer",
    "follower",
)  # the quick pass does without


class Models:
    def __init__(self) -> None:
        self.whisper = whisper_folder()
        self.names = {"frames": whisper_name()}
        self.names |= {name: shipped_name(name) for name in ("detector", *DEEP)}

    def named(self, *slots: str) -> str:
        return ", ".join(self.transcript_name if slot == "transcript" else self.names[slot] for slot in slots)

    @cached_property
    def english(self) -> tuple[Path, str] | None:
        return english_checkpoint()

    @property
    def transcript_name(self) -> str:
        return whisper_name() + (f", {self.english[1]}" if self.english else "")

    @cached_property
    def listener(self) -> Listener:
        return Listener(self.whisper)

    @cached_property
    def extractors(self) -> Extractors:
        return Extractors()

    @cached_property
    def namer(self) -> StemNamer:
        return StemNamer(self.listener.encoder)

    @cached_property
    def transcriber(self) -> Transcriber:
        return Transcriber(self.whisper, self.english and self.english[0])
