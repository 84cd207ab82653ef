"""Conv-TasNet, which parts two voices without being told whose turn it is."""

from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from earwitness.audio.spectra import power_of, spectrum_of, waves_of
from earwitness.audio.units import RATE, STEP, Floats
from earwitness.models.batching import together
from earwitness.models.checking import TURNS, Checked, UnfitError, example
from earwitness.models.frames import level
from earwitness.models.hardware import like, placed


class TasNet(Checked):
    TOLERANCE = 0.03

    def __init__(self, folder: Path, reduced: bool = False) -> None:
        from asteroid.models import ConvTasNet

        stored = torch.load(folder / "pytorch_model.bin", "cpu", weights_only=True)
        stored["model_args"].setdefault("sample_rate", RATE)
        if stored["model_args"]["sample_rate"] != RATE:
            raise ValueError(f"it is for {stored['model_args']['sample_rate']:g} Hz, not {RATE}")
        self.network = placed(ConvTasNet.from_pretrained(stored), reduced)
        self.voices = int(self.network.masker.n_src)

    @torch.inference_mode()
    def run(self, waves: list[Tensor]) -> list[Tensor]:
        """Each (1, sample) to (voice, sample)."""
        parted = together(self.network, [like(self.network, wave) for wave in waves])
        return [voices[0].float().cpu().clone() for voices in parted]

    @torch.inference_mode()
    def shares(self, speech: Tensor, guesses: Floats) -> Floats:
        """Each voice's share (voice, frame, bin) of a spectrum (bin, frame), ordered like `guesses`."""
        wave = level(waves_of(torch.nn.functional.pad(speech, (0, 1)))[None])
        [voices] = self.run([wave])
        # They come at any scale.
        voices *= (voices @ wave.T) / (voices.square().sum(dim=1, keepdim=True) + 1e-12)
        powers = power_of(spectrum_of(voices))[..., :-1].mT.numpy() + 1e-12
        shares = powers / powers.sum(axis=0)
        fits = np.einsum("atb,vtb,bt->av", guesses, shares, power_of(speech).numpy(), optimize=True)
        return np.asarray(shares[linear_sum_assignment(fits, maximize=True)[1]])

    def probe(self) -> Floats:
        turns = np.stack([example(span)[: 30 * STEP] for span in TURNS[:2]])
        spectra = spectrum_of(torch.from_numpy(turns))[..., :-1]
        powers = power_of(spectra).mT.numpy()
        guesses = np.zeros((self.voices, *powers.shape[1:]), np.float32)
        guesses[:2] = powers / (powers.sum(axis=0) + 1e-12)
        kept = (self.shares(spectra.sum(dim=0), guesses)[:2] * powers).sum(axis=(1, 2)) / powers.sum(
            axis=(1, 2)
        )
        if not kept.mean() > 0.62:  # equal shares keep half
            raise UnfitError("it does not part the two speakers")
        return np.asarray(kept)
