"""The first tables."""

from alembic import op

revision, down_revision = "1", None

RECORDING = "recording INTEGER NOT NULL REFERENCES recordings (number) ON DELETE CASCADE"
STATEMENTS = f"""
CREATE TABLE recordings (
    number INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL, path BLOB NOT NULL, displaced BOOLEAN NOT NULL,
    clues JSON NOT NULL, told JSON NOT NULL, UNIQUE (id))

CREATE INDEX ix_recordings_path ON recordings (path)

CREATE TABLE files (path BLOB NOT NULL PRIMARY KEY, stamp TEXT NOT NULL, {RECORDING})

CREATE INDEX ix_files_recording ON files (recording)

CREATE TABLE analyses (
    number INTEGER NOT NULL PRIMARY KEY, {RECORDING}, options TEXT NOT NULL, key TEXT NOT NULL,
    rank INTEGER NOT NULL, scene BLOB NOT NULL, UNIQUE (recording, options))

CREATE TABLE prints (
    analysis INTEGER NOT NULL PRIMARY KEY REFERENCES analyses (number) ON DELETE CASCADE,
    space TEXT NOT NULL, rows BLOB NOT NULL)

CREATE TABLE revisions (
    number INTEGER NOT NULL PRIMARY KEY, at TEXT NOT NULL, note TEXT NOT NULL, undone BOOLEAN NOT NULL,
    extra JSON NOT NULL, added TEXT NOT NULL, removed TEXT NOT NULL)

CREATE TABLE corrections (
    number INTEGER NOT NULL PRIMARY KEY, {RECORDING}, revision INTEGER REFERENCES revisions (number),
    correction JSON NOT NULL)

CREATE INDEX ix_corrections_recording ON corrections (recording)

CREATE TABLE scenes ({RECORDING} PRIMARY KEY, scene BLOB NOT NULL)

CREATE TABLE summaries (
    {RECORDING} PRIMARY KEY, analysis INTEGER NOT NULL, depth TEXT NOT NULL, duration FLOAT NOT NULL,
    started_at TEXT, place TEXT, place_key TEXT, device_key TEXT, UNIQUE (analysis))

CREATE INDEX ix_summaries_place_key ON summaries (place_key)

CREATE INDEX ix_summaries_device_key ON summaries (device_key)

CREATE TABLE mentions (
    number INTEGER NOT NULL PRIMARY KEY, {RECORDING}, term TEXT NOT NULL, concept TEXT, source TEXT,
    unknown BOOLEAN NOT NULL, name TEXT NOT NULL, start FLOAT NOT NULL, "end" FLOAT NOT NULL,
    confidence FLOAT NOT NULL, at TEXT, text TEXT)

CREATE INDEX mentions_by_term ON mentions (term, confidence, recording, start, "end", concept, at)

CREATE INDEX mentions_by_recording ON mentions (recording, term, start, "end")

CREATE INDEX ix_mentions_at ON mentions (at)

CREATE VIRTUAL TABLE words USING fts5(
    text, content=mentions, content_rowid=number, tokenize='porter unicode61 remove_diacritics 2')

CREATE TRIGGER words_come AFTER INSERT ON mentions WHEN new.text IS NOT NULL
BEGIN INSERT INTO words (rowid, text) VALUES (new.number, new.text); END

CREATE TRIGGER words_go AFTER DELETE ON mentions WHEN old.text IS NOT NULL
BEGIN INSERT INTO words (words, rowid, text) VALUES ('delete', old.number, old.text); END

CREATE TABLE stale ({RECORDING} PRIMARY KEY)

CREATE TABLE changes (number INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL, token TEXT NOT NULL)
"""


def upgrade() -> None:
    for statement in STATEMENTS.split("\n\n"):
        op.execute(statement)
