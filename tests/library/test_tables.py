from datetime import datetime

import pytest
import xlsxwriter

from earwitness.errors import EarwitnessError
from earwitness.library import tables
from earwitness.library.tables import read_table

COLUMNS = {"file": ["file name", "path"], "place": ["site"]}
EXPECTED = [{"file": "a.wav", "place": "Mühle"}, {"file": "b.wav", "place": "Café Süd"}]


def read(tmp_path, content, columns=COLUMNS, required=("file",), name="table.csv"):
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, columns, required)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), (" | ", "\n")])
def test_any_separator_line_end_and_encoding_give_the_same_cells(tmp_path, encoding, separator, end):
    text = "file,site\na.wav,Mühle\nb.wav,Café Süd\n".replace(",", separator).replace("\n", end)
    assert [row.cells for row in read(tmp_path, text.encode(encoding))] == EXPECTED


def test_titles_empty_rows_and_repeated_headers_are_passed_over_and_lines_keep_their_numbers(tmp_path):
    header = "Notes^FILE_NAME^ Site (name)\n"
    rows = read(tmp_path, f'sep=^\nFile\n\n{header}"two\nlines"^a.wav^Mühle\n^^\n{header}^b.wav^Café Süd^\n')
    assert [row.cells for row in rows] == EXPECTED
    assert [row.line for row in rows] == [5, 9]
    assert rows[0].headings == {"file": "FILE_NAME", "place": "Site (name)"}


def test_a_single_column_keeps_its_commas(tmp_path):
    rows = read(tmp_path, 'Label\nWalk, footsteps\n"Chirp, tweet"\n', {"label": [], "parent": []}, ["label"])
    assert [row.cells["label"] for row in rows] == ["Walk, footsteps", "Chirp, tweet"]
    assert rows[0].cells["parent"] == ""


def test_the_earlier_spelling_wins(tmp_path):
    assert read(tmp_path, "path,file name\nx,y\n")[0].cells["file"] == "y"


def test_a_workbook_gives_the_sheet_with_the_header_and_its_values_as_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet().write("A1", "Read me")
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["File", "Start", "Lat"])
        sheet.write_row("B4", [17, datetime(2024, 2, 1, 22, 30), 52.5])
    (row,) = read_table(tmp_path / "t.xlsx", {"file": [], "start": [], "lat": []}, ["file"])
    assert (row.line, row.cells) == (4, {"file": "17", "start": "2024-02-01 22:30:00", "lat": "52.5"})


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "no header row with a file column"),
        ("clip,site\na,b\n", "t.csv", "file, file name, path"),
        ("file,site,Site\na,b,c\n", "t.csv", "line 1: two columns are headed 'Site'"),
        ("file,site\na,Mill, north\n", "t.csv", "line 2: 3 cells under 2 headings"),
        ('file,site\na,"Mill\nb,Pond\n', "t.csv", "line 2: check the quotation marks"),
        (bytes(range(256)) * 9, "t.csv", "not a table"),
        ("file\na\n", "t.xlsx", "not a spreadsheet"),
    ],
    ids=range(7),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, name, message):
    with pytest.raises(EarwitnessError, match=message):
        read(tmp_path, content, name=name)


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(EarwitnessError, match="cannot be read"):
        read_table(tmp_path / "none.csv", COLUMNS, ["file"])
    monkeypatch.setattr(tables, "LARGEST_MB", 1)
    with pytest.raises(EarwitnessError, match="limit of 1 MB"):
        read(tmp_path, "file\n" * 300_000)
