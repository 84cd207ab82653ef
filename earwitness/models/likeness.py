"""An embedding in which sounds of one kind lie together, whether or not the networks know that kind."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from earwitness.audio.units import Floats
from earwitness.models.classes import QUALITIES
from earwitness.models.networks import SUMMARY
from earwitness.models.text import TEXT_WIDTH

EMBEDDING = 256
BANK = 4000
TEXT = 0.25  # its weight against the qualities; chosen on sounds that the embedding was fitted without


class Likeness(nn.Module):
    bank: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(SUMMARY, EMBEDDING)
        self.read_out = nn.Linear(EMBEDDING, len(QUALITIES) + TEXT_WIDTH)
        # All sorts of audio, for a taught sound to differ from.
        self.bank = nn.Buffer(torch.zeros(BANK, EMBEDDING))

    def forward(self, summaries: Tensor) -> Tensor:
        """Unit vectors."""
        return normalize(self.project(summaries), dim=-1)

    @torch.inference_mode()
    def qualities(self, embedding: Floats) -> Floats:
        """How far each of QUALITIES holds, from about 0 to 1."""
        return np.asarray(self.read_out(torch.from_numpy(embedding).to(self.bank))[: len(QUALITIES)].cpu())

    @torch.inference_mode()
    def resemblance(self, embeddings: Floats, profiles: Floats) -> Floats:
        """(sound, profile), from -1 to 1. A profile holds qualities, then a text embedding.

        Both sides count by how they differ from the average sound, and a rare quality counts for more.
        """
        usual, count = self.read_out.bias, len(QUALITIES)
        spread = (usual[:count] * (1 - usual[:count])).sqrt() + 0.05

        def sides(values: Tensor) -> Tensor:
            qualities, text = (values - usual).tensor_split([count], dim=1)
            return torch.cat(
                [normalize(qualities / spread) * (1 - TEXT) ** 0.5, normalize(text) * TEXT**0.5], dim=1
            )

        heard, wanted = (torch.from_numpy(rows).to(self.bank) for rows in (embeddings, profiles))
        return np.asarray((sides(self.read_out(heard)) @ sides(wanted).T).cpu())
