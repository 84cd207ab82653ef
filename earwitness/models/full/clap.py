"""CLAP, which says how well any words fit a sound."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor

from earwitness.audio.units import RATE, Floats
from earwitness.models.batching import means
from earwitness.models.checking import NO_TALK, TURNS, Checked, UnfitError, example
from earwitness.models.hardware import like
from earwitness.models.pretrained import pretrained

PROMPT = "This is a sound of {}."


class Clap(Checked):
    TOLERANCE = 0.5  # in logits

    def __init__(self, folder: Path, reduced: bool = False) -> None:
        self.extractor = pretrained("ClapFeatureExtractor", folder)
        self.tokenizer = pretrained("AutoTokenizer", folder)
        self.network = pretrained("ClapModel", folder, reduced)
        self._texts: dict[str, Floats] = {}

    def logits(self, wave: Floats, texts: Sequence[str]) -> Floats:
        """One for each text. They count only against each other."""
        return self.logits_all([(wave, texts)])[0]

    @torch.inference_mode()
    def logits_all(self, asked: list[tuple[Floats, Sequence[str]]]) -> list[Floats]:
        heard = means(self._embed, [self._windows(wave) for wave, _ in asked])
        scale = float(self.network.logit_scale_a.float().exp())
        return [
            scale * self._read(texts) @ (vector / np.linalg.norm(vector))
            for vector, (_, texts) in zip(heard, asked, strict=True)
        ]

    def _read(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in texts if text not in self._texts]:
            prompts = [PROMPT.format(text) for text in new]
            tokens = self.tokenizer(prompts, padding=True, truncation=True, return_tensors="pt")
            vectors = self.network.get_text_features(**tokens.to(self.network.device)).pooler_output
            self._texts |= dict(zip(new, vectors.float().cpu().numpy(), strict=True))
        return np.stack([self._texts[text] for text in texts])

    def _windows(self, wave: Floats) -> list[Tensor]:
        """Left alone, the extractor crops a long wave at random, and loops a short one."""
        rate = self.extractor.sampling_rate
        wave = resample_poly(wave, rate, RATE)
        return [
            self.extractor(window, sampling_rate=rate, padding="pad", return_tensors="pt").input_features
            for window in np.array_split(wave, math.ceil(len(wave) / self.extractor.nb_max_samples))
        ]

    def _embed(self, features: Tensor) -> Tensor:
        """No window is too long, but for a fused checkpoint the extractor says so of a lone one."""
        longer = torch.full((len(features), 1), self.extractor.truncation == "fusion")
        heard = self.network.get_audio_features(like(self.network, features), longer.to(self.network.device))
        vectors: Tensor = heard.pooler_output
        return vectors.float()

    def probe(self) -> Floats:
        texts = ["a person talking", "music", "an engine", "a dog barking", "breaking glass"]
        talk, no_talk = logits = np.stack([self.logits(example(span), texts) for span in (TURNS[0], NO_TALK)])
        if not (
            talk.argmax() < 2 and no_talk.argmax() in (1, 2) and talk[0] - talk[2] > no_talk[0] - no_talk[2]
        ):
            raise UnfitError("it does not tell talk from an engine and music")
        return np.asarray(logits - logits.mean(axis=1, keepdims=True))
