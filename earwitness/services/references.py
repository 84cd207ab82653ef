"""What a data set holds to score against: labels, speakers' turns and stems."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library
from earwitness.scene.options import Progress
from earwitness.services.datasets import LIBRARY, read_dataset
from earwitness.services.destination import is_stem, printable
from earwitness.services.inputs import MEDIA
from earwitness.training.evaluation.separation import find_stems
from earwitness.training.examples import Dataset

if TYPE_CHECKING:
    from earwitness.training.evaluation.speakers import Turns

ALL = "all"


@dataclass
class References:
    labelled: Dataset = field(default_factory=Dataset)
    turns: dict[Path, "Turns"] = field(default_factory=dict)
    stems: dict[Path, list[Path]] = field(default_factory=dict)
    part: str = ""  # in words, if only a part is taken
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what is scored, and how


def read_references(
    data: str, library: Library, fold: str | None, label: str | None, group: str | None, progress: Progress
) -> References:
    """A table gives labels, an RTTM file gives turns, and a folder gives all that it holds."""
    found, path = References(), Path(data).expanduser()
    is_rttm, is_folder = path.suffix.lower() == ".rttm" and path.is_file(), data != LIBRARY and path.is_dir()
    if is_rttm or (is_folder and path.resolve() != library.folder.resolve()):
        files = _files(path.parent if is_rttm else path)
        audio = [file for file in files if MEDIA.fullmatch(file.suffix) and not is_stem(file)]
        found.stems = {} if is_rttm else find_stems(audio)
        if tables := [path] if is_rttm else [file for file in files if file.suffix.lower() == ".rttm"]:
            from earwitness.training.evaluation.speakers import read_turns  # pyannote takes seconds to import

            tables += [
                file
                for file in files
                if file.suffix.lower() == ".uem" and path in (file.with_suffix(".rttm"), *file.parents)
            ]
            sources = {stem for stems in found.stems.values() for stem in stems}
            found.turns = read_turns(tables, [file for file in audio if file not in sources], found.problems)
    if not is_rttm:
        try:
            labelled = read_dataset(data, library, label, group, progress)
            # Beside stems and turns, folders are called after those, and are no classes.
            by_folder = not labelled.timed and all(one.label in one.path.parts for one in labelled.examples)
            if not (by_folder and (found.turns or found.stems)):
                examples = [replace(one, label=printable(one.label)) for one in labelled.examples]
                found.labelled = replace(labelled, examples=examples)
        except EarwitnessError:
            if label or not (found.turns or found.stems or found.problems):
                raise
    found.problems += found.labelled.problems
    if not (found.labelled.examples or found.turns or found.stems):
        raise EarwitnessError(
            f"{data} holds nothing to score against" + "".join(f": {one}" for one in found.problems[:1])
        )
    return _part_of(found, fold)


def _files(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [
        file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def _part_of(found: References, fold: str | None) -> References:
    """By default, the test part if there is one."""
    whole = found.labelled
    parts = sorted({part for one in whole.examples for part in (one.fold, one.split) if part})
    if (wanted := (fold or ("test" if "test" in parts else ALL)).casefold()) == ALL:
        return found
    if wanted not in map(str.casefold, parts):
        raise EarwitnessError(
            f"the data has no fold '{fold}'" + f". It has: {', '.join(parts)}" * bool(parts)
        )
    examples, empty = (
        [one for one in own if wanted in (one.fold.casefold(), one.split)]
        for own in (whole.examples, whole.empty)
    )
    paths = {one.path.resolve() for one in (*examples, *empty)}
    return References(
        replace(whole, examples=examples, empty=empty),
        {path: turns for path, turns in found.turns.items() if path.resolve() in paths},
        {path: stems for path, stems in found.stems.items() if path.resolve() in paths},
        f"its {wanted} part" if wanted == examples[0].split else f"fold {fold}",
        found.problems,
    )
