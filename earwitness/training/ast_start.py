"""Where an Audio Spectrogram Transformer starts from: nothing, or a checkpoint cut to the clips' length."""

from typing import Any

import torch
from torch import Tensor

from earwitness.errors import ModelError
from earwitness.models.classifiers.fronts import BANDS
from earwitness.models.pretrained import pretrained
from earwitness.models.sets import UPGRADES

SMALL = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 128}
SMALL |= {"num_mel_bins": BANDS, "frequency_stride": 12, "time_stride": 12}
FINE_EPOCHS, FINE_RATE = 5, 5e-5  # for a checkpoint; by judgement
MARKERS = 2  # tokens before the patches


def from_checkpoint(name: str, frames: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Its configuration and its encoder's weights, for spectrograms of so many frames."""
    folder = UPGRADES["tagger"].checkpoint.replaced(name).fetch()
    try:
        network = pretrained("ASTModel", folder)
    except (ValueError, OSError, RuntimeError) as error:
        raise ModelError(f"{name} is no AST checkpoint: {str(error).splitlines()[0]}") from error
    config, weights = network.config, network.cpu().state_dict()
    if config.num_mel_bins != 128:
        raise ModelError(f"{name} hears {config.num_mel_bins} bands, where AST's checkpoints hear 128")
    bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
    markers, patches = weights["embeddings.position_embeddings"].tensor_split([MARKERS], dim=1)
    grid, wanted = patches.unflatten(1, (bands, -1)), (frames - config.patch_size) // config.time_stride + 1
    grid = grid[:, :, torch.arange(wanted) % grid.shape[2]]
    weights["embeddings.position_embeddings"] = torch.cat([markers, grid.flatten(1, 2)], dim=1)
    own = {key: value for key, value in config.to_diff_dict().items() if "label" not in key}
    return own | {"max_length": frames, "hidden_size": config.hidden_size}, weights
