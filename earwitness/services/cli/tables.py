"""Print rows as a table, as CSV or as JSON. Users' text stays text in each."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal

from rich.cells import cell_len

from earwitness.scene.exports import inert
from earwitness.services.cli.common import output
from earwitness.services.terminal import plain

Format = Literal["table", "json", "csv"]
Rows = Iterable[Mapping[str, object]]


def show(columns: Sequence[str], rows: Rows, format: Format = "table") -> None:
    if format == "table":
        return _table(columns, rows)
    if format == "json":
        listed = [{name: row[name] for name in columns} for row in rows]
        return write(json.dumps(listed, ensure_ascii=False, default=_text, indent=1).encode() + b"\n")
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(inert, columns))
    writer.writerows([_text(inert(row[name])) for name in columns] for row in rows)
    write(text.getvalue().encode())


def write(data: bytes) -> None:
    """As it is, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _table(columns: Sequence[str], rows: Rows) -> None:
    """No cell is cut or folded, so that a path can be copied. Rich's tables are too slow for long results."""
    lines = [list(columns), *([plain(_text(row[name])).plain for name in columns] for row in rows)]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    heading, *body = (
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )
    output.print(plain(heading, "bold"), soft_wrap=True)
    sys.stdout.write("".join(f"{line}\n" for line in body))


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
