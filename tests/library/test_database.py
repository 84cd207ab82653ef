import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import earwitness
from earwitness import LibraryError
from earwitness.library.schema import VERSION, metadata
from earwitness.services.archive import Archive
from tests.builders import ROOT
from tests.shelves import stock, village

LAYOUT = (
    "SELECT * FROM pragma_table_info(?)",
    "SELECT [table], [from], [to], on_delete FROM pragma_foreign_key_list(?)",
    "SELECT i.name, i.[unique], c.seqno, c.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c",
)
WRITER = """
import sys
from tests.shelves import cast, record, stock
for number in range(20):
    stock(sys.argv[1], record(f"{sys.argv[2]} {number}", cast("Cat", (1, 2))), record(f"all {number}"))
"""


def test_the_migrations_give_the_declared_tables(tmp_path):
    def layout(database):
        with database.reading() as connection:
            return [
                set(connection.exec_driver_sql(one, (name,))) for name in metadata.tables for one in LAYOUT
            ]

    migrated = stock(tmp_path, *village()).database
    assert layout(migrated) == layout(Archive.at(tmp_path / "declared").database)
    with migrated.reading() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version, pragma_journal_mode").one() == (
            VERSION,
            "wal",
        )


def test_a_later_or_damaged_library_is_refused_and_left_alone(tmp_path):
    path = stock(tmp_path, *village()).database.path
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    for content, message in ((path.read_bytes(), "later version"), (b"no database " * 99, "not a database")):
        path.write_bytes(content)
        for ask in (earwitness.search, earwitness.query, earwitness.stored):
            with pytest.raises(LibraryError, match=message):
                ask("ASK {}", library=tmp_path)
        assert path.read_bytes() == content


def test_processes_that_start_a_library_at_once_lose_and_double_nothing(tmp_path):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "new", name], cwd=ROOT) for name in "abc"
    ]
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    assert stock(tmp_path / "new").size() == (80, 0)
    assert len(earwitness.search("cat", limit=None, library=tmp_path / "new")) == 60
