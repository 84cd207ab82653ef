"""Sentence embeddings, by which words find the concepts that they mean."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from earwitness.audio.units import Floats
from earwitness.models.checking import Checked, UnfitError
from earwitness.models.pretrained import pretrained

TEXT_WIDTH = 384


class TextEncoder(Checked):
    def __init__(self, folder: Path, reduced: bool = False) -> None:
        self.tokenizer, self.network = pretrained("AutoTokenizer", folder), pretrained("AutoModel", folder)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors: the mean over each text's tokens."""
        tokens = self.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        states = self.network(**tokens.to(self.network.device)).last_hidden_state
        sums = (states * tokens["attention_mask"][..., None]).sum(dim=1)
        return np.asarray(torch.nn.functional.normalize(sums).cpu())

    def probe(self) -> Floats:
        engine, motor, music = vectors = self.embed(["an engine", "a motor", "music"])
        if len(engine) != TEXT_WIDTH or not engine @ motor > engine @ music + 0.1:
            raise UnfitError("it is not all-MiniLM-L6-v2, which the shipped weights were fitted to")
        return vectors
