"""Made-up scenes over real files."""

from earwitness.services.archive import digest
from tests.shelves import record, stock


def on_file(folder, path, seconds, *sources, **clues):
    """Stocks the library at `folder`, and returns the recording's id."""
    made, id = record(path.name, *sources, seconds=seconds, **clues), digest(path)
    [analysis] = made.analyses
    about = analysis.scene.recording.model_copy(update={"id": id})
    analyses = [analysis.model_copy(update={"scene": analysis.scene.model_copy(update={"recording": about})})]
    stock(folder, made.model_copy(update={"id": id, "path": str(path), "analyses": analyses}))
    return id
