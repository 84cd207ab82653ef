"""Read labelled audio in whatever form a user has it."""

from dataclasses import replace
from pathlib import Path

from earwitness.audio.decoding import check_file
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.folder import Library
from earwitness.scene.options import Progress, ignore_progress
from earwitness.services.archive import Archive, digest
from earwitness.services.datasets.confirmed import confirmed
from earwitness.services.datasets.folders import read_folder
from earwitness.services.datasets.groups import grouped
from earwitness.services.datasets.locating import Locator
from earwitness.services.datasets.rows import Columns, read_rows
from earwitness.training.examples import Dataset, Example, by_file

LIBRARY = "library"


def read_dataset(
    source: str | Path,
    library: Library,
    label: str | None = None,
    group: str | None = None,
    progress: Progress = ignore_progress,
) -> Dataset:
    """From a folder, a table, or the word LIBRARY. `label` and `group` name a table's columns."""
    path, columns = Path(source).expanduser(), Columns(label, group)
    if source == LIBRARY or (path.is_dir() and path.resolve() == library.folder.resolve()):
        data = confirmed(Archive(library))
    elif path.is_dir():
        data = read_folder(path, columns)
    elif path.is_file():
        data = read_rows(path, Locator.around(path), columns)
    else:
        raise EarwitnessError(f"{path}: no such file or folder")
    ids, files = dict[Path, str](), by_file([*data.examples, *data.empty])
    for done, file in enumerate(files):
        progress("Checking files", done / len(files))
        try:
            check_file(file)
            ids[file] = digest(file)
        except RecordingError as error:
            data.problems.append(str(error))
    spellings = dict[str, str]()

    def spelt(label: str) -> str:
        return spellings.setdefault(" ".join(label.casefold().replace("_", " ").split()), label)

    read = (
        replace(one, label=spelt(one.label), recording=ids[one.path])
        for one in (*data.examples, *data.empty)
        if one.path in ids
    )
    distinct = dict[tuple[object, ...], Example]()  # Raven lists a selection once for each view
    for one in grouped(list(read)):
        distinct.setdefault((one.path, one.label, one.start, one.end), one)
    data.examples = [one for one in distinct.values() if one.label]
    data.empty = [one for one in distinct.values() if not one.label]
    data.parents = {spelt(label): parent for label, parent in data.parents.items()}
    if not data.examples:
        why = f"{len(data.problems):,} left out, such as {data.problems[0]}" if data.problems else "no labels"
        raise EarwitnessError(f"{source} holds no labelled audio that can be read: {why}")
    return data
