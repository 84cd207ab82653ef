"""Frame features from Whisper's first encoder layers, which every other network reads."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from earwitness.audio.units import FFT, FRAMES_PER_STEP, RATE, STEP

LAYERS = 3  # later layers attend to words, and tell sounds apart less well
CHANNELS = 512
WIDTH = LAYERS * CHANNELS
WINDOW = 8 * RATE  # samples; the networks are trained and run on windows of this length
LIMIT = 127 / 16  # deviations; the range of the eight-bit features that the networks train on
REFERENCE_RMS = 0.1
# Where torch's encoder layer keeps what Whisper's checkpoint holds.
LAYER_PARTS = {
    "norm1": "self_attn_layer_norm",
    "self_attn.out_proj": "self_attn.out_proj",
    "norm2": "final_layer_norm",
    "linear1": "fc1",
    "linear2": "fc2",
}


def level_gain(waves: Tensor) -> Tensor:
    """The gain (batch, 1) that brings each wave's five loudest steps to REFERENCE_RMS."""
    return _gain(waves.unflatten(-1, (-1, STEP)).var(dim=-1))


def magnitude_gain(magnitudes: Tensor) -> Tensor:
    """The same gain (batch, 1, 1), from spectrograms (batch, bin, frame)."""
    power = magnitudes.square().sum(dim=1) * 16 / 3 / FFT**2  # Parseval's sum, under a Hann window
    return _gain(power.unflatten(1, (-1, FRAMES_PER_STEP)).mean(dim=-1))[..., None]


def _gain(step_powers: Tensor) -> Tensor:
    loudest = step_powers.topk(min(5, step_powers.shape[1])).values
    return REFERENCE_RMS * (loudest.mean(dim=-1, keepdim=True) + 1e-14).rsqrt()


def level(waves: Tensor) -> Tensor:
    """Take out the recorder's gain and DC offset."""
    return (waves - waves.mean(dim=-1, keepdim=True)) * level_gain(waves)


class LogMel(nn.Module):
    """Whisper's input, on the waves' own length: (batch, sample) to (batch, band, sample / 160)."""

    def __init__(self, bands: int = 80) -> None:
        super().__init__()
        self.mel = MelSpectrogram(RATE, 400, hop_length=160, n_mels=bands, norm="slaney", mel_scale="slaney")

    def forward(self, waves: Tensor) -> Tensor:
        log = self.mel(waves)[..., :-1].clamp(min=1e-10).log10()
        return (torch.maximum(log, log.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4


class Scaler(nn.Module):
    """Standardises each feature, as a few of Whisper's are far larger than the rest."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(WIDTH))
        self.deviation = nn.Buffer(torch.ones(WIDTH))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) / self.deviation).clamp(-LIMIT, LIMIT)


class FrameEncoder(nn.Module):
    """Levelled waves (batch, sample) to unscaled features (batch, frame, WIDTH).

    Built from torch's own layers: the class in transformers insists on 30 s, and doubles the start-up time.
    """

    def __init__(self, whisper: Path) -> None:
        super().__init__()
        self.log_mel = LogMel()
        with torch.random.fork_rng([]):  # not on the meta device, which takes seconds to import
            self.conv1 = nn.Conv1d(80, CHANNELS, 3, padding=1)
            self.conv2 = nn.Conv1d(CHANNELS, CHANNELS, 3, stride=2, padding=1)
            self.positions = nn.Parameter(torch.empty(1500, CHANNELS))
            self.layers = nn.ModuleList(
                nn.TransformerEncoderLayer(CHANNELS, 8, activation="gelu", batch_first=True, norm_first=True)
                for _ in range(LAYERS)
            )
        # The mel filters are not Whisper's.
        self.load_state_dict(_weights(whisper), strict=False, assign=True)
        self.eval()

    def forward(self, waves: Tensor) -> Tensor:
        with torch.autocast(waves.device.type, enabled=False):
            mel = self.log_mel(waves)
        hidden = nn.functional.gelu(self.conv2(nn.functional.gelu(self.conv1(mel)))).mT
        positions = self.positions[: hidden.shape[1]]
        hidden = (hidden + positions).contiguous()
        outputs = []
        for layer in self.layers:
            hidden = layer(hidden)
            outputs.append(hidden - positions)  # where in the window a sound falls says nothing about it
        return torch.cat(outputs, dim=-1)


def _weights(whisper: Path) -> dict[str, Tensor]:
    with safe_open(whisper / "model.safetensors", "pt") as file:

        def read(name: str) -> Tensor:
            tensor: Tensor = file.get_tensor(f"model.encoder.{name}")
            return tensor.float()

        weights = {"positions": read("embed_positions.weight")}
        for kind in ("weight", "bias"):
            weights |= {f"{conv}.{kind}": read(f"{conv}.{kind}") for conv in ("conv1", "conv2")}
            for at in (f"layers.{number}" for number in range(LAYERS)):
                weights |= {
                    f"{at}.{ours}.{kind}": read(f"{at}.{its}.{kind}") for ours, its in LAYER_PARTS.items()
                }
                query, value = (read(f"{at}.self_attn.{part}_proj.{kind}") for part in "qv")
                key = read(f"{at}.self_attn.k_proj.weight") if kind == "weight" else torch.zeros(CHANNELS)
                weights[f"{at}.self_attn.in_proj_{kind}"] = torch.cat([query, key, value])
    return weights
