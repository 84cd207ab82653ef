"""Named chains of augmentation, and users' own, read from TOML."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from earwitness.audio.decoding import has_audio, read_blocks
from earwitness.audio.units import RATE, Floats
from earwitness.errors import EarwitnessError
from earwitness.training.disturbing import SPECTROGRAM_STEPS
from earwitness.training.effects import EFFECTS, Draw

FOLDER = Path(__file__).with_name("augmentations")
PRESETS = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))
HELD_SECONDS, HELD_FILES = 3600, 360  # of a folder of noises or responses: 230 MB, and 10 s a file or more
SHORTEST = RATE // 4  # samples; a shorter clip is padded, as the codecs and the pitch shifter need some room
USUAL_ODDS, USUAL_SHARE = 0.5, 0.1

Seed = int | Sequence[int]


@dataclass(frozen=True)
class WaveStep:
    name: str
    odds: float
    amounts: tuple[float, float]
    recordings: tuple[Floats, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class BatchStep:
    name: str
    odds: float
    most: float
    times: int


@dataclass(frozen=True)
class Preset:
    name: str
    text: str
    waveform: tuple[WaveStep, ...]
    spectrogram: tuple[BatchStep, ...]

    def change_wave(self, wave: Floats, seed: Seed) -> Floats:
        """The result has the same length, and depends on the wave and the seed alone."""
        return self.trace_wave(wave, seed)[0]

    def trace_wave(self, wave: Floats, seed: Seed) -> tuple[Floats, list[tuple[WaveStep, float]]]:
        """Also gives the steps that were taken, with their amounts."""
        rng, length, taken = np.random.default_rng(seed), len(wave), []
        for step in self.waveform:
            if rng.random() < step.odds:
                draw = Draw(rng.uniform(*step.amounts), rng, step.recordings)
                wave = _fitted(EFFECTS[step.name].apply(_fitted(wave, max(length, SHORTEST)), draw), length)
                taken.append((step, draw.amount))
        return wave, taken

    def change_batch(self, inputs: Tensor, labels: Tensor, seed: Seed) -> Tensor:
        """(batch, band, frame). The labels stay true, as examples are mixed only within a class."""
        with torch.random.fork_rng([inputs.device] if inputs.is_cuda else []):
            torch.manual_seed(np.random.default_rng(seed).integers(2**63))
            for step in self.spectrogram:
                for _ in range(step.times):
                    chosen = torch.rand(len(inputs), 1, 1, device=inputs.device) < step.odds
                    inputs = SPECTROGRAM_STEPS[step.name](inputs, step.most, labels).where(chosen, inputs)
        return inputs


def _fitted(wave: Floats, length: int) -> Floats:
    """A wave that has grown is cut so that it keeps its loudest moment."""
    start = int(np.clip(np.abs(wave).argmax() - length // 2, 0, max(0, len(wave) - length)))
    return np.pad(wave[start : start + length].astype(np.float32), (0, max(0, length - len(wave))))


def load_preset(preset: str | Path) -> Preset:
    """By its name, or from a file."""
    path = FOLDER / f"{preset}.toml" if preset in PRESETS else Path(preset)
    if not path.is_file():
        raise EarwitnessError(f"{preset} is neither a preset ({', '.join(PRESETS)}) nor a TOML file")
    try:
        tables = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
        _check_keys("the file", tables, ("waveform", "spectrogram"))
        _check_keys("waveform", waveform := tables.get("waveform", {}), EFFECTS)
        _check_keys("spectrogram", spectrogram := tables.get("spectrogram", {}), SPECTROGRAM_STEPS)
        return Preset(
            path.stem,
            text,
            tuple(_wave_step(name, table, path.parent) for name, table in waveform.items()),
            tuple(_batch_step(name, table) for name, table in spectrogram.items()),
        )
    except (ValueError, OSError) as error:
        raise EarwitnessError(f"{path}: {error}") from error


def _wave_step(name: str, table: Any, base: Path) -> WaveStep:
    effect = EFFECTS[name]
    _check_keys(name, table, [key for key in ("p", effect.unit, "folder" * effect.takes_folder) if key])
    ends = table.get(effect.unit, list(effect.usual))
    ends = ends if isinstance(ends, list) else [ends, ends]
    amounts = [_number(f"{name}.{effect.unit}", end, *effect.limits) for end in ends]
    if len(amounts) != 2 or amounts[0] > amounts[1]:
        raise ValueError(f"{name}.{effect.unit} must be a number or [lowest, highest], not {ends}")
    recordings = _recordings(base / Path(str(table["folder"])).expanduser()) if "folder" in table else ()
    return WaveStep(name, _odds(name, table), (amounts[0], amounts[1]), recordings)


def _batch_step(name: str, table: Any) -> BatchStep:
    _check_keys(name, table, ("p", "most", "times"))
    most = _number(f"{name}.most", table.get("most", USUAL_SHARE), 0, 0.5)
    times = _number(f"{name}.times", table.get("times", 1), 1, 20)
    if times % 1:
        raise ValueError(f"{name}.times must be a whole number, not {times}")
    return BatchStep(name, _odds(name, table), most, int(times))


def _odds(name: str, table: dict[str, Any]) -> float:
    return _number(f"{name}.p", table.get("p", USUAL_ODDS), 0, 1)


def _check_keys(name: str, table: Any, known: Collection[str]) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table, with any of: {', '.join(known)}")
    if unknown := [key for key in table if key not in known]:
        raise ValueError(f"{name} has no {unknown[0]!r}. It takes: {', '.join(known)}")


def _number(name: str, value: Any, lowest: float, highest: float) -> float:
    if type(value) not in (int, float) or not lowest <= value <= highest:
        raise ValueError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}")
    return float(value)


def _recordings(folder: Path) -> tuple[Floats, ...]:
    """The starts of its files, or of a fixed random choice of them."""
    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
    shuffled = (files[at] for at in np.random.default_rng(0).permutation(len(files)))
    files = list(islice(filter(has_audio, shuffled), HELD_FILES))
    waves = (np.concatenate(list(islice(read_blocks(file), HELD_SECONDS // len(files)))) for file in files)
    if not (audible := tuple(wave for wave in waves if wave.any())):
        raise ValueError(f"{folder} is not a folder with audible recordings in it")
    return audible
