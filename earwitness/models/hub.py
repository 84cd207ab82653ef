"""A checkpoint by hub name or folder, and the files that it must hold."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from pathlib import Path
from typing import Self

from huggingface_hub import model_info, snapshot_download

from earwitness.errors import ModelError

PATIENCE = 4  # seconds that the hub gets to say whether it has a checkpoint
WEIGHTS = "model.safetensors|pytorch_model.bin"


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or a folder
    revision: str | None
    # File patterns. Of several with bars between them, the first that is there is taken.
    needs: tuple[str, ...]

    def __str__(self) -> str:
        return self.name + (f"@{self.revision[:7]}" if self.revision else "")

    def replaced(self, choice: str) -> Self:
        """By a folder, NAME or NAME@REVISION."""
        name, _, revision = (choice, "", "") if Path(choice).is_dir() else choice.partition("@")
        return replace(self, name=name, revision=revision or (self.revision if name == self.name else None))

    def at_hand(self) -> Path | None:
        """Its folder, if that takes no request."""
        if Path(self.name).is_dir():
            self._pick(file.name for file in Path(self.name).iterdir())
            return Path(self.name)
        with suppress(OSError, ValueError, ModelError):
            folder = Path(  # the client would take a folder without the unneeded files for incomplete
                snapshot_download(
                    self.name, revision=self.revision, local_files_only=True, ignore_patterns="*"
                )
            )
            self._pick(file.name for file in folder.iterdir())
            return folder
        return None

    def ask(self) -> list[str]:
        """The files to download. Raises ModelError within seconds if the hub does not offer them."""
        if Path(self.name).is_absolute() or self.name.startswith((".", "~")):
            raise ModelError(f"there is no folder {self.name}")
        with self._explaining():
            files = model_info(self.name, revision=self.revision, timeout=PATIENCE).siblings or []
        return self._pick(file.rfilename for file in files)

    def fetch(self) -> Path:
        if folder := self.at_hand():
            return folder
        wanted = self.ask()
        with self._explaining():
            # The optional settings come first, so that a folder with its needs is whole.
            for patterns in (["*config.json", "special_tokens_map.json", "vocab.*", "merges.txt"], wanted):
                place = snapshot_download(self.name, revision=self.revision, allow_patterns=patterns)
        return Path(place)

    def _pick(self, files: Iterable[str]) -> list[str]:
        files, picked = sorted(files), []
        for need in self.needs:
            if not (found := [file for pattern in need.split("|") for file in matching(files, pattern)]):
                raise ModelError(f"{self.name} lacks {need.replace('|', ' or ')}")
            picked.append(found[0])
        return picked

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub client lets the errors of its several transports through
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else type(error).__name__
            raise ModelError(f"{self.name} is not at hand and cannot be downloaded ({cause})") from error
