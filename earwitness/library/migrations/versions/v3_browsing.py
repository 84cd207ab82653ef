"""What a list of scenes is searched and sorted by."""

import os
from pathlib import PurePath

from alembic import op

revision, down_revision = "3", "2"


def upgrade() -> None:
    connection = op.get_bind()
    op.execute("ALTER TABLE summaries ADD COLUMN name_key TEXT")
    for number, path in connection.exec_driver_sql("SELECT number, path FROM recordings").all():
        name = os.fsencode(PurePath(os.fsdecode(path)).name).decode(errors="replace")
        key = " ".join(name.casefold().split())
        connection.exec_driver_sql("UPDATE summaries SET name_key = ? WHERE recording = ?", (key, number))
    for column in ("name_key", "started_at", "duration"):
        op.execute(f"CREATE INDEX ix_summaries_{column} ON summaries ({column})")
