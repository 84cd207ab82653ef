"""A Whisper of any size, for the transcript."""

from collections import Counter
from pathlib import Path

import numpy as np

from earwitness.audio.units import Floats
from earwitness.models.checking import TURNS, Checked, UnfitError, example
from earwitness.models.transcriber import Transcriber


class ChosenWhisper(Transcriber, Checked):
    def __init__(self, folder: Path, reduced: bool = False) -> None:
        super().__init__(folder)

    def probe(self) -> Floats:
        words = self.hear(example(TURNS[0]), Counter()).words
        if "battery" not in "".join(word.text for word in words).lower():
            raise UnfitError("it does not understand what is said")
        return np.array([word.time for word in words], np.float32)
