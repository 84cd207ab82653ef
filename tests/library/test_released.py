"""What version 0.4 stored must open in every later one. The file is a library's folder, with its export."""

import zipfile

import pytest

import earwitness
from earwitness.services.archive import Archive
from tests.builders import GARAGE, ROOT
from tests.shelves import run


@pytest.mark.parametrize("imported", [False, True])
def test_a_library_of_version_0_4_opens_whole(tmp_path, imported):
    zipfile.ZipFile(ROOT / "tests/data/library-0.4.zip").extractall(tmp_path)
    library = tmp_path / ("new" if imported else "library")
    if imported:
        assert run(library, "library", "import", tmp_path / "export.zip").exit_code == 0
    assert run(library, "library", "rebuild").exit_code == 0
    archive = Archive.at(library)
    assert (archive.size(), [one.note for one in archive.revisions()]) == (
        (10, 0),
        ["Added snark under Animal"],
    )
    [labelled] = earwitness.search("snark", library=library)
    assert (labelled.path, labelled.start, labelled.score) == ("/archive/wet.wav", 5, 1)
    [night] = earwitness.search("trucks at site B between 22:00 and 06:00", library=library)
    assert night.at.isoformat() == "2026-05-01T05:59:40+02:00"
    assert earwitness.search(like=f"{GARAGE}@22.5-24", library=library)[0].name == "Engine"
    assert earwitness.query('ASK { ?event ew:text ?text FILTER CONTAINS(?text, "battery") }', library=library)
