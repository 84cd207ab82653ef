"""Read the labels of a data set: its folders, a plain list or a table."""

import re
from pathlib import Path

from earwitness.errors import EarwitnessError
from earwitness.library.tables import read_limited, read_table

LARGEST_MB = 5  # of Turtle or a list; every command reads what is imported, at about a second a megabyte
MOST = 20_000  # labels; twice the number of bird species
COLUMNS = {
    "label": (
        "display_name",
        "class_name",
        "category",
        "class",
        "event_label",
        "labels",
        "common_name",
        "name",
    ),
    "parent": ("broader", "superclass", "parent_label"),
}
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "evaluation"}
NUMBERING = re.compile(r"^(\d+\s*[-.):]\s+|\d+[_\t]|0\d+\W)(?=[^\W\d])")  # as in "01_dog" or "101 - Dog"


def read_labels(path: Path) -> dict[str, str]:
    """Each label once, as plain words, with those for its parent if a table gives them."""
    if path.is_dir():
        pairs = [(name, "") for name in _classes(path)]
    elif path.suffix.lower() in (".txt", ".lst", ".list", ".names", ""):
        pairs = [(line, "") for line in _text(path).splitlines() if not line.startswith("#")]
    else:
        pairs = [(row.cells["label"], row.cells["parent"]) for row in read_table(path, COLUMNS, ["label"])]
    spellings, labels = dict[str, str](), dict[str, str]()
    for label, parent in pairs:
        if words := _plain(label):
            words = spellings.setdefault(words.casefold(), words)
            labels[words] = labels.get(words) or _plain(parent)
    if not 0 < len(labels) <= MOST:
        kinds = "give a folder for each class, a list with a label a line, or a table"
        raise EarwitnessError(f"{path}: " + (f"over {MOST:,} labels" if labels else f"no labels; {kinds}"))
    return labels


def _classes(folder: Path) -> list[str]:
    """Its folders, or theirs where it is split into train and test. A class may be called train too."""

    def inside(parent: Path) -> list[Path]:
        return [path for path in sorted(parent.glob("[!._]*")) if path.is_dir()]

    tops = inside(folder)
    if all(top.name.casefold() in SPLITS for top in tops):
        tops = [path for top in tops for path in inside(top)] or tops
    return [path.name for path in tops]


def _text(path: Path) -> str:
    data = read_limited(path, LARGEST_MB)
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise EarwitnessError(f"{path}: not a list of labels; save it as text in UTF-8") from error


def _plain(label: str) -> str:
    if label.startswith("/"):  # an AudioSet id
        return label.strip()
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", NUMBERING.sub("", label.strip()))
    return " ".join(words.replace("_", " ").split())
