"""Pages that hold their own audio and pictures, so that they open with no server and can be mailed."""

import base64
import io
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.image import imsave
from torch import Tensor

from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.errors import EarwitnessError
from earwitness.library.folder import replacing
from earwitness.models.frames import LogMel

MARK = b'<meta name="generator" content="Earwitness">'
RANGE = 1.75  # of LogMel's units, which is 70 dB


def uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def audio_uri(wave: Floats) -> str:
    """MP3, as every browser plays it."""
    with tempfile.TemporaryDirectory() as folder:
        write_audio(path := Path(folder, "clip.mp3"), [wave], "libmp3lame", {"b": "48000"})
        return uri("audio/mpeg", path.read_bytes())


def mel_of(wave: Floats) -> Tensor:
    """(band, frame)."""
    mel: Tensor = LogMel()(torch.from_numpy(np.pad(wave, (0, max(0, RATE // 10 - len(wave)))))[None])[0]
    return mel


def picture_uri(mel: Tensor, top: float) -> str:
    options: dict[str, Any] = {"format": "webp", "pil_kwargs": {"quality": 85}}
    imsave(file := io.BytesIO(), mel.numpy(), top - RANGE, top, "magma", origin="lower", **options)
    return uri("image/webp", file.getvalue())


def check_page(path: Path) -> None:
    """Only an earlier page of ours may be replaced."""
    try:
        with path.open("rb") as file:
            ours = MARK in file.read(500)
    except FileNotFoundError:
        if not os.access(folder := next(one for one in path.absolute().parents if one.exists()), os.W_OK):
            raise EarwitnessError(f"cannot write {path}, as {folder} is read-only") from None
        return
    except OSError as error:
        raise EarwitnessError(f"cannot write {path}: {error.strerror}") from error
    if not ours:
        raise EarwitnessError(f"would overwrite {path}, which Earwitness did not write; choose another name")


def write_page(path: Path, template: str, **values: Any) -> None:
    check_page(path)
    loader = PackageLoader(__package__, "pages")
    pages = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    with replacing(path) as scratch:  # a file's name may hold bytes that are not UTF-8
        scratch.write_text(pages.get_template(template).render(values), "utf-8", "replace")
