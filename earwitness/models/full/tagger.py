"""The Audio Spectrogram Transformer, which scores AudioSet's 527 classes."""

import math
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.audio.units import RATE, Floats
from earwitness.models.batching import means
from earwitness.models.checking import NO_TALK, TURNS, Checked, UnfitError, example
from earwitness.models.classes import MUSIC, SPEECH
from earwitness.models.hardware import like
from earwitness.models.pretrained import pretrained

AUDIOSET_CLASSES = {SPEECH: 0, MUSIC: 137}  # of 527, whatever a checkpoint calls them
FRAME, SHIFT = RATE // 40, RATE // 100  # samples, of Kaldi's filter bank


class Tagger(Protocol):
    labels: list[str]  # AudioSet's names or ids

    def score(self, wave: Floats) -> Floats:
        """The probability of each class on its own, as several may be heard."""


class SpectrogramTransformer(Checked):
    TOLERANCE = 0.08

    def __init__(self, folder: Path, reduced: bool = False) -> None:
        self.extractor = pretrained("ASTFeatureExtractor", folder)
        self.network = pretrained("ASTForAudioClassification", folder, reduced)
        if self.network.dtype == torch.bfloat16:
            from transformers import AttentionInterface

            AttentionInterface.register("head_by_head", _head_by_head)
            self.network.set_attn_implementation("head_by_head")
        self.labels = [label for _, label in sorted(self.network.config.id2label.items())]

    def score(self, wave: Floats) -> Floats:
        return self.score_all([wave])[0]

    @torch.inference_mode()
    def score_all(self, waves: list[Floats]) -> list[Floats]:
        """For each, the mean over windows that cover it all."""
        return means(self._scores, list(map(self._windows, waves)))

    def _windows(self, wave: Floats) -> list[Tensor]:
        """Given more than one, the extractor would drop the rest."""
        longest = FRAME + (self.extractor.max_length - 1) * SHIFT
        padded = np.pad(wave, (0, max(0, FRAME - len(wave))))
        windows = np.array_split(padded, math.ceil(len(padded) / longest))
        return [self.extractor(one, sampling_rate=RATE, return_tensors="pt").input_values for one in windows]

    def _scores(self, features: Tensor) -> Tensor:
        logits: Tensor = self.network(like(self.network, features)).logits
        return logits.float().sigmoid()

    def probe(self) -> Floats:
        own = {name: self.labels.index(name) for name in AUDIOSET_CLASSES if name in self.labels}
        classes = AUDIOSET_CLASSES | own if len(self.labels) == 527 else own
        if len(classes) < len(AUDIOSET_CLASSES):
            raise UnfitError("it has no classes for speech and music")
        talk, no_talk = scores = np.stack([self.score(example(span)) for span in (TURNS[0], NO_TALK)])
        speech, music = classes[SPEECH], classes[MUSIC]
        if not talk[speech] > no_talk[speech] + 0.1:
            raise UnfitError("it does not tell when people talk")
        if not scores[:, music].max() > np.percentile(scores, 90):
            raise UnfitError("it hears no music")
        return scores


def _head_by_head(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *__: object, **___: object
) -> tuple[Tensor, None]:
    """Unmasked attention. On a processor, torch's fused kernel is no faster in bfloat16 than in 32 bits."""
    heads = zip((query * query.shape[-1] ** -0.5).unbind(1), key.unbind(1), value.unbind(1), strict=True)
    return torch.stack([(q @ k.mT).softmax(dim=-1) @ v for q, k, v in heads], dim=2), None
