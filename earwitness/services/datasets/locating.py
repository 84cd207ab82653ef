"""Find the audio file that a table means."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

from earwitness.services.inputs import MEDIA

DEPTH = 4  # folders; as in audio/train/site/day/
BESIDE = re.compile(r"meta|annot|label|selection|table|evaluation_setup", re.I)  # a folder next to the audio


class Locator:
    """Raises ValueError where no file fits, or several do."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, table: Path) -> Self:
        """A data set's tables may lie in a folder such as metadata/ or metadata/train/."""
        near = (folder for folder in table.absolute().parents[:2] if BESIDE.match(folder.name))
        return cls(next((folder.parent for folder in near), table.parent))

    def named(self, name: str, table: Path, label: str) -> Path:
        """From the table's folder or, failing that, any file whose path ends so."""
        listed = PurePosixPath(name.replace("\\", "/"))
        if (direct := table.parent / listed).is_file():
            return direct
        wanted = [part.casefold() for part in listed.parts]
        found = []
        for path in self._files.get(wanted[-1] if wanted else "", ()):
            folders = [part.casefold() for part in path.relative_to(self.root).parent.parts]
            if all(a == b for a, b in zip(reversed(folders), reversed(wanted[:-1]), strict=False)):
                found.append(path)
        return _only(name, [path for path in found if path.parent.name == label] or found)

    def beside(self, table: Path) -> Path:
        """The recording after which it is named, as pond.Table.1.selections.txt is after pond.wav."""
        name = table.name.casefold()
        ends = reversed([found.start() for found in re.finditer(r"[-_. ]", name)])
        if not (found := next(filter(None, (self._files.get(name[:end]) for end in ends)), None)):
            raise ValueError("it names no audio file, and none has its name, as pond.wav has for pond.txt")
        return _only(table.stem, [path for path in found if path.parent.samefile(table.parent)] or found)

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        """By name, with and without its extension."""
        files = defaultdict(list)
        for depth in range(DEPTH + 1):
            for path in sorted(self.root.glob("[!.]*/" * depth + "[!.]*")):
                if MEDIA.fullmatch(path.suffix):
                    files[path.name.casefold()].append(path)
                    files[path.stem.casefold()].append(path)
        return files


def _only(name: str, found: list[Path]) -> Path:
    if len(found) != 1:
        raise ValueError(f"{name} may be {found[0]} or {found[1]}" if found else f"no such file: {name}")
    return found[0]
