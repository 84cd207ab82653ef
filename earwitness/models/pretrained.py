"""Load a checkpoint through transformers, which is a slow import."""

from pathlib import Path
from typing import Any

from earwitness.models.hardware import placed


def pretrained(class_name: str, folder: Path, reduced: bool = False) -> Any:
    """A tokenizer, a feature extractor or a network. transformers would fill missing weights in at random."""
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    kind = getattr(transformers, class_name)
    if class_name.endswith(("Tokenizer", "Extractor")):
        return kind.from_pretrained(folder)
    network, report = kind.from_pretrained(folder, dtype="float32", output_loading_info=True)
    if missing := report["missing_keys"]:
        raise ValueError(f"it is no {class_name}, as it lacks {min(missing)}")
    return placed(network, reduced)
