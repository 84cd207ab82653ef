"""Raters' answers, and the trust that is stated for them."""

from alembic import op

revision, down_revision = "6", "5"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE answers (
            number INTEGER NOT NULL PRIMARY KEY,
            recording INTEGER NOT NULL REFERENCES recordings (number) ON DELETE CASCADE,
            clip TEXT NOT NULL, rater TEXT NOT NULL, label TEXT, place JSON NOT NULL,
            UNIQUE (clip, rater))""")
    op.execute("CREATE INDEX ix_answers_recording ON answers (recording)")
    op.execute("CREATE TABLE raters (name TEXT NOT NULL PRIMARY KEY, trust FLOAT NOT NULL)")
