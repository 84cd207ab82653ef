"""The `compact` set of models. Each loads when it is first needed."""

from functools import cached_property

from earwitness.models.checkpoints import shipped_name, whisper_folder, whisper_name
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
        self.names = {"frames": whisper_name(), "transcript": whisper_name()}
        self.names |= {name: shipped_name(name) for name in ("detector", *DEEP)}

    def named(self, *slots: str) -> str:
        return ", ".join(self.names[slot] for slot in slots)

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
        return Transcriber(self.whisper)
