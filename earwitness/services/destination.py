"""Where a scene's files go, and how they get there without harming any other file."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from earwitness.errors import EarwitnessError, writing_to
from earwitness.scene.scene import Scene

SUFFIXES = {
    "json": ".json",
    "rttm": ".rttm",
    "dcase": ".tsv",
    "audacity": ".labels.txt",
    "raven": ".selections.txt",
    "vtt": ".vtt",
    "jams": ".jams",
    "turtle": ".ttl",
}
PAGE = "html"  # it holds the audio, so it is written only when it is named
FORMATS = SUFFIXES | {PAGE: ".html"}
ALIASES = {"tsv": "dcase", "webvtt": "vtt", "ttl": "turtle"}
STEM_NAME = re.compile(r"(speech|music|sound|residue|s\d+)\.wav")


def parse_formats(formats: str | Iterable[str]) -> frozenset[str]:
    """From names, or lists of names with commas. `all` stands for every format but the page."""
    text = formats if isinstance(formats, str) else ",".join(formats)
    names = {ALIASES.get(name, name) for name in text.lower().replace(",", " ").split()}
    if unknown := sorted(names - {"all", *FORMATS}):
        raise EarwitnessError(f"unknown format '{unknown[0]}': choose from {', '.join(FORMATS)} or all")
    return frozenset(names - {"all"}).union(SUFFIXES if "all" in names else ())


def printable(path: str | Path) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def is_scene_file(path: Path) -> bool:
    try:
        Scene.load(path)
    except (OSError, ValueError):
        return False
    return True


def is_stem(path: Path) -> bool:
    return bool(STEM_NAME.fullmatch(path.name)) and is_scene_file(Path(f"{path.absolute().parent}.json"))


def check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise EarwitnessError(f"would overwrite {path}; choose another output file")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which moves into place once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        writing_to(path.parent),
        tempfile.TemporaryDirectory(prefix=".earwitness-", dir=path.parent) as scratch,
    ):
        yield Path(scratch, path.name)
        check_new(path)
        Path(scratch, path.name).replace(path)


@dataclass(frozen=True)
class Destination:
    folder: Path
    name: str
    stems: bool = False
    formats: frozenset[str] = frozenset()

    def file(self, format: str = "json") -> Path:
        return self.folder / f"{self.name}{FORMATS[format]}"

    def check(self, recording: Path) -> None:
        """Only the files of an earlier scene may be replaced, and never the recording itself."""
        taken = [
            file for file in (self.file(), *map(self.file, self.formats)) if file.exists()
        ] + self._old_stems()
        if is_scene_file(self.file()):
            taken = [file for file in taken if file.resolve() == recording.resolve()]
        if taken:
            raise EarwitnessError(f"{recording}: would overwrite {taken[0]}; choose another output folder")

    @contextmanager
    def staging(self, new_stems: bool) -> Iterator[Path]:
        """Yields a folder to write into. Its files replace the earlier ones once all are whole."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (
            writing_to(self.folder),
            tempfile.TemporaryDirectory(prefix=".earwitness-", dir=self.folder) as scratch,
        ):
            yield Path(scratch)
            if new_stems:
                (self.folder / self.name).mkdir(exist_ok=True)
                for stem in self._old_stems():
                    stem.unlink()
            files = [file for file in Path(scratch).rglob("*") if file.is_file()]
            for file in sorted(files, key=lambda file: file.suffix != ".json"):
                file.replace(self.folder / file.relative_to(scratch))

    def _old_stems(self) -> list[Path]:
        found = (self.folder / self.name).glob("*.wav") if self.stems else ()
        return [file for file in found if STEM_NAME.fullmatch(file.name)]
