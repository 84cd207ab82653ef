"""Labels from a folder: the tables in it, or else a folder for each class."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from earwitness.errors import EarwitnessError
from earwitness.library.tables import SPREADSHEETS
from earwitness.services.datasets.locating import Locator
from earwitness.services.datasets.rows import PARTS, Columns, read_rows
from earwitness.services.inputs import MEDIA, find_recordings
from earwitness.training.examples import Dataset, Example, Part

LAYOUTS = ("metadata/UrbanSound8K.csv", "meta/esc50.csv")  # their other tables hold no labels
TABLES, TEXTS = {".csv", ".tsv", *SPREADSHEETS}, {".txt", ".ann", ".lab"}
FOLD = re.compile(r"fold\W*_?0*(\d+)", re.I)


def read_folder(folder: Path, columns: Columns) -> Dataset:
    data, locator, unread = Dataset(), Locator(folder), list[tuple[Path, str]]()
    for table in [folder / name for name in LAYOUTS if (folder / name).is_file()] or _tables(folder):
        try:
            own = read_rows(table, locator, columns)
        except EarwitnessError as error:
            unread.append((table, str(error)))
            continue
        places = (table.stem, *table.relative_to(folder).parent.parts)
        part: Part = next((PARTS[name] for name in map(str.casefold, places) if name in PARTS), "")
        data.add(replace(own, examples=[replace(one, split=one.split or part) for one in own.examples]))
    for table, problem in unread:
        if table.suffix.lower() in TABLES:
            data.problems.append(problem)
        elif data.examples:
            with suppress(ValueError):  # a text that goes with no recording is a note or a licence
                if recording := locator.beside(table) if not table.stat().st_size else None:
                    data.empty.append(Example(recording, ""))
                elif locator.beside(table):
                    data.problems.append(problem)
    if not data.examples:
        data.add(_classes(folder))
    return data


def _tables(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() in TABLES | TEXTS and path.is_file() and not hidden:
            yield path


def _classes(folder: Path) -> Dataset:
    """They may lie under train/ and test/, or under fold1/ and so on. A class may be called train too."""
    data, tops = Dataset(), _inside(folder)
    parted = all((top.name.casefold() in PARTS or FOLD.fullmatch(top.name)) and _inside(top) for top in tops)
    for top in tops if tops and parted else [folder]:
        fold, part = FOLD.fullmatch(top.name), PARTS.get(top.name.casefold(), "")
        place = (fold[1] if fold else "", part) if top != folder else ("", "")
        loose = (
            path for path in sorted(top.glob("[!.]*")) if MEDIA.fullmatch(path.suffix) and path.is_file()
        )
        data.problems += [f"{path}: it lies in no class's folder, and no table labels it" for path in loose]
        for own in _inside(top):
            files = [path for path in find_recordings([own]) if path != own]
            data.examples += [Example(path, own.name, fold=place[0], split=place[1]) for path in files]
            data.problems += [f"{own}: the folder holds no audio"] * (not files)
    return data


def _inside(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*")) if path.is_dir() and path.name != "__MACOSX"]
