"""WeSpeaker's speaker embedding, as a voice vector for each step."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torchaudio.compliance.kaldi import fbank

from earwitness.audio.tracks import Track
from earwitness.audio.units import STEP, Floats, Span
from earwitness.audio.windows import OverlapAdd, window_starts
from earwitness.models.batching import together
from earwitness.models.checking import TURNS, Checked, UnfitError, example

LENGTH, OVERLAP = 15, 7  # steps; about as WeSpeaker's own diariser has them


class WeSpeaker(Checked):
    def __init__(self, folder: Path, reduced: bool = False) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(min(folder.glob("*.onnx")), options)

    def embed(self, wave: Floats) -> Floats:
        """A unit vector."""
        return self.embed_all([wave])[0]

    def embed_all(self, waves: list[Floats]) -> list[Floats]:
        def network(features: Tensor) -> Tensor:
            return normalize(torch.from_numpy(self.session.run(["embs"], {"feats": features.numpy()})[0]))

        return [vector[0].numpy() for vector in together(network, list(map(_features, waves)))]

    def follow(self, read: Callable[[Span], Floats], speech: Sequence[Span], steps: int) -> Track:
        """The vectors of windows within the speech, cross-faded."""
        joined = OverlapAdd(Track(1, len(self.embed(np.zeros(0, np.float32)))), steps)
        for start, end in speech:
            for first in (start + at for at in window_starts(end - start, LENGTH, OVERLAP)):
                last = min(first + LENGTH, end)
                joined.add(first, np.tile(self.embed(read((first, last))), (last - first, 1, 1)))
        voices = joined.finish()
        voices.row = voices.row[1:]  # that axis kept the fade from running along the vector
        return voices

    def probe(self) -> Floats:
        vectors = np.stack([self.embed(example(span)) for span in TURNS])
        cosines = vectors @ vectors.T
        if not cosines[[0, 1], [2, 3]].mean() > cosines[[0, 0, 1, 2], [1, 3, 2, 3]].mean() + 0.1:
            raise UnfitError("it does not tell the two speakers apart")
        return np.asarray(cosines)


def _features(wave: Floats) -> Tensor:
    samples = torch.from_numpy(np.pad(wave, (0, max(0, 2 * STEP - len(wave)))))[None] * 32768
    features: Tensor = fbank(samples, num_mel_bins=80, window_type="hamming", dither=0)
    return (features - features.mean(dim=0))[None]
