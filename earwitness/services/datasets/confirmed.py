"""The labels that people have given or confirmed in a library."""

from sqlalchemy import select

from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library import schema
from earwitness.library.recordings import Recordings
from earwitness.services.archive import Archive
from earwitness.training.examples import Dataset, Example


def confirmed(archive: Archive) -> Dataset:
    archive.refresh()
    with archive.database.reading() as connection:
        labelled = schema.recordings.c.number.in_(select(schema.corrections.c.recording))
        recordings = Recordings(connection).where(labelled)
    if not recordings:
        raise EarwitnessError(
            f"the library {archive.library.folder} has no confirmed labels: `earwitness label` gives some"
        )
    data = Dataset()
    for known in recordings:
        try:
            path, scene = archive.file_of(known), archive.scene(known.id)
        except RecordingError as error:
            data.problems.append(str(error))
            continue
        data.examples += [
            Example(path, source.concept.label, start=event.start, end=event.end)
            for source, event in (scene.timeline() if scene else ())
            if event.label and source.concept
        ]
    return data
