"""Time our AST wrapper beside the stock call, at the published size. Random weights cost the same to run.

Usage: tagger.py WAV    16 kHz mono, of ten seconds or more
"""

import json
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE, Floats
from earwitness.models.full.tagger import SpectrogramTransformer
from earwitness.models.hardware import reduction


@torch.inference_mode()
def main(path: Path) -> None:
    wave, extractor = read_whole(path)[: 10 * RATE], ASTFeatureExtractor()
    network = ASTForAudioClassification(ASTConfig.from_dict({"num_labels": 527})).eval()
    with tempfile.TemporaryDirectory() as folder:
        network.save_pretrained(folder)
        extractor.save_pretrained(folder)
        ours = SpectrogramTransformer(Path(folder), reduced=True)
    calls: dict[str, Callable[[], Floats]] = {
        "stock": lambda: (
            network(**extractor(wave, sampling_rate=RATE, return_tensors="pt")).logits[0].sigmoid().numpy()
        ),
        "ours": lambda: ours.score(wave),
    }
    difference = float(np.abs(calls["stock"]() - calls["ours"]()).max())
    seconds = {
        name: float(np.median(timeit.repeat(call, number=1, repeat=5))) for name, call in calls.items()
    }
    figures = seconds | {"ratio": seconds["stock"] / seconds["ours"], "largest difference": difference}
    print(
        json.dumps({"type": str(reduction())} | {name: round(figure, 3) for name, figure in figures.items()})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
