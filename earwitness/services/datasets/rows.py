"""Labels from a table: of clips, or timed as Raven, Audacity and DCASE write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from earwitness.errors import EarwitnessError
from earwitness.library.tables import SPREADSHEETS, Row, read_table, read_text
from earwitness.services import label_sets
from earwitness.services.datasets.locating import Locator
from earwitness.training.examples import Dataset, Example, Part

SLICES = "slice_file_name"  # UrbanSound8K's column. Its start and end are times in the source recording
COLUMNS = {
    "path": (
        *("file_path", "begin_path", SLICES, "file_name", "file", "begin_file", "audio_path", "audio_file"),
        *("audio_file_name", "fname", "audio", "wav", "clip", "recording"),
    ),
    "label": (
        *(name for name in label_sets.COLUMNS["label"] if name != "name"),
        *("annotation", "species", "scene_label", "sound", "event", "call_type", "tag", "target", "class_id"),
    ),
    "start": ("begin_time", "onset", "start_time", "start_seconds", "start_s", "begin", "start_ms"),
    "end": ("end_time", "offset", "stop", "end_seconds", "end_s", "end_ms"),
    "duration": ("delta_time", "length"),
    "file_offset": (),  # Raven's times run on through a sequence of files, and this one does not
    "group": ("fs_id", "src_file", "source_file", "source_id", "recording_id", "identifier", "speaker"),
    "fold": (),
    "split": ("subset", "set", "partition"),
    "parent": label_sets.COLUMNS["parent"],
}
PARTS: dict[str, Part] = {"": "", "train": "train", "training": "train"}
PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), "validation")
PARTS |= dict.fromkeys(("test", "testing", "eval", "evaluation"), "test")
TIME = re.compile(r"(?:\d+:){0,2}(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d)?", re.I)
WHOLE = re.compile(r"^(?:fold\W*)?0*(\d+)(?:[.,]0+)?$", re.I)  # 3, as in "3.0" or "fold3"


@dataclass(frozen=True)
class Columns:
    """The headings that a user names."""

    label: str | None = None
    group: str | None = None


def read_rows(table: Path, locator: Locator, named: Columns) -> Dataset:
    data, beside = Dataset(), cache(locator.beside)
    for row in _rows(table, named):
        cells = row.cells
        if "path" not in row.headings and not cells["path"]:
            try:
                beside(table)
            except ValueError as error:
                raise EarwitnessError(f"{table}: {error}. A column headed 'path' would do") from None
        try:
            start, end = _span(row)
            if not cells["label"] and (end is not None or "start" not in row.headings):
                raise ValueError("it has no label")
            if "path" in row.headings and not cells["path"]:
                raise ValueError("it names no file")
            path = locator.named(cells["path"], table, cells["label"]) if cells["path"] else beside(table)
            example = Example(path, cells["label"], cells["group"], start, end, *_place(row))
        except ValueError as error:
            data.problems.append(f"{table}, line {row.line}: {error}")
            continue
        (data.examples if example.label else data.empty).append(example)
        data.parents |= {example.label: cells["parent"]} if cells["parent"] else {}
    data.timed = any(one.end is not None for one in data.examples)
    return data


def _rows(table: Path, named: Columns) -> list[Row]:
    chosen = {name: heading for name, heading in vars(named).items() if heading}
    columns = {name: others for name, others in COLUMNS.items() if name not in chosen}
    try:
        rows = read_table(table, dict.fromkeys(chosen.values(), ()) | columns, chosen.values() or ["label"])
    except EarwitnessError:
        bare = [] if chosen or table.suffix.lower() in SPREADSHEETS else list(_headless(read_text(table)))
        if 2 * sum(bool(row.cells["end"]) for row in bare) <= len(bare):
            raise
        return bare
    return [
        Row(row.line, row.cells | {name: row.cells[own] for name, own in chosen.items()}, row.headings)
        for row in rows
    ]


def _headless(text: str) -> Iterator[Row]:
    """Audacity's, and DCASE's older ones: perhaps a file and a scene, then two times and a label."""
    for number, line in enumerate(text.splitlines(), 1):
        separator = next((one for one in "\t;," if one in line), None)
        cells = [cell.strip().strip('"') for cell in line.split(separator, -1 if separator else 2)]
        if not any(cells) or cells[0] == "\\":  # a line of Audacity's frequencies
            continue
        pairs = range(min(3, len(cells) - 1))
        at = next((at for at in pairs if all(map(TIME.fullmatch, cells[at : at + 2]))), None)
        own = dict(zip(("start", "end", "label"), cells[at:], strict=False)) if at is not None else {}
        if at is None:
            own["path" if len(list(filter(None, cells))) == 1 else "start"] = (
                cells[0] if len(cells) == 1 else line
            )
        yield Row(
            number, dict.fromkeys(COLUMNS, "") | own | ({"path": cells[0]} if at else {}), {"start": ""}
        )


def _span(row: Row) -> tuple[float, float | None]:
    clipped = row.headings.get("path", "").casefold().replace(" ", "_") == SLICES
    if clipped or not (row.cells["start"] or row.cells["end"]):
        return 0, None
    start = _seconds(row, "start")
    end = start + _seconds(row, "duration") if row.cells["duration"] and not row.cells["end"] else None
    if (end := end or _seconds(row, "end")) <= start:
        raise ValueError(f"it ends at {end:g} s, which is not after its start at {start:g} s")
    first = _seconds(row, "file_offset") if row.cells["file_offset"] else start
    return first, round(first + end - start, 6)


def _seconds(row: Row, column: str) -> float:
    if not TIME.fullmatch(text := row.cells[column]):
        raise ValueError(f"its {column.replace('_', ' ')}, {text!r}, is not a time such as 62.5 or 1:02.5")
    unit = 1000 if re.search(r"[\W_](ms|millis\w*)\b", row.headings.get(column, ""), re.I) else 1
    parts = reversed(text.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts))) / unit


def _place(row: Row) -> tuple[str, Part]:
    """Its fold and its part. Some tables number their folds in a column that is headed 'split'."""
    fold, part = (WHOLE.sub(r"\1", row.cells[name].casefold()) for name in ("fold", "split"))
    if part.isdigit():
        return fold or part, ""
    if part not in PARTS:
        raise ValueError(f"its split, {part!r}, is none of train, validation and test")
    return ("", PARTS[fold]) if fold and fold in PARTS else (fold, PARTS[part])
