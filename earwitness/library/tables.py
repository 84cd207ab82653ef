"""Read a user's table, from text or from a spreadsheet, by the headings of its columns."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from pathlib import Path

from earwitness.errors import EarwitnessError

LARGEST_MB = 64  # several times a table of 100,000 recordings with long paths
LARGEST_UNPACKED_MB = 512  # a spreadsheet's XML is about eight times its text
MOST_CELLS = 10_000_000  # up to a sheet's last filled cell; 100,000 rows of 100 columns
HEADER_WITHIN = 100  # rows; leaves room for a title and notes
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
SEPARATORS = "\x1f,;\t|"  # no text holds the first, so that a single column keeps its commas
# What spreadsheets save. Offered every encoding, the detector misreads a third of short Western tables.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp932", "gb18030", "mac-roman"]

Lines = Iterator[tuple[int, list[str]]]  # the cells of each row, after the line on which it starts


@dataclass(frozen=True)
class Row:
    line: int  # as an editor or a spreadsheet numbers it
    cells: dict[str, str]  # trimmed, under every name that was asked for. Empty where the column is absent
    headings: Mapping[str, str] = field(default_factory=dict)  # of the columns that are present, as written


def read_table(path: Path, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> list[Row]:
    """The rows that hold something in `columns`, which gives each name its other spellings, best first.

    Headings match whatever their letter case, spaces, punctuation and remarks in brackets.
    """
    spellings = {name: [_plain(one) for one in (name, *others)] for name, others in columns.items()}
    readings = _sheets(path) if path.suffix.lower() in SPREADSHEETS else _splits(path)
    candidates = [
        (_places(cells, spellings), line, cells, whole)
        for top, whole in readings
        for line, cells in islice(top, HEADER_WITHIN)
    ]
    # The header is the row that names the most columns, under the separator or on the sheet where it does.
    places, start, header, lines = max(
        candidates,
        key=lambda one: (one[0].keys() >= set(required), len(one[0]), -one[1], len(one[2])),
        default=({}, 0, [], iter(())),
    )
    if missing := [name for name in required if name not in places] or ([] if places else list(columns)):
        names = ", ".join(dict.fromkeys([missing[0], *columns[missing[0]]]))
        raise EarwitnessError(f"{path}: no header row with a {missing[0]} column; head it as one of: {names}")
    headings = {name: header[place].strip() for name, place in places.items()}
    for heading in headings.values():
        if [_plain(cell) for cell in header].count(_plain(heading)) > 1:
            raise EarwitnessError(f"{path}, line {start}: two columns are headed {heading!r}; rename one")
    rows = []
    for line, cells in lines:
        if line <= start or cells == header:  # joined tables repeat their header
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise EarwitnessError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings; "
                "put quotes around a value that holds the separator"
            )
        found = {name: cells[place].strip() for name, place in places.items() if place < len(cells)}
        if any(found.values()):
            rows.append(Row(line, dict.fromkeys(columns, "") | found, headings))
    return rows


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _places(cells: list[str], spellings: Mapping[str, list[str]]) -> dict[str, int]:
    """Where each column would be, if these cells were the header."""
    places = {_plain(re.split(r"[(\[]", cell)[0]): place for place, cell in reversed(list(enumerate(cells)))}
    places |= {_plain(cell): place for place, cell in enumerate(cells)}
    return {name: places[one] for name, own in spellings.items() for one in reversed(own) if one in places}


def read_limited(path: Path, megabytes: int, remedy: str = "") -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(megabytes * 2**20 + 1)
    except OSError as error:
        raise EarwitnessError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > megabytes * 2**20:
        raise EarwitnessError(f"{path}: larger than the limit of {megabytes} MB{remedy}")
    return data


def read_text(path: Path) -> str:
    import chardet

    data = read_limited(path, LARGEST_MB, " for a table; split it")
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise EarwitnessError(f"{path}: not a table; save it as CSV in UTF-8, or as .xlsx") from error


def _splits(path: Path) -> Iterator[tuple[Lines, Lines]]:
    """Under each separator: the first lines, each by itself, and all the rows."""
    text = read_text(path)
    top = [line[: csv.field_size_limit()] for line in islice(io.StringIO(text, newline=""), HEADER_WITHIN)]
    declared = re.match(r'"?sep=([^\r\n" ])', text, re.IGNORECASE)
    for separator in declared[1] if declared else SEPARATORS:
        split = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top]
        yield enumerate(split, 1), _records(path, text, separator)


def _records(path: Path, text: str, separator: str) -> Lines:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise EarwitnessError(f"{path}, line {line}: check the quotation marks ({error})") from error


def _sheets(path: Path) -> Iterator[tuple[Lines, Lines]]:
    """The rows of each visible sheet, twice."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file = io.BytesIO(read_limited(path, LARGEST_MB, " for a table; split it"))
    try:
        parts = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
        if sum(part.file_size for part in parts) > LARGEST_UNPACKED_MB * 2**20:
            raise EarwitnessError(f"{path}: unpacks to more than {LARGEST_UNPACKED_MB} MB; split it")
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for name in (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if math.prod(last + 1 for last in sheet.end or ()) > MOST_CELLS:
                raise EarwitnessError(f"{path}: sheet {name!r} spans more than {MOST_CELLS:,} cells; trim it")
            values = sheet.to_python(skip_empty_area=False)
            timed = [any(isinstance(one, datetime) for one in column) for column in zip(*values, strict=True)]
            rows = [list(map(_shown, row, timed)) for row in values]
            yield enumerate(rows, 1), enumerate(rows, 1)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise EarwitnessError(f"{path}: not a spreadsheet that can be read ({error})") from error


def _shown(value: object, among_times: bool) -> str:
    """Dates come out year first, and whole numbers without a point."""
    if among_times and type(value) is date:  # calamine gives midnight as a bare date
        return f"{value} 00:00:00"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
