"""Crawls, their graphs, and the clips that they found."""

from alembic import op

revision, down_revision = "5", "4"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE crawls (
            id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, "plan" JSON NOT NULL, tally JSON NOT NULL,
            state TEXT NOT NULL, reason TEXT NOT NULL, started_at TEXT NOT NULL)""")
    op.execute("""
        CREATE TABLE crawl_steps (
            number INTEGER NOT NULL PRIMARY KEY, crawl INTEGER NOT NULL, "key" TEXT NOT NULL,
            step JSON NOT NULL, UNIQUE (crawl, "key"),
            FOREIGN KEY (crawl) REFERENCES crawls (id) ON DELETE CASCADE)""")
    op.execute("""
        CREATE TABLE finds (
            number INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL, crawl INTEGER, recording INTEGER,
            kept BOOLEAN NOT NULL, novelty FLOAT NOT NULL, clip TEXT NOT NULL, UNIQUE (recording),
            FOREIGN KEY (crawl) REFERENCES crawls (id) ON DELETE SET NULL,
            FOREIGN KEY (recording) REFERENCES recordings (number) ON DELETE CASCADE)""")
    op.execute("CREATE INDEX ix_finds_crawl ON finds (crawl)")
