"""List, fetch and check the models of a set."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from earwitness.errors import ModelError
from earwitness.library.folder import Library
from earwitness.models.checking import EXAMPLE, check, passed
from earwitness.models.checkpoints import SHIPPED, shipped_name, whispers
from earwitness.models.hardware import reduction
from earwitness.models.hub import Checkpoint
from earwitness.models.sets import SLOTS, checkpoints, prepare
from earwitness.scene.options import ModelSet, Options
from earwitness.services.intake import Intake
from earwitness.services.local import models_of


def inventory() -> Iterator[tuple[str, str, str, str, str]]:
    """Each slot's set, name, checkpoint, size and state."""
    for slot, checkpoint in whispers().items():
        yield "both" if slot == "frames" else "compact", slot, str(checkpoint), "290", _state(checkpoint)
    for file in sorted(SHIPPED.glob("*.safetensors")):
        yield "both", file.stem, shipped_name(file.stem), f"{file.stat().st_size / 1e6:.1f}", "shipped"
    for slot, checkpoint in checkpoints("full").items():
        size = str(SLOTS[slot].megabytes) if checkpoint == SLOTS[slot].checkpoint else ""
        yield (
            "both" if slot in checkpoints("compact") else "full",
            slot,
            str(checkpoint),
            size,
            _state(checkpoint),
        )


def fetch(model_set: str) -> None:
    prepare(checkpoints(model_set))
    models = models_of(model_set)
    if "transcript" not in models.checkpoints and "english" in whispers():
        whispers()["english"].fetch()


def examine(model_set: ModelSet) -> Iterator[str]:
    """A line for each checkpoint, and one for the whole analysis. Raises ModelError at the first fault."""
    for slot, checkpoint in checkpoints(model_set).items():
        reduced = check(SLOTS[slot].kind, checkpoint.fetch(), str(checkpoint))
        yield f"{slot}: {checkpoint} passes" + f", also in {_reduced()}" * reduced
    with tempfile.TemporaryDirectory() as untaught:
        scene = Intake(Options(), model_set, Library(Path(untaught)), store=False).analyze(EXAMPLE).scene
    words = " ".join(event.text or "" for _, event in scene.timeline()).lower()
    if len({source.kind for source in scene.sources}) < 3 or "battery" not in words:
        raise ModelError(f"the {model_set} set mishears the example: {scene.description}")
    yield f"The {model_set} set hears the example's speech, words, music and sound."


def _state(checkpoint: Checkpoint) -> str:
    try:
        folder = checkpoint.at_hand()
    except ModelError as error:
        return str(error)
    states = {None: "at hand", False: "checked", True: f"checked, {_reduced()}"}
    return states[passed(folder)] if folder else "not downloaded"


def _reduced() -> str:
    return str(reduction()).removeprefix("torch.").removeprefix("q")
