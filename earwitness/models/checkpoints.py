"""Find Whisper's checkpoint, and load and save the weights that ship with the package."""

import hashlib
import json
import logging
import os
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import nn

from earwitness.errors import ModelError
from earwitness.models.frames import CHANNELS
from earwitness.models.hardware import Network
from earwitness.models.hub import Checkpoint

WHISPER = "openai/whisper-base"
WHISPER_REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
ENGLISH = "openai/whisper-base.en"
ENGLISH_REVISION = "911407f4214e0e1d82085af863093ec0b66f9cd6"
WHISPER_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
REMEDY = (
    f"Download {', '.join(WHISPER_FILES)} (290 MB) from https://huggingface.co/{WHISPER}/tree/{WHISPER_REVISION}"
    " into one folder, and set EARWITNESS_WHISPER to that folder."
)
SCALE, LARGE = ".scale", 10_000
SHIPPED = Path(__file__).parent / "weights"

log = logging.getLogger(__name__)


def whisper_folder() -> Path:
    """The folder that EARWITNESS_WHISPER names, else the hub's cache, which is filled on first use."""
    if chosen := os.environ.get("EARWITNESS_WHISPER"):
        _check_files("EARWITNESS_WHISPER", chosen, REMEDY)
        if json.loads(Path(chosen, "config.json").read_bytes()).get("d_model") != CHANNELS:
            raise ModelError(f"EARWITNESS_WHISPER is {chosen}, which does not hold {WHISPER}. {REMEDY}")
        return Path(chosen)
    try:  # at a pinned revision, a cached file needs no request
        return _download(WHISPER, WHISPER_REVISION)
    except Exception as error:  # the hub client lets the errors of its several transports through
        cause = type(error).__name__
        raise ModelError(f"{WHISPER} is not cached and cannot be downloaded ({cause}). {REMEDY}") from error


def english_checkpoint() -> tuple[Path, str] | None:
    """The folder and name of Whisper for English alone, which makes fewer errors. It may be done without."""
    if chosen := os.environ.get("EARWITNESS_WHISPER_EN"):
        _check_files("EARWITNESS_WHISPER_EN", chosen, f"It must hold {ENGLISH}.")
        return Path(chosen), chosen
    if os.environ.get("EARWITNESS_WHISPER"):  # which says that the hub is not to be used
        return None
    try:
        return _download(ENGLISH, ENGLISH_REVISION), f"{ENGLISH}@{ENGLISH_REVISION[:7]}"
    except Exception as error:
        log.warning(
            "%s cannot be downloaded (%s): English goes to %s", ENGLISH, type(error).__name__, WHISPER
        )
        return None


def _download(name: str, revision: str) -> Path:
    paths = [hf_hub_download(name, file, revision=revision) for file in WHISPER_FILES]
    return Path(paths[0]).parent


def _check_files(variable: str, folder: str, remedy: str) -> None:
    if missing := [name for name in WHISPER_FILES if not Path(folder, name).is_file()]:
        raise ModelError(f"{variable} is {folder}, which lacks {', '.join(missing)}. {remedy}")


def whispers() -> dict[str, Checkpoint]:
    """What the two functions above would take."""
    found = {"frames": Checkpoint(WHISPER, WHISPER_REVISION, WHISPER_FILES)}
    found["english"] = Checkpoint(ENGLISH, ENGLISH_REVISION, WHISPER_FILES)
    if chosen := os.environ.get("EARWITNESS_WHISPER"):
        found = {"frames": found["frames"].replaced(chosen)}
    if chosen := os.environ.get("EARWITNESS_WHISPER_EN"):
        found["english"] = found["frames"].replaced(chosen)
    return found


def whisper_name() -> str:
    return str(whispers()["frames"])


@cache
def shipped_name(name: str) -> str:
    """Names the very weights, so that a scene says what made it."""
    digest = hashlib.sha256((SHIPPED / f"{name}.safetensors").read_bytes()).hexdigest()
    return f"earwitness/{name}@{digest[:7]}"


def load_shipped(network: Network, name: str) -> Network:
    return load_weights(network, SHIPPED / f"{name}.safetensors")


def load_weights(network: Network, path: Path) -> Network:
    stored = load_file(path)
    scales = {key.removesuffix(SCALE): stored.pop(key) for key in list(stored) if key.endswith(SCALE)}
    network.load_state_dict(stored | {key: stored[key] * scale for key, scale in scales.items()})
    return network.eval()


def save_shipped(network: nn.Module, name: str) -> None:
    save_weights(network, SHIPPED / f"{name}.safetensors")


def save_weights(network: nn.Module, path: Path) -> None:
    """Large matrices take eight bits a weight, with a scale for each row. Loading widens them again."""
    stored = {}
    for key, value in network.state_dict().items():
        if value.dim() > 1 and value.numel() > LARGE:
            stored[key + SCALE] = scale = (
                value.abs().amax(list(range(1, value.dim())), keepdim=True) / 127 + 1e-12
            )
            value = (value / scale).round().char()
        stored[key] = value.contiguous()
    save_file(stored, path)
