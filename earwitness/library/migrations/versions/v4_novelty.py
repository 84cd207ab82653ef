"""Each scene's novelty, and the library's autoencoder. Scenes are marked stale, which gets them scored."""

from alembic import op

revision, down_revision = "4", "3"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE novelty (
            recording INTEGER NOT NULL PRIMARY KEY REFERENCES recordings (number) ON DELETE CASCADE,
            score FLOAT, arrival INTEGER, moments BLOB)""")
    op.execute("CREATE INDEX ix_novelty_score ON novelty (score)")
    op.execute("CREATE INDEX ix_novelty_arrival ON novelty (arrival)")
    op.execute("""
        CREATE TABLE autoencoders (
            space TEXT NOT NULL PRIMARY KEY, arrival INTEGER NOT NULL, weights BLOB NOT NULL)""")
    op.execute("""
        CREATE TRIGGER unlearn AFTER DELETE ON novelty
        BEGIN DELETE FROM autoencoders WHERE arrival >= old.arrival; END""")
    op.execute("INSERT OR IGNORE INTO stale SELECT recording FROM summaries")
