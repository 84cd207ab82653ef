"""The server's jobs."""

from alembic import op

revision, down_revision = "2", "1"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE jobs (
            number INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL, key TEXT, recording TEXT NOT NULL,
            name TEXT NOT NULL, request JSON NOT NULL, urgent BOOLEAN NOT NULL, state TEXT NOT NULL,
            cancelling BOOLEAN NOT NULL, attempts INTEGER NOT NULL, deaths INTEGER NOT NULL,
            strikes INTEGER NOT NULL, outcome JSON NOT NULL, accepted_at TEXT NOT NULL, ended_at TEXT,
            UNIQUE (id), UNIQUE (key))""")
    op.execute("CREATE INDEX ix_jobs_recording ON jobs (recording)")
    op.execute("CREATE INDEX ix_jobs_state ON jobs (state)")
